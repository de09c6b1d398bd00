"""Comparing a run that is killed and started again with an unbroken one."""

import random
import re
import shutil
import signal
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from PIL import Image

from tools.faults import victim
from tools.faults.scenarios import Command, Scenario

_OTHER_COLUMNS = {"stamp", "serial", "mtime", "inode", "sidecar"}
"""These hold file times and numbers, or count writes."""
_OTHER_TABLES = {"facts", "sqlite_sequence", "followed", "quiet_folders", "runs"}
_QUERIES = {"steps": "SELECT DISTINCT kind, content, path FROM steps WHERE state = 'done'"}
"""A command that is run twice is two runs in the history, which between them have every photo."""
_GENERATION = re.compile(r"\w+-(?=\w+\.column$)")
"""The random start of a search file's name."""


class Trials:
    """One scenario in one folder, which is laid out anew before each trial."""

    def __init__(self, scenario: Scenario, sources: Sequence[Path], scratch: Path) -> None:
        """`sources` are four upright photos."""
        self._scenario = scenario
        self._folder, self._start = scratch.resolve() / "trial", scratch / "start"
        _lay_out(sources, self._folder / "photos")
        for step in scenario.before:
            if callable(step):
                step(self._folder / "photos")
            else:
                self._run(step)
        self._folder.rename(self._start)  # which keeps its inodes from being used again
        self._reset()
        before = self._state()
        self.steps = self._finish()
        self._expected = self._state()
        if all(
            before.get(key) == self._expected.get(key)
            for key in before | self._expected
            if key.startswith("photos")
        ):
            raise RuntimeError("the scenario changes no photo and no sidecar")

    def points(self, count: int, seed: int) -> list[int]:
        return sorted(random.Random(seed).sample(range(1, self.steps + 1), min(count, self.steps)))

    def differences(self, point: int) -> list[str]:
        """What is not as after an unbroken run, when it is killed at this step and run again."""
        self._reset()
        self._run(self._scenario.command, point)
        self._finish()
        found, expected = self._state(), self._expected
        return sorted(key for key in found | expected if found.get(key) != expected.get(key))

    def _finish(self) -> int:
        steps = self._run(self._scenario.command)
        for command in self._scenario.after:
            self._run(command)
        return steps

    def _reset(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        shutil.copytree(self._start, self._folder)

    def _run(self, command: Command, fatal: int = 0) -> int:
        """Returns the number of steps. A kill that does not land is an error."""
        outcome = victim.run(command, self._folder, fatal)
        if outcome.status != (-signal.SIGKILL if fatal else 0):
            raise RuntimeError(
                f"{command[0]}, step {fatal}, ended with {outcome.status}: {outcome.output}"
            )
        return outcome.steps

    def _state(self) -> dict[str, object]:
        """Every table, every photo and sidecar, and the name of every other file."""
        state: dict[str, object] = {}
        for pattern in ("*.db", "*.db.backup-1"):
            for database in (self._folder / "home").glob(pattern):
                state |= _tables(database)
        others: Counter[str] = Counter()
        for path in self._folder.rglob("*"):
            name = str(path.relative_to(self._folder))
            if path.is_file() and name.startswith("photos"):
                state[name] = path.read_bytes()
            elif path.is_file() and path.suffix != ".lock":
                others[_GENERATION.sub("", name)] += 1
        return state | others


def _lay_out(sources: Sequence[Path], photos: Path) -> None:
    photos.mkdir(parents=True)
    for number, source in enumerate(sources):
        image = Image.open(source).convert("RGB")
        image.rotate(90 * (number % 4), expand=True).save(photos / f"{number}.jpg", quality=92)
        if number in (0, 3):
            image.save(photos / f"copy of {number}.jpg", quality=70)


def _tables(database: Path) -> dict[str, object]:
    tables: dict[str, object] = {}
    if not database.stat().st_size:
        return tables
    with closing(sqlite3.connect(database)) as connection:
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for name in {name for (name,) in names} - _OTHER_TABLES:
            columns = [row[1] for row in connection.execute(f"PRAGMA table_info({name})")]
            wanted = ", ".join(column for column in columns if column not in _OTHER_COLUMNS)
            rows = connection.execute(_QUERIES.get(name, f"SELECT {wanted} FROM {name}"))
            tables[f"{database.name}:{name}"] = sorted(map(repr, rows))
    return tables

"""Scenarios on a small library, and comparing a killed and restarted run with an unbroken one."""

import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from tools.options import CHECKOUT

_SCAN = ("scan", "photos", "--xmp", "--jobs", "1")
_APPLY = ("apply", "photos")
_OUTSIDE_THE_COMPARISON = {"stamp", "serial", "mtime"}
"""Columns that hold file times or count writes."""
_GENERATION = re.compile(r"\w+-(?=\w+\.column$)")
"""The random start of a search file's name."""


def _rearrange(photos: Path) -> None:
    """What a user does between scans: move without the sidecar, delete, and remove a tag."""
    (photos / "moved").mkdir()
    (photos / "1.jpg").rename(photos / "moved" / "1.jpg")
    (photos / "copy of 0.jpg").unlink()
    (photos / "2.jpg.xmp").unlink(missing_ok=True)


@dataclass(frozen=True)
class Scenario:
    before: tuple[tuple[str, ...] | Callable[[Path], None], ...]
    command: tuple[str, ...]


SCENARIOS = {
    "scan": Scenario((), _SCAN),
    "scan after changes": Scenario((_SCAN, _rearrange), _SCAN),
    "watch": Scenario((), ("watch", "photos", "--xmp", "--jobs", "1")),
    "apply": Scenario((_SCAN,), _APPLY),
    "undo": Scenario((_SCAN, _APPLY), ("undo", "photos")),
}


class Trials:
    """One scenario in one folder, which is put back as it was before each trial."""

    def __init__(self, scenario: Scenario, sources: list[Path], scratch: Path) -> None:
        """`sources` are four or more upright photos."""
        self._command = scenario.command
        self._folder, self._start = scratch.resolve() / "trial", scratch / "start"
        _lay_out(sources, self._folder / "photos")
        for step in scenario.before:
            if callable(step):
                step(self._folder / "photos")
            else:
                self._run(0, step)
        shutil.copytree(self._folder, self._start)
        before = self._state()
        self.steps = int(self._run(0, self._command).split()[-1])
        self._expected = self._state()
        if all(before.get(key) == value for key, value in self._expected.items() if ".xmp" in key):
            raise RuntimeError("the scenario writes no sidecar with these photos")

    def points(self, count: int, seed: int) -> list[int]:
        return sorted(random.Random(seed).sample(range(1, self.steps + 1), min(count, self.steps)))

    def differences(self, point: int) -> list[str]:
        """What is not as after an unbroken run, when it is killed at this step and run again."""
        shutil.rmtree(self._folder)
        shutil.copytree(self._start, self._folder)
        self._run(point, self._command)
        self._run(0, self._command)
        found, expected = self._state(), self._expected
        return sorted(key for key in found | expected if found.get(key) != expected.get(key))

    def _run(self, fatal: int, command: tuple[str, ...]) -> str:
        apart = {name: str(self._folder / "none") for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME")}
        home = {"UPKIN_HOME": str(self._folder / "home"), "PYTHONPATH": str(CHECKOUT)}
        result = subprocess.run(
            [sys.executable, "-m", "tools.faults.victim", str(fatal), *command],
            cwd=self._folder,
            env=os.environ | apart | home,
            capture_output=True,
            text=True,
        )
        if result.returncode != (-signal.SIGKILL if fatal else 0):
            raise RuntimeError(f"{command[0]} ended with {result.returncode}: {result.stderr}")
        return result.stdout

    def _state(self) -> dict[str, object]:
        """Every table, every photo and sidecar, and the name of every other file."""
        state: dict[str, object] = {}
        for database in (self._folder / "home").glob("*.db"):
            state |= _tables(database)
        others: Counter[str] = Counter()
        for path in self._folder.rglob("*"):
            name = str(path.relative_to(self._folder))
            if path.is_file() and name.startswith("photos"):
                state[name] = path.read_bytes()
            elif path.is_file() and path.suffix != ".lock":
                others[_GENERATION.sub("", name)] += 1
        return state | others


def _lay_out(sources: list[Path], photos: Path) -> None:
    photos.mkdir(parents=True)
    for number, source in enumerate(sources):
        image = Image.open(source).convert("RGB")
        image.rotate(90 * (number % 4), expand=True).save(photos / f"{number}.jpg", quality=92)
        if number in (0, 3):
            image.save(photos / f"copy of {number}.jpg", quality=70)


def _tables(database: Path) -> dict[str, object]:
    tables: dict[str, object] = {}
    with closing(sqlite3.connect(database)) as connection:
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (name,) in names:
            if name not in ("facts", "sqlite_sequence"):
                columns = [row[1] for row in connection.execute(f"PRAGMA table_info({name})")]
                wanted = ", ".join(c for c in columns if c not in _OUTSIDE_THE_COMPARISON)
                rows = connection.execute(f"SELECT {wanted} FROM {name}")
                tables[f"{database.name}:{name}"] = sorted(map(repr, rows))
    return tables

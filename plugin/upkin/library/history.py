"""The journal's history: each run that changed something, as steps that can be taken back."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from upkin.library.database import Database

SOURCE = ContextVar("source", default="python")
"""The way in that new runs are put down to."""
_OPEN: ContextVar["OpenRun | None"] = ContextVar("run", default=None)

State = Literal["done", "left", "undone"]
"""`left` is a step that an undo passed over, because the user has changed the photo since."""

File = tuple[bytes, Path]
"""A file as the journal knows it: its content and its path."""


class Run(NamedTuple):
    """One line of `upkin history`."""

    run: int
    time: str
    """When it began, in ISO 8601 with the local zone."""
    command: str
    count: int  # type: ignore[assignment]
    """The photos that it changed."""
    source: str
    """The way in: `command`, `review`, `watcher`, a gallery's name, or `python`."""
    left: int
    """The photos whose change has not been taken back."""


@dataclass(frozen=True)
class Step:
    """One change to one photo. It is recorded first, so it may never have been carried out."""

    id: int
    kind: str
    content: bytes
    path: Path
    """Where the photo was last known, which follows its moves as `content` follows its saves."""
    data: Mapping[str, Any]


@dataclass
class OpenRun:
    command: str
    source: str = field(default_factory=SOURCE.get)
    id: int | None = None
    """None until it has changed something."""
    time: int = field(default_factory=lambda: int(time.time()))
    token: bytes = field(default_factory=lambda: os.urandom(8))


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    @staticmethod
    @contextmanager
    def run(run: str | OpenRun) -> Iterator[OpenRun]:
        """The steps that this thread records in the block are one run. An inner joins the outer."""
        opened = _OPEN.get() or (OpenRun(run) if isinstance(run, str) else run)
        outer = _OPEN.set(opened)
        try:
            yield opened
        finally:
            _OPEN.reset(outer)

    def record(self, kind: str, path: Path, content: bytes, data: Mapping[str, Any]) -> Step:
        """Call this before the change. `data` is all that undoing it needs, and fits in JSON."""
        with self.run(kind) as run, self._database.transaction():
            # By its token, since the transaction that first stored the run may have been dropped.
            run.id = self._database.value("SELECT id FROM runs WHERE token = ?", (run.token,))
            if run.id is None:
                run.id = self._database.execute(
                    "INSERT INTO runs (token, time, command, source) VALUES (?, ?, ?, ?)",
                    (run.token, run.time, run.command, run.source),
                ).lastrowid
            step = self._database.execute(
                "INSERT INTO steps (run, kind, content, path, data) VALUES (?, ?, ?, ?, ?)",
                (run.id, kind, content, os.fsencode(path), json.dumps(data)),
            ).lastrowid
        assert step
        return Step(step, kind, content, path, data)

    def amend(self, step: Step, data: Mapping[str, Any]) -> None:
        sql = "UPDATE steps SET data = ? WHERE id = ?"
        self._database.execute(sql, (json.dumps(data), step.id))

    def drop(self, step: Step) -> None:
        """The change failed, and nothing of it is left."""
        self._database.execute("DELETE FROM steps WHERE id = ?", (step.id,))

    def mark(self, steps: Iterable[Step], state: State) -> None:
        sql = "UPDATE steps SET state = ? WHERE id = ?"
        self._database.execute_many(sql, ((state, step.id) for step in steps))

    def follow(self, moves: Iterable[tuple[File, File]]) -> None:
        """Files have moved or been saved again, all at once: their steps go along."""
        sql = "SELECT id FROM steps WHERE content = ? AND path = ?"
        rows = [
            (content, os.fsencode(path), step)
            for (old_content, old_path), (content, path) in moves
            for step in self._database.column(sql, (old_content, os.fsencode(old_path)))
        ]
        if rows:
            self._database.execute_many("UPDATE steps SET content = ?, path = ? WHERE id = ?", rows)

    def runs(self, limit: int | None = None, before: int | None = None) -> list[Run]:
        """Newest first: at most `limit`, of those with a number below `before`."""
        photos = "SELECT count(DISTINCT path) FROM steps WHERE run = runs.id"
        rows = self._database.execute(
            f"SELECT id, time, command, ({photos}), source, ({photos} AND state != 'undone')"
            " FROM runs WHERE id < ? AND EXISTS (SELECT 1 FROM steps WHERE run = runs.id)"
            " ORDER BY id DESC LIMIT ?",
            (2**62 if before is None else before, -1 if limit is None else limit),
        )
        return [
            Run(run, datetime.fromtimestamp(began).astimezone().isoformat(), *rest)
            for run, began, *rest in rows
        ]

    def get(self, run: int) -> Run | None:
        found = self.runs(1, run + 1) if 0 < run < 2**62 else []
        return found[0] if found and found[0].run == run else None

    def last(self) -> Run | None:
        """The newest run that no undo has been through to its end."""
        run = self._database.value("SELECT max(run) FROM steps WHERE state = 'done'")
        return run and self.get(run)

    def steps(self, run: int) -> list[Step]:
        """Those that have not been undone, newest first."""
        return self._select("run = ?", run)

    def steps_of_kind(self, kind: str) -> list[Step]:
        """Those that have not been undone, of all runs, newest first."""
        return self._select("kind = ?", kind)

    def steps_of_file(self, content: bytes, path: Path) -> list[Step]:
        """Those that have not been undone, of all runs, newest first."""
        return self._select("content = ? AND path = ?", content, os.fsencode(path))

    def later_run(self, step: Step, *kinds: str) -> int | None:
        """The newest other run, not undone, that has changed the step's photo in these ways."""
        run: int | None = self._database.value(
            "SELECT max(later.run) FROM steps JOIN steps AS later USING (content, path)"
            " WHERE steps.id = ? AND later.id > steps.id AND later.run != steps.run"
            f" AND later.state != 'undone' AND later.kind IN ({','.join('?' * len(kinds))})",
            (step.id, *kinds),
        )
        return run

    def current(self, step: Step) -> Step:
        """The step with the place and content that its photo has now."""
        return next(iter(self._select("id = ?", step.id)), step)

    def _select(self, condition: str, *parameters: object) -> list[Step]:
        rows = self._database.execute(
            "SELECT id, kind, content, path, data FROM steps"
            f" WHERE {condition} AND state != 'undone' ORDER BY id DESC",
            parameters,
        )
        return [
            Step(step, kind, content, Path(os.fsdecode(path)), json.loads(data))
            for step, kind, content, path, data in rows
        ]


@contextmanager
def coming_from(source: str) -> Iterator[None]:
    outer = SOURCE.set(source)
    try:
        yield
    finally:
        SOURCE.reset(outer)

"""The index's list of files that have left their place, until it is known where they went.

A file leaves when it is deleted, moved, changed or unplugged. Its record in `photos` may then be
used for another, so what is needed to know it again is kept here.
"""

import os
from collections.abc import Iterable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from upkin.core.orientation import Orientation
from upkin.library.database import Database
from upkin.library.photo import Analysis, LastSeen
from upkin.library.photos import TRACE_COLUMNS, Arrival, join_path, read_last_seen, split_path


class State(IntEnum):
    NEW = 0
    REPLACED = 1
    """Some file still lay at its path when that was looked at."""
    GONE = 2
    FOUND = 3
    """The journal has followed it, and its sidecar has yet to."""
    LONG_GONE = 4
    """It left before this index was made, or a copy of it has stayed: an arrival may be a copy."""


class Trace(NamedTuple):
    """What a file is known by: one that has left, or one that has just arrived."""

    id: int
    """Of the departure, or of the photo that has arrived."""
    path: Path
    content: bytes
    picture: bytes | None
    miniature: bytes | None
    embedded: Orientation
    mtime: int | None
    inode: int | None
    last_seen: LastSeen
    state: State = State.NEW
    went_to: int | None = None
    """The photo that a departure has been found as."""


class Departures:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_unknown(self, files: Iterable[Sequence[Any]], state: State) -> None:
        """Add those that the index lacks. Each is path, content, picture, miniature, embedded."""
        self._database.execute_many(
            "INSERT OR IGNORE INTO departures (folder, name, content, picture, miniature, embedded,"
            f" state) SELECT ?1, ?2, ?3, ?4, ?5, coalesce(?6, 1), {state} WHERE NOT EXISTS"
            " (SELECT 1 FROM photos WHERE folder = ?1 AND name = ?2 AND content = ?3 AND usable)",
            ((*split_path(path), *rest) for path, *rest in files),
        )

    def any_like(self, path: Path, analysis: Analysis) -> bool:
        """Whether one has this file's name, bytes or picture."""
        sql = "SELECT 1 FROM departures WHERE name = ? OR content = ? OR picture = ?"
        facts = os.fsencode(path.name), analysis.content, analysis.picture
        return bool(self._database.value(sql, facts))

    def miniatures_without_picture(self) -> list[bytes]:
        """Release 0.1 kept no hash of the pixels."""
        sql = "SELECT miniature FROM departures WHERE picture IS NULL AND miniature IS NOT NULL"
        return self._database.column(sql)

    def like_arrivals(self, *, by_looks_only: bool = False) -> list[Trace]:
        """Those that may be one of the arrivals, or whose place one has taken."""
        arrivals = "FROM photos WHERE arrival > 0"
        signs = [f"{column} IN (SELECT {column} {arrivals})" for column in ("content", "picture")]
        if not by_looks_only:
            signs += [f"name IN (SELECT name {arrivals})", "picture IS NULL"]
        return self._select(f"({' OR '.join(signs)}) AND state != {State.FOUND}")

    def in_state(self, state: State) -> list[Trace]:
        return self._select(f"state = {state}")

    def any_in(self, folder: Path) -> bool:
        """Whether a file that has not been found again lay there, or still does by the index."""
        sql = (
            f"SELECT 1 FROM departures WHERE folder = ?1 AND state != {State.FOUND}"
            " UNION ALL SELECT 1 FROM photos WHERE folder = ?1 AND present"
        )
        return bool(self._database.value(sql, (os.fsencode(folder),)))

    def set_state(self, departure: Trace, state: State, went_to: int | None = None) -> None:
        sql = "UPDATE departures SET state = ?, went_to = ? WHERE id = ?"
        self._database.execute(sql, (state, went_to, departure.id))

    def forget(self, departure: Trace) -> None:
        self._database.execute("DELETE FROM departures WHERE id = ?", (departure.id,))

    def arrivals(self, stage: Arrival) -> list[Trace]:
        sql = f"SELECT id, {TRACE_COLUMNS} FROM photos WHERE arrival > 0 AND arrival = ? AND usable"
        rows = self._database.execute(f"{sql} ORDER BY id", (stage,))
        return [_trace(*row) for row in rows]

    def _select(self, condition: str) -> list[Trace]:
        rows = self._database.execute(
            f"SELECT state, went_to, id, {TRACE_COLUMNS} FROM departures WHERE {condition}"
        )
        traces = [_trace(*row)._replace(state=State(s), went_to=to) for s, to, *row in rows]
        return sorted(traces, key=lambda trace: trace.id)


def _trace(number: int, folder: bytes, name: bytes, *row: Any) -> Trace:
    content, picture, miniature, embedded, mtime, inode, *last_seen = row
    return Trace(
        *(number, join_path(folder, name), content, picture, miniature, Orientation(embedded)),
        *(mtime, inode, read_last_seen(*last_seen)),
    )

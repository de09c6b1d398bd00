"""The journal's list of files that have been set aside, with all that bringing one back needs."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from upkin.library.database import Database

State = Literal["leaving", "aside", "returning", "back", "trashed"]
"""A state in -ing is stored before the files move, so they may lie at either end. One that
is `back` lies at home, and its keeper still has what it was given: it could not be written, or
lies aside itself."""

_COLUMNS = (
    "id, step, state, path, moved_to, content, size, keeper, keeper_content,"
    " first_keeper, first_content, first_picture, details"
)


class Keeper(NamedTuple):
    """A keeper as it was when its spare left."""

    path: str = ""
    content: bytes = b""
    picture: bytes | None = None


@dataclass(slots=True)
class Entry:
    path: str
    moved_to: str
    content: bytes
    size: int
    keeper: str = ""
    """Where it is now. Empty for a file that Upkin itself made."""
    keeper_content: bytes = b""
    sidecars: Sequence[Sequence[str]] = ()
    """The name of each, beside `path` and beside `moved_to`."""
    carried: dict[str, Any] = field(default_factory=dict)
    """What went to the keeper, and how its sidecars were before."""
    first: Keeper = Keeper()  # noqa: RUF009
    step: int | None = None
    state: State = "leaving"
    id: int = 0


class Totals(NamedTuple):
    files: int
    bytes: int


class Aside:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entries: Iterable[Entry]) -> None:
        sql = f"INSERT INTO aside ({_COLUMNS}) VALUES (NULL{', ?' * 12})"
        with self._database.transaction():
            for entry in entries:
                entry.id = self._database.execute(sql, _row(entry)).lastrowid or 0

    def update(self, entry: Entry) -> None:
        sql = f"REPLACE INTO aside ({_COLUMNS}) VALUES (?{', ?' * 12})"
        self._database.execute(sql, (entry.id, *_row(entry)))

    def set_state(self, entries: Sequence[Entry], state: State) -> None:
        if entries:
            sql = "UPDATE aside SET state = ? WHERE id = ?"
            self._database.execute_many(sql, ((state, entry.id) for entry in entries))
        for entry in entries:
            entry.state = state

    def remove(self, entries: Sequence[Entry], *, undone: bool) -> None:
        """Their steps count as `undone`, or else as never made."""
        step = "UPDATE steps SET state = 'undone'" if undone else "DELETE FROM steps"
        if entries:
            with self._database.transaction():
                for entry in entries:
                    self._database.execute(f"{step} WHERE id = ?", (entry.step,))
                    self._database.execute("DELETE FROM aside WHERE id = ?", (entry.id,))

    def in_state(self, *states: State) -> list[Entry]:
        """Newest first."""
        return self._select(f"state IN ({', '.join('?' * len(states))})", *states)

    def holds(self, path: str, content: bytes) -> bool:
        """Whether that file lies aside."""
        sql = "SELECT 1 FROM aside WHERE state = 'aside' AND path = ? AND content = ?"
        return bool(self._database.value(sql, (os.fsencode(path), content)))

    def after(self, entry: Entry) -> list[Entry]:
        """The later spares of the same keeper."""
        keeper = entry.keeper_content, os.fsencode(entry.keeper)
        return self._select("keeper_content = ? AND keeper = ? AND id > ?", *keeper, entry.id)

    def of_step(self, step: int) -> Entry | None:
        return next(iter(self._select("step = ?", step)), None)

    def totals(self) -> Totals:
        sql = "SELECT count(*), total(size) FROM aside WHERE state = 'aside'"
        return Totals._make(map(int, self._database.execute(sql).fetchone()))

    def follow(self, moves: Iterable[tuple[tuple[bytes, Path], tuple[bytes, Path]]]) -> None:
        """Keepers have moved or been saved again, all at once."""
        sql = "SELECT id FROM aside WHERE keeper_content = ? AND keeper = ?"
        rows = [
            (content, os.fsencode(path), entry)
            for (old_content, old_path), (content, path) in moves
            for entry in self._database.column(sql, (old_content, os.fsencode(old_path)))
        ]
        if rows:
            sql = "UPDATE aside SET keeper_content = ?, keeper = ? WHERE id = ?"
            self._database.execute_many(sql, rows)

    def _select(self, condition: str, *parameters: object) -> list[Entry]:
        sql = f"SELECT {_COLUMNS} FROM aside WHERE {condition} ORDER BY id DESC"
        return [_entry(*row) for row in self._database.execute(sql, parameters)]


def _row(entry: Entry) -> tuple[object, ...]:
    more = entry.sidecars or entry.carried
    return (
        *(entry.step, entry.state, os.fsencode(entry.path), os.fsencode(entry.moved_to)),
        *(entry.content, entry.size, os.fsencode(entry.keeper), entry.keeper_content),
        *(os.fsencode(entry.first.path), *entry.first[1:]),
        json.dumps([entry.sidecars, entry.carried]) if more else None,
    )


def _entry(number: int, step: int | None, state: State, *row: Any) -> Entry:
    path, moved_to, content, size, keeper, keeper_content, first_path, *first, details = row
    sidecars, carried = json.loads(details) if details else ((), {})
    return Entry(
        *(os.fsdecode(path), os.fsdecode(moved_to), content, size, os.fsdecode(keeper)),
        *(keeper_content, sidecars, carried, Keeper(os.fsdecode(first_path), *first)),
        *(step, state, number),
    )

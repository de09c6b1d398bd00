"""The journal's record of what the user has said of one file, and not of its identical twins."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from upkin.library.database import Database
from upkin.library.history import File


class Choice(NamedTuple):
    serial: int
    """Higher for a later choice."""
    path: Path
    choice: Literal["keeper", "apart"]


class Choices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, content: bytes) -> list[Choice]:
        """Oldest first."""
        sql = "SELECT serial, path, choice FROM choices WHERE content = ? ORDER BY serial"
        rows = self._database.execute(sql, (content,))
        return [Choice(serial, Path(os.fsdecode(path)), choice) for serial, path, choice in rows]

    def add(self, content: bytes, path: Path, choice: Literal["keeper", "apart"]) -> int:
        """Returns its serial. An earlier choice of keeper stays, and counts again after an undo."""
        sql = "INSERT INTO choices (content, path, choice) VALUES (?, ?, ?) RETURNING serial"
        return int(self._database.column(sql, (content, os.fsencode(path), choice))[0])

    def restore(self, content: bytes, choice: Choice) -> None:
        """Put back one that was removed, in its old place among the others."""
        self._database.execute(
            "INSERT OR IGNORE INTO choices (serial, content, path, choice) VALUES (?, ?, ?, ?)",
            (choice.serial, content, os.fsencode(choice.path), choice.choice),
        )

    def remove(self, serial: int) -> None:
        self._database.execute("DELETE FROM choices WHERE serial = ?", (serial,))

    def follow(self, moves: Iterable[tuple[File, File]]) -> None:
        """Files have moved or been saved again, all at once: the choices go along."""
        rows = [
            (content, os.fsencode(path), each.serial)
            for (old_content, old_path), (content, path) in moves
            for each in self.of(old_content)
            if each.path == old_path
        ]
        if rows:
            sql = "UPDATE choices SET content = ?, path = ? WHERE serial = ?"
            self._database.execute_many(sql, rows)

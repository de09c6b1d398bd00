"""An SQLite file that only its owner can read, with a format version and explicit transactions."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from upkin.core.errors import UpkinError

_PATIENCE = 600
"""Seconds to wait for another command's transaction."""


class Database:
    def __init__(self, path: Path, version: int, schema: str, *, durable: bool) -> None:
        """Open or create the file. Without `durable`, a power cut may undo the last commits."""
        self.path = path
        if not path.exists():
            os.close(os.open(path, os.O_CREAT, 0o600))
        self._connection = sqlite3.connect(
            path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
        )
        try:
            found = self.value("PRAGMA user_version")
            if found > version:
                raise UpkinError(
                    f"{path} was written by a newer Upkin (format {found}; this one reads "
                    f"{version}) and has been left untouched. Upgrade Upkin."
                )
            self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            if found == 0:
                self._create(version, schema)
        except BaseException:
            self.close()
            raise

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def column(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        return [row[0] for row in self.execute(sql, parameters)]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with every other writer kept out. An inner one joins the outer."""
        if self._connection.in_transaction:
            yield
            return
        with self._connection:
            self.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self._connection.close()

    def _create(self, version: int, schema: str) -> None:
        from filelock import FileLock

        # SQLite does not wait its turn when it changes the journal mode.
        with FileLock(self.path.with_name("create.lock"), mode=0o600):
            if self.value("PRAGMA user_version") == 0:
                self.execute("PRAGMA journal_mode = WAL")
                self._connection.executescript(
                    f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT"
                )


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

"""Reading digiKam's SQLite database without taking a lock that it could have to wait for."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from upkin.core.errors import UpkinError

_PATIENCE = 20.0
_PAUSE = 0.02
_Answer = TypeVar("_Answer")


def read(database: Path, ask: Callable[[sqlite3.Connection], _Answer]) -> _Answer:
    """`ask`'s answer from one state of the database. It may be asked several times.

    With a write-ahead log a reader is in nobody's way. Without one its lock would hold up
    digiKam's commits, so we take none, and ask again if the file changed meanwhile.
    """
    deadline = time.monotonic() + _PATIENCE
    while True:
        failure: Exception | None = None
        try:
            if _has_log(database):
                with closing(_connect(database, "mode=ro")) as connection:
                    connection.execute("BEGIN")
                    return ask(connection)
            if before := _state(database):
                try:
                    with closing(_connect(database, "immutable=1")) as connection:
                        answer = ask(connection)
                except sqlite3.Error:
                    if _state(database) == before:
                        raise
                else:
                    if _state(database) == before:
                        return answer
        except (sqlite3.Error, OSError) as error:
            failure = error
        busy = not failure or getattr(failure, "sqlite_errorname", "").startswith("SQLITE_BUSY")
        if not busy or time.monotonic() > deadline:
            raise UpkinError(
                f"Cannot read digiKam's database {database}: {failure or 'it is half written'}. "
                "Start digiKam, let it finish what it is doing, and try again."
            )
        time.sleep(_PAUSE)


def is_set_up(connection: sqlite3.Connection) -> bool:
    """digiKam makes the file some moments before the tables."""
    return bool(
        connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'ImageTags'").fetchone()
    )


def setting(connection: sqlite3.Connection, keyword: str) -> str:
    row = connection.execute("SELECT value FROM Settings WHERE keyword = ?", (keyword,)).fetchone()
    return str(row[0]) if row else ""


def _connect(database: Path, how: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{database.as_uri()}?{how}", uri=True, isolation_level=None)
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection


def _has_log(database: Path) -> bool:
    return os.path.exists(f"{database}-wal")


def _state(database: Path) -> tuple[bytes, int] | None:
    """Differs after any write. None while one may be under way."""
    with open(database, "rb") as file:
        state = file.read(100), os.fstat(file.fileno()).st_mtime_ns  # the header counts commits
    try:
        # A journal starts with zeros until the moment before SQLite first touches the database.
        with open(f"{database}-journal", "rb") as journal:
            writing = any(journal.read(8))
    except FileNotFoundError:
        writing = False
    return None if writing or _has_log(database) else state

"""An SQLite file that only its owner can read, with a format version and explicit transactions.

`schema/NAME-N.sql` takes `NAME.db` from format N-1 to N. A new file goes through every step, so it
cannot differ from a migrated one.
"""

import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from upkin.core.errors import UpkinError

log = logging.getLogger(__name__)

_STEPS = Path(__file__).with_name("schema")
_PATIENCE = 600
"""Seconds to wait for another command's transaction."""


class Database:
    def __init__(self, path: Path, version: int, *, durable: bool) -> None:
        """Open, create or migrate the file. Without `durable`, a power cut may undo commits."""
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
            self.execute(f"PRAGMA fullfsync = {durable}")  # on macOS, fsync stops at the cache
            if found < version:
                self._migrate(version)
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

    def back_up(self, target: Path, *, check: bool = False) -> None:
        """Copy what is committed. `target` keeps its old contents until the new ones are whole."""
        partial = target.with_name(f"{target.name}.partial")
        partial.unlink(missing_ok=True)
        partial.touch(0o600)
        try:
            with closing(sqlite3.connect(partial)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                self._connection.backup(copy)
                if check:
                    require_sound(copy)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    @property
    def changed_rows(self) -> int:
        """Since it was opened."""
        return self._connection.total_changes

    def close(self) -> None:
        self._connection.close()

    def _migrate(self, version: int) -> None:
        """Each step is one transaction, and so is making a new file."""
        # SQLite does not wait its turn when it changes the journal mode.
        with locked(self.path):
            found = self.value("PRAGMA user_version")
            if 0 < found < version:
                backup = self.path.with_name(f"{self.path.name}.format-{found}")
                log.info(
                    "Upgrading %s to format %d, with a backup in %s", self.path, version, backup
                )
                self.back_up(backup)
            self.execute("PRAGMA journal_mode = WAL")
            steps = range(found + 1, version + 1)
            for together in [[step] for step in steps] if found else [list(steps)]:
                files = (_STEPS / f"{self.path.stem}-{step}.sql" for step in together)
                script = "\n;".join(file.read_text("utf-8") for file in files)
                self._connection.executescript(
                    f"BEGIN IMMEDIATE;\n{script}\n;PRAGMA user_version = {together[-1]}; COMMIT"
                )


def locked(path: Path) -> AbstractContextManager[object]:
    """Keeps other commands from creating, migrating, copying or replacing the databases."""
    from filelock import FileLock

    return FileLock(path.with_name("create.lock"), mode=0o600)


def require_sound(connection: sqlite3.Connection) -> None:
    if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        error = sqlite3.DatabaseError(verdict.splitlines()[-1])
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


def is_sound(path: Path) -> bool:
    """Whether SQLite finds a database file whole."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            require_sound(connection)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return False
    return True


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

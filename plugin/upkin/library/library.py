"""Opening the index and the journal together, and what becomes of a damaged one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from upkin.core.errors import IndexDamagedError, UpkinError
from upkin.core.locations import private_folder
from upkin.library import journal
from upkin.library.database import is_damage
from upkin.library.index import Index, discard_index
from upkin.library.journal import Journal


@dataclass(frozen=True)
class Library:
    index: Index
    journal: Journal


@contextmanager
def open_library() -> Iterator[Library]:
    """The user's library, for one thread at a time. SQLite's errors leave it as UpkinError."""
    folder = private_folder()
    try:
        with closing(Index(folder)) as index, closing(Journal(folder)) as decisions:
            yield Library(index, decisions)
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise _damaged(folder, error) from error
        if isinstance(error, sqlite3.OperationalError):
            raise UpkinError(
                f"Cannot use the index in {folder}: {error}. Check that its disk has room and "
                "can be written, then run the command again. The work done so far is kept."
            ) from error
        raise


def is_sound(path: Path) -> bool:
    """Whether SQLite finds a database file whole."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            return bool(connection.execute("PRAGMA quick_check").fetchone() == ("ok",))
    except sqlite3.DatabaseError:
        return False


def _damaged(folder: Path, error: sqlite3.Error) -> UpkinError:
    if not is_sound(path := folder / journal.FILE_NAME):
        return UpkinError(
            f"{path}, which holds your decisions, is damaged ({error}) and has been left as it is. "
            "Restore it from a backup, or move it away to start without those decisions."
        )
    discard_index(folder)
    return IndexDamagedError(
        f"The index in {folder} was damaged ({error}), so it is being rebuilt: each folder "
        "returns with its next scan. Your decisions and undo records are safe."
    )

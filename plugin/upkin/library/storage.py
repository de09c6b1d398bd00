"""Opening the index and the journal together, and what becomes of a damaged one."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import compress
from pathlib import Path

from upkin.core.errors import IndexDamagedError, UpkinError
from upkin.core.locations import private_folder
from upkin.library import backups, journal
from upkin.library.database import is_damage, is_sound
from upkin.library.departures import State
from upkin.library.index import FILE_NAME as INDEX_NAME
from upkin.library.index import Index, discard_index
from upkin.library.journal import Journal

log = logging.getLogger(__name__)


class Storage:
    def __init__(self, folder: Path, index: Index) -> None:
        self.index = index
        self._folder = folder
        self._backed_up_rows = 0

    @cached_property
    def journal(self) -> Journal:
        """Opened at its first use, so that commands which only read the index do without it."""
        path = self._folder / journal.FILE_NAME
        if not backups.is_filled(path):
            if not backups.restore(path) and self.index.photos.any_decided():
                log.warning(
                    "%s is empty or missing, and has no backup. Turns stay as they are but cannot "
                    "be undone, and your other decisions are lost.",
                    path,
                )
        elif path.stat().st_size <= backups.SMALL and not is_sound(path):
            _restore_journal(path)
        opened = Journal(self._folder)
        self._backed_up_rows = opened.database.changed_rows
        return opened

    def commits_by_others(self) -> list[int]:
        """Differs whenever another command has changed the index or the journal."""
        return [each.database.value("PRAGMA data_version") for each in (self.index, self.journal)]

    def recall_departures(self) -> None:
        """Tell a new index of the files that the journal knows, which may have moved since."""
        if not self.index.fact("recalled"):
            with self.index.transaction():
                files = self.journal.files()
                turns = (self.journal.turn(content, path) for path, content, *_ in files)
                gone = [turn and turn.state in ("missing", "left behind") for turn in turns]
                self.index.departures.add_unknown(compress(files, gone), State.LONG_GONE)
                self.index.departures.add_unknown(files, State.GONE)
                self.index.set_fact("recalled", "yes")

    def back_up_journal(self) -> None:
        """If it has changed. Call this outside any transaction."""
        if "journal" not in vars(self):
            return
        database = self.journal.database
        changed = database.changed_rows - self._backed_up_rows
        if changed or backups.is_behind(database.path):
            photos = map(self.index.photos.one_with, self.journal.without_picture())
            self.journal.note_pictures([photo for photo in photos if photo])
            self._backed_up_rows = database.changed_rows
            try:
                backups.back_up(database, changed)
            except (OSError, sqlite3.OperationalError) as error:
                log.warning("Cannot back up %s: %s", database.path, error)

    def close(self) -> None:
        if "journal" in vars(self):
            self.journal.close()


@contextmanager
def open_storage() -> Iterator[Storage]:
    """The user's library, for one thread at a time. SQLite's errors leave it as UpkinError."""
    folder = private_folder()
    try:
        with closing(Index(folder)) as index, closing(Storage(folder, index)) as library:
            try:
                yield library
            except (UpkinError, KeyboardInterrupt, SystemExit):
                library.back_up_journal()
                raise
            library.back_up_journal()
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            try:
                raise _damaged(folder, error) from error
            except PermissionError as refusal:  # Windows removes no file that is open
                raise UpkinError(
                    f"A database in {folder} is damaged ({error}) and cannot be replaced: "
                    f"{refusal.strerror}. Stop the watcher and any other Upkin that is running, "
                    "then run the command again."
                ) from refusal
        if isinstance(error, sqlite3.OperationalError):
            raise UpkinError(
                f"Cannot use the index in {folder}: {error}. Check that its disk has room and "
                "can be written, then run the command again. The work done so far is kept."
            ) from error
        raise


def _restore_journal(path: Path) -> None:
    if not backups.restore(path):
        raise UpkinError(
            f"{path}, which holds your decisions, is damaged and has been left as it is, since "
            "Upkin has no backup of it. Restore one of your own, or move it away to start without "
            "those decisions."
        )


def _damaged(folder: Path, error: sqlite3.Error) -> UpkinError:
    path = folder / journal.FILE_NAME
    if is_sound(folder / INDEX_NAME) and path.exists() and not is_sound(path):
        _restore_journal(path)
        return IndexDamagedError("The command starts again with the restored journal.")
    discard_index(folder)
    return IndexDamagedError(
        f"The index in {folder} was damaged ({error}), so it is being rebuilt: each folder "
        "returns with its next scan. Your decisions and undo records are safe."
    )

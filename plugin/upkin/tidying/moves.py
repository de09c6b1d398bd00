"""Moves that a kill cannot leave half made.

An entry is in the journal before its files move, and gets its final state only after the index and
the galleries agree. Whatever lies between, `finish_interrupted` works out from the disk.
"""

import contextlib
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat
from pathlib import Path

from filelock import FileLock, Timeout

from upkin import linking
from upkin.core.errors import PhotoError, UpkinError
from upkin.core.locations import private_folder, unfinished_tidy
from upkin.core.moving import clear_placeholder, move_new, move_together
from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.hosts.galleries import Galleries
from upkin.library import spares
from upkin.library.aside import Entry
from upkin.library.storage import Storage, open_storage
from upkin.photos.content import content_key
from upkin.sync.syncer import Syncer
from upkin.tidying.carrying import Carrier
from upkin.tidying.places import Neighbours, Places, make_folders, prune_folders

log = logging.getLogger(__name__)

_PATIENCE = 600


class BusyError(UpkinError):
    """Another command holds the lock."""


class Mover:
    """The second half of each kind of move. Every method is safe to repeat."""

    def __init__(self, library: Storage, settings: Settings) -> None:
        self.library, self.galleries = library, Galleries.load()
        self._aside, self._index = library.journal.aside, library.index
        self.carrier = Carrier(library, self.galleries)
        self._syncer = Syncer(library, replace(settings, auto_turn=False), deciding=True)
        self._to_sync: set[int] = set()
        self._to_regroup: list[int] = []
        self._owed: set[int] = set()
        """The entries whose keeper has been set aside since, and gives back when it returns."""
        self.unreturned: dict[int, str] = {}
        """By entry: why what it gave could not be taken back. Its step is then still to undo."""

    def left(self, entries: Sequence[Entry], photos: Sequence[int] | None = None) -> None:
        """These files lie aside now. `photos` are their records, if the caller has them."""
        if not entries:
            return
        paths = [Path(entry.path) for entry in entries]
        if photos is None:
            known = (self._index.photos.at(path) for path in paths if not os.path.lexists(path))
            photos = [photo.id for photo in known if photo]
        tagged, ungrouped = spares.take_out(self._index, photos)
        self._to_sync.update(tagged)
        self._to_regroup += ungrouped
        self._note_keepers(entries)
        self.galleries.left(paths)
        self._aside.set_state(entries, "aside")

    def called_off(self, entries: Sequence[Entry]) -> None:
        """These files have not moved, and are not going to."""
        if entries:
            self._take_back(entries)
            self._close(entries, undone=False)

    def returned(self, entries: Sequence[Entry]) -> dict[int, Record | None]:
        """These files are back. Returns how each stands that the index knows, by entry."""
        self._take_back(entries)
        self._take_back_from(entries)
        photos = {}
        with self._index.transaction():
            for entry in entries:
                photo, status = self._index.photos.at(Path(entry.path)), os.stat(entry.path)
                known = photo and photo.analysis and photo.analysis.content == entry.content
                if photo and known and (photo.size, photo.mtime) == _size_and_time(status):
                    self._index.photos.refresh(photo.id, status)
                    photos[entry.id] = photo.id
        self._regroup(list(photos.values()))
        tasks = self._syncer.sync_all(zip(photos.values(), repeat(None)))
        records = {entry: task.record for entry, task in zip(photos, tasks, strict=True)}
        self._to_sync.difference_update(photos.values())
        self._close(entries, undone=True)
        return records

    def trashed(self, entries: Sequence[Entry]) -> None:
        prune_folders(entry.moved_to for entry in entries)
        self._aside.set_state(entries, "trashed")

    def update_tags(self) -> None:
        """Of the photos that stay. What a kill leaves of this, the next scan does."""
        self._regroup(self._to_regroup)
        list(self._syncer.sync_all(zip(sorted(self._to_sync), repeat(None)), in_scope=False))
        self._to_sync.clear()
        self._syncer.notify_hosts()

    def finish_interrupted(self) -> None:
        """A photo that has moved is followed by the rest. One that has not stays where it is."""
        for entry in self._aside.in_state("leaving", "returning"):
            try:
                self._finish(entry)
            except (OSError, UpkinError) as error:
                log.warning("The move of %s waits to be finished. %s", entry.path, error)

    def _finish(self, entry: Entry) -> None:
        moves = file_moves(entry)
        for source, target in moves:
            if entry.state == "returning":
                source, target = target, source
            if os.path.lexists(source):
                clear_placeholder(target)
        here, aside = os.path.lexists(entry.path), os.path.lexists(entry.moved_to)
        if entry.state == "returning" and here and not aside:
            self.returned([entry])
        elif aside and (entry.state == "returning" or not here or _holds(entry.moved_to, entry)):
            # A sidecar under a name that another photo has taken is not this one's.
            for source, target in moves[1:] if entry.state == "returning" or not here else ():
                with contextlib.suppress(FileNotFoundError, FileExistsError):
                    move_new(source, target)
            self.left([entry])
        elif here:
            self.called_off([entry])
        # Else its drive is away, and the entry waits for it.

    def _regroup(self, photos: Sequence[int]) -> None:
        if photos:
            others = set(self._index.photos.touched())
            linking.regroup.regroup_around(self.library, photos)
            self._to_sync.update(set(self._index.photos.touched()) - others)

    def _take_back(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self.unreturned.pop(entry.id, None)
            self._owed.discard(entry.id)
            gone = entry.carried and not os.path.lexists(entry.keeper)
            if gone and self._aside.holds(entry.keeper, entry.keeper_content):
                self._owed.add(entry.id)
            elif entry.carried:
                try:
                    self.carrier.take_back(entry)
                except (OSError, UpkinError, ValueError) as error:
                    self.unreturned[entry.id] = f"{entry.keeper} still has what it got: {error}"
        self._note_keepers(entries)
        self.galleries.returned([Path(entry.path) for entry in entries])

    def _take_back_from(self, keepers: Sequence[Entry]) -> None:
        """What they got from spares that came home while they lay aside themselves."""
        files = {(each.path, each.content) for each in keepers}
        owed = [e for e in self._aside.in_state("back") if (e.keeper, e.keeper_content) in files]
        if not owed:
            return
        # A spare that has left again meanwhile no longer holds it in sight.
        self._take_back([each for each in owed if os.path.lexists(each.path)])
        self._aside.remove([each for each in owed if each.id not in self.unreturned], undone=True)

    def _close(self, entries: Sequence[Entry], undone: bool) -> None:
        prune_folders(entry.moved_to for entry in entries)
        waiting = self._owed.union(self.unreturned)
        self._aside.set_state([each for each in entries if each.id in waiting], "back")
        self._aside.remove([each for each in entries if each.state != "back"], undone=undone)

    def _note_keepers(self, entries: Sequence[Entry]) -> None:
        keepers = (self._index.photos.at(Path(each.keeper)) for each in entries if each.carried)
        self._to_sync.update(photo.id for photo in keepers if photo)


@contextmanager
def moving(library: Storage, settings: Settings, patience: float = _PATIENCE) -> Iterator[Mover]:
    """One command at a time moves photos. It begins and ends by finishing what is half made."""
    lock = FileLock(private_folder() / "tidy.lock", mode=0o600)
    try:
        lock.acquire(patience)
    except Timeout:
        raise BusyError("Another command is still moving photos. Try again later.") from None
    try:
        mover = Mover(library, settings)
        unfinished_tidy().touch(0o600)
        mover.finish_interrupted()
        try:
            yield mover
        finally:
            mover.finish_interrupted()
            mover.update_tags()
            if not library.journal.aside.in_state("leaving", "returning"):
                unfinished_tidy().unlink()
    finally:
        lock.release()


def finish_interrupted(settings: Settings) -> None:
    """For the start of any command, which goes on whether or not this succeeds."""
    try:
        with open_storage() as library, moving(library, settings, patience=0):
            pass
    except BusyError:
        pass
    except (OSError, UpkinError) as error:
        log.warning("Photos that were being moved wait to be finished. %s", error)


def file_moves(entry: Entry) -> list[tuple[str, str]]:
    """From home to aside: the photo's, then its sidecars'."""
    moves = [(entry.path, entry.moved_to)]
    for names in entry.sidecars:
        here, there = map(os.path.join, map(os.path.dirname, moves[0]), names)
        moves.append((here, there))
    return moves


def set_file_aside(mover: Mover, path: Path, content: bytes) -> str:
    """For a file that Upkin itself made, and that has no keeper. Returns where it went."""
    folder, name = str(path.parent), path.name
    target, sidecars = Places([]).find(folder, name, Neighbours().sidecars(folder, name)[1])
    entry = Entry(str(path), target, content, path.stat().st_size, sidecars=sidecars)
    mover.library.journal.aside.add([entry])
    mover.galleries.leaving([path])
    make_folders([target])
    with mover.library.index.transaction():
        move_together(file_moves(entry))
    mover.left([entry])
    return target


def _holds(path: str, entry: Entry) -> bool:
    try:
        return content_key(Path(path)) == entry.content
    except PhotoError:
        return False


def _size_and_time(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns

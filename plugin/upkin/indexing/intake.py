"""Bringing the index up to date with files, analysing only those that it cannot recognise.

A file that has to do with one that has left is held back until the whole batch has been read. Only
then is it settled which is which, and do decisions, turns and sidecars follow.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from upkin import features, indexing
from upkin.core.errors import IncompleteError, PhotoError, UnreachableError
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.analyse import Analysed, AnalysisJob, analyse
from upkin.indexing.analyses import current_versions, model_name
from upkin.library.photo import IndexedPhoto, inode_of, is_unchanged
from upkin.library.photos import Arrival
from upkin.library.storage import Storage
from upkin.orientation.engines import prepare_engine
from upkin.photos.content import content_key
from upkin.photos.paths import is_file_as_spelled
from upkin.sync.moves import Sidecars, follow_in_journal
from upkin.sync.views import Views

_BATCH = 256
"""How many files may be recognised before what is known of them is passed on."""


@dataclass(frozen=True)
class Added:
    """A file that is now in the index under `photo`, or that failed."""

    path: Path
    stat: os.stat_result | None
    photo: int | None = None
    error: PhotoError | None = None
    read: bool = False
    """Whether it is new to the index, or was decoded just now."""


class Intake:
    def __init__(
        self,
        library: Storage,
        settings: Settings,
        views: Views,
        workers: Workers,
        versions: Collection[str],
        *,
        dry_run: bool,
    ) -> None:
        """Records with one of `versions` are up to date."""
        self._library, self._settings, self._views = library, settings, views
        self._index, self._photos = library.index, library.index.photos
        self._workers, self._versions, self._dry_run = workers, versions, dry_run
        self._prepared = False
        self._held: dict[Path, Added] = {}
        self._hashes: dict[tuple[Path, int, int, int], bytes] = {}
        self._checked: set[bytes] = set()
        """The contents and pictures whose indexed files have been looked for in this batch."""
        self._old_miniatures: list[bytes] = []

    def prepare(self) -> None:
        """Have the model ready, downloading it if this is the first time."""
        if not self._prepared:
            prepare_engine(self._settings.engine, self._settings.weights)
            self._index.set_fact("engine", self._settings.engine)
            self._prepared = True

    def add(
        self, paths: Iterable[Path], step: Callable[[], None] = lambda: None
    ) -> Iterator[Added]:
        """One whole batch. `step` is called for each file, also while it is held back."""
        yield from self.read(paths, step)
        yield from self.follow_moves()

    def read(
        self, paths: Iterable[Path], step: Callable[[], None] = lambda: None
    ) -> Iterator[Added]:
        """A part of a batch, which `follow_moves` must end.

        Failures are not stored, since the caller may want to wait: see `store_failure`.
        """
        for added, held in self._read(list(map(str, paths))):
            step()
            # The watcher may hear of a file again while it is held back, and has yet to report it.
            if (earlier := self._held.get(added.path)) and earlier.read and not added.error:
                added = replace(added, read=True)
            if held:
                self._held[added.path] = added
            else:
                self._held.pop(added.path, None)
                yield added

    def follow_moves(self) -> list[Added]:
        """Settle which file is which, and release those that were held back."""
        departures = self._index.departures
        tried: set[Path] = set()
        # What lies at a file's old path now tells whether it has moved or was copied.
        while places := {old.path for old in departures.like_arrivals(by_looks_only=True)} - tried:
            tried |= places
            list(self._read([str(path) for path in sorted(places) if self._is_unread(path)]))
        with self._index.transaction():
            if arrivals := departures.arrivals(Arrival.NEW):
                moves = indexing.matching.match(departures.like_arrivals(), arrivals, self._photos)
                follow_in_journal(self._library, self._views, moves)
        if not self._dry_run:
            with self._index.transaction():
                Sidecars(self._library, self._settings, self._views).follow()
        held, self._held = self._held, {}
        return list(held.values())

    def store_failure(self, added: Added) -> None:
        """Remember a bad file, so that it is not read again until it changes."""
        if added.read and added.stat and not isinstance(added.error, UnreachableError):
            versions = current_versions(self._settings.engine)
            self._photos.store_error(added.path, added.stat, versions, str(added.error))

    def _read(self, paths: list[str]) -> Iterator[tuple[Added, bool]]:
        """Each file, and whether it has to wait for the rest of its batch."""
        self._library.recall_departures()
        changed = {path for path in paths if self._note_change(Path(path))}
        self._old_miniatures = self._index.departures.miniatures_without_picture()
        self._checked.clear()
        # The record of a changed file may yet be needed for the file that it was, and of identical
        # files one is enough to analyse. Should that one fail, the last round takes all.
        for changed_wait, twins_wait in ((changed, True), (set(), True), (set(), False)):
            later: list[str] = []
            yield from self._read_round(iter(paths), later, changed_wait, twins_wait)
            paths = later
        self._hashes.clear()

    def _read_round(
        self, paths: Iterator[str], later: list[str], changed: set[str], twins_wait: bool
    ) -> Iterator[tuple[Added, bool]]:
        running: dict[Path, os.stat_result] = {}
        recognised: list[tuple[Added, bool]] = []

        def has_running_twin(path: Path, stat: os.stat_result) -> bool:
            same_size = [each for each in running.items() if each[1].st_size == stat.st_size]
            return any(self._content(*each) == self._content(path, stat) for each in same_size)

        def jobs() -> Iterator[AnalysisJob]:
            while len(recognised) < _BATCH and (name := next(paths, None)):
                path = Path(name)
                try:
                    stat = path.stat()
                    is_new, known = self._recognise(path, stat)
                    if known and known.versions in self._versions:
                        error = PhotoError(known.error) if known.error else None
                        added = Added(path, stat, None if error else known.id, error, is_new)
                        recognised.append((added, known.arriving and not error))
                    elif (not known and name in changed) or (
                        twins_wait and has_running_twin(path, stat)
                    ):
                        later.append(name)
                    else:
                        running[path] = stat
                except (OSError, PhotoError) as error:
                    cause = error.strerror if isinstance(error, OSError) else error
                    recognised.append((Added(path, None, error=UnreachableError(cause)), False))
                if path in running:
                    self.prepare()
                    on_record = self._views.view(path).on_record
                    yield AnalysisJob(path, self._settings.engine, on_record, self._results(known))

        while True:
            for job, result in self._workers.map(analyse, jobs()):
                yield self._store(job.path, running.pop(job.path), result)
            yield from recognised
            if len(recognised) < _BATCH:
                return
            recognised.clear()

    def _note_change(self, path: Path) -> bool:
        """Whether the index has another file at this path, which then counts as having left."""
        known = self._photos.at(path)
        try:
            if not known or self._is_same_file(known, path.stat()):
                return False
        except OSError:
            return False
        self._photos.mark_absent([known.id])
        return True

    def _is_same_file(self, known: IndexedPhoto, stat: os.stat_result) -> bool:
        """By size and time. Inodes do not last on every drive, so they only settle a tie."""
        if (known.size, known.mtime) != (stat.st_size, stat.st_mtime_ns):
            return False
        return known.inode == inode_of(stat) or not self._photos.has_file(stat)

    def _recognise(self, path: Path, stat: os.stat_result) -> tuple[bool, IndexedPhoto | None]:
        """Give a file its record without decoding it: its own, or one with the same bytes.

        Also returns whether the record is a new one.
        """
        photos, is_new = self._photos, False
        known = photos.at(path)
        if known and self._is_same_file(known, stat):
            if not known.present or known.inode != inode_of(stat):
                with self._index.transaction():
                    photos.refresh(known.id, stat)
                    if not known.present:
                        self._note_arrival(photos.get(known.id))
            if known.analysis and known.versions not in self._versions and not known.error:
                self._copy_twin(path, stat, known.analysis.content, self._versions)
        elif photos.has_size(stat.st_size):
            content = self._content(path, stat)
            self._look_for("content", content)
            with self._index.transaction():
                if (
                    not (known := photos.at(path))
                    or not self._is_same_file(known, stat)
                    or not known.present
                ):
                    photos.mark_absent([known.id] if known else [])
                    if absent := photos.absent_with(content, path, stat):
                        photos.move(absent, path, stat)
                    elif not (
                        is_new := self._copy_twin(path, stat, content, self._versions)
                        or self._copy_twin(path, stat, content)
                    ):
                        return False, None
                    self._note_arrival(photos.at(path))
        else:
            return False, None
        return is_new, photos.at(path)

    def _copy_twin(
        self, path: Path, stat: os.stat_result, content: bytes, versions: Collection[str] = ()
    ) -> bool:
        twin = self._photos.one_with(content, versions)
        if twin and (results := self._results(twin)):
            self._photos.store(path, stat, twin.model, *results)
        return bool(twin)

    def _results(self, photo: IndexedPhoto | None) -> Analysed | None:
        if photo and photo.analysis and not photo.error:
            return Analysed(photo.analysis, self._photos.descriptor(photo.id) or b"")
        return None

    def _store(
        self, path: Path, stat: os.stat_result, result: Analysed | PhotoError
    ) -> tuple[Added, bool]:
        if not isinstance(result, PhotoError) and not is_unchanged(
            path, stat.st_size, stat.st_mtime_ns
        ):
            result = IncompleteError("the file changed while it was being read")
        if isinstance(result, PhotoError):
            return Added(path, stat, error=result, read=True), False
        analysis, old = result.analysis, self._photos.at(path)
        if analysis.picture and not (
            old and old.analysis and old.analysis.picture == analysis.picture
        ):
            self._look_for("picture", analysis.picture)
        with self._index.transaction():
            old = self._photos.at(path)
            stays = old and old.usable and old.analysis and old.analysis.content == analysis.content
            if old and not stays:
                self._photos.mark_absent([old.id])
            photo = self._photos.store(path, stat, model_name(self._settings.engine), *result)
            held = old.arriving if old and stays else self._note_arrival(self._photos.get(photo))
        return Added(path, stat, photo, read=True), held

    def _note_arrival(self, photo: IndexedPhoto | None) -> bool:
        """Hold a file back if it may be one that has left, or lies where one did."""
        if not photo or photo.error or not photo.analysis:
            return False
        held = self._index.departures.any_like(photo.path, photo.analysis) or bool(
            self._old_miniatures
            and features.miniature.find_same([photo.analysis.miniature], self._old_miniatures)
            != [None]
        )
        if held:
            self._photos.set_arrival(photo.id, Arrival.NEW)
        return held

    def _look_for(self, column: str, value: bytes) -> None:
        """Notice which files with this content or picture have left, wherever they lay."""
        if value not in self._checked and (same := self._photos.present_with(column, value)):
            self._checked.add(value)
            self._photos.mark_absent([photo.id for photo in same if not self._is_there(photo)])

    def _is_there(self, photo: IndexedPhoto) -> bool:
        try:
            return is_file_as_spelled(photo.path) and self._is_same_file(photo, photo.path.stat())
        except OSError:
            return False

    def _is_unread(self, path: Path) -> bool:
        photo = self._photos.at(path)
        return is_file_as_spelled(path) and not (photo and self._is_there(photo))

    def _content(self, path: Path, stat: os.stat_result) -> bytes:
        key = path, stat.st_size, stat.st_mtime_ns, stat.st_ino
        if key not in self._hashes:
            if len(self._hashes) > _BATCH:
                self._hashes.clear()
            self._hashes[key] = content_key(path)
        return self._hashes[key]

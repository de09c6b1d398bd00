"""Bringing the index up to date with files, analysing only those that it cannot recognise."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from upkin.core.errors import IncompleteError, PhotoError, UnreachableError
from upkin.core.orientation import Orientation
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.analyse import Analysed, AnalysisJob, analyse
from upkin.indexing.analyses import current_versions, model_name
from upkin.library.library import Library
from upkin.library.photo import Analysis, IndexedPhoto, is_unchanged
from upkin.orientation.engines import prepare_engine
from upkin.photos.content import content_key
from upkin.photos.paths import exists_as_spelled
from upkin.sync.orphans import clear_orphan, may_clear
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
    """Whether it was decoded just now."""


class Intake:
    def __init__(
        self,
        library: Library,
        settings: Settings,
        views: Views,
        workers: Workers,
        versions: Collection[str],
        *,
        dry_run: bool,
    ) -> None:
        self._library, self._settings, self._views = library, settings, views
        self._index, self._journal = library.index, library.journal
        self._dry_run = dry_run
        self._workers = workers
        self._versions = versions
        self._engine = settings.engine
        self._prepared = False

    def prepare(self) -> None:
        """Have the model ready, downloading it if this is the first time."""
        if not self._prepared:
            prepare_engine(self._engine, self._settings.weights)
            self._index.set_fact("engine", self._engine)
            self._prepared = True

    def add(self, paths: Iterable[Path]) -> Iterator[Added]:
        """Failures are not stored, since the caller may want to wait: see `store_failure`."""
        paths = iter(paths)
        stats: dict[Path, os.stat_result] = {}
        recognised: list[Added] = []

        def jobs() -> Iterator[AnalysisJob]:
            while len(recognised) < _BATCH and (path := next(paths, None)):
                try:
                    stat = path.stat()
                    added = self._recognise(path, stat)
                except (OSError, PhotoError) as error:
                    cause = error.strerror if isinstance(error, OSError) else error
                    added = Added(path, None, error=UnreachableError(cause))
                if added:
                    recognised.append(added)
                else:
                    self.prepare()
                    stats[path] = stat
                    yield AnalysisJob(
                        path, self._engine, self._views.view(path).on_record, self._known(path)
                    )

        while True:
            for job, result in self._workers.map(analyse, jobs()):
                yield self._store(job.path, stats.pop(job.path), result)
            yield from recognised
            if len(recognised) < _BATCH:
                return
            recognised.clear()

    def store_failure(self, added: Added) -> None:
        """Remember a bad file, so that it is not read again until it changes."""
        if added.read and added.stat and not isinstance(added.error, UnreachableError):
            self._index.photos.store_error(
                added.path, added.stat, current_versions(self._engine), str(added.error)
            )

    def _recognise(self, path: Path, stat: os.stat_result) -> Added | None:
        """Knows a file by its size and time or, when it was touched or moved, by its content."""
        photos = self._index.photos
        known = photos.at(path)
        if known is None:
            known = self._claim_moved(path, stat) if photos.has_size(stat.st_size) else None
        elif known.size != stat.st_size:
            return None
        elif known.mtime != stat.st_mtime_ns or not known.present:
            if known.mtime != stat.st_mtime_ns and not _holds(path, known):
                return None
            photos.refresh(known.id, stat)
        if known is None or known.versions not in self._versions:
            return None
        if known.error:
            return Added(path, stat, error=PhotoError(known.error))
        return Added(path, stat, known.id)

    def _known(self, path: Path) -> Analysed | None:
        photo = self._index.photos.at(path)
        if photo and photo.analysis and not photo.error:
            return Analysed(photo.analysis, self._index.photos.descriptor(photo.id) or b"")
        return None

    def _claim_moved(self, path: Path, stat: os.stat_result) -> IndexedPhoto | None:
        content = content_key(path)
        with self._index.transaction():
            if taken_meanwhile := self._index.photos.at(path):
                return taken_meanwhile
            for old in self._index.photos.with_content(content):
                if not old.error and not exists_as_spelled(old.path):
                    if not self._dry_run and may_clear(
                        old.path.parent, self._settings, self._views
                    ):
                        clear_orphan(self._library, old, moved=True)
                    self._index.photos.move(old.id, path, stat)
                    return old
        return None

    def _store(self, path: Path, stat: os.stat_result, result: Analysed | PhotoError) -> Added:
        if not isinstance(result, PhotoError) and not is_unchanged(
            path, stat.st_size, stat.st_mtime_ns
        ):
            result = IncompleteError("the file changed while it was being read")
        if isinstance(result, PhotoError):
            return Added(path, stat, error=result, read=True)
        analysis, descriptor = result
        with self._index.transaction():
            old = self._index.photos.at(path)
            if old and old.analysis and old.analysis.content != analysis.content:
                self._carry_over(old, old.analysis, analysis)
            photo = self._index.photos.store(
                path, stat, model_name(self._engine), analysis, descriptor
            )
        return Added(path, stat, photo, read=True)

    def _carry_over(self, photo: IndexedPhoto, old: Analysis, new: Analysis) -> None:
        """Keep the user's decisions when a file is saved again, as it is to add a keyword."""
        from upkin.features.miniature import resaved_as

        pixels = resaved_as(old.miniature, new.miniature)
        same_pixels = pixels == Orientation.NORMAL
        still_right = same_pixels and old.embedded == new.embedded
        self._journal.carry_turn(old.content, new.content, photo.path, still_right=still_right)
        if pixels is None:
            self._index.photos.set_seen(photo.id, frozenset())
            return
        self._journal.carry_decisions(old.content, new.content)
        # Galleries turn a JPEG by its EXIF field or by its pixels. Without one, turned pixels
        # are more likely a new file than a decision.
        in_gallery = self._views.serves(str(photo.path.parent), photo.last_seen.owner)
        if pixels.then(new.embedded) != old.embedded and (same_pixels or in_gallery):
            decisions = self._journal.decisions(new.content)
            decided = decisions.decided or "turned"
            self._journal.set_decisions(new.content, replace(decisions, decided=decided))


def _holds(path: Path, known: IndexedPhoto) -> bool:
    return bool(not known.error and known.analysis and known.analysis.content == content_key(path))

"""`split`: cutting the prints out of pages as new files, and taking that back."""

import hashlib
import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from upkin.core.atomic import TEMPORARY_SUFFIX, write_atomically
from upkin.core.errors import PhotoError, UpkinError
from upkin.core.moving import move_new
from upkin.core.progress import Progress
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.analyses import model_name
from upkin.indexing.orient import photos_under
from upkin.indexing.prints import matching
from upkin.indexing.prints.jobs import Judged, Part
from upkin.indexing.scan import resolve_roots
from upkin.library.history import Step
from upkin.library.photo import Analysis, is_unchanged
from upkin.library.storage import Storage
from upkin.metadata.sidecar_names import sidecar_names
from upkin.orientation.engines import prepare_engine
from upkin.photos.content import KEY_BYTES, content_key
from upkin.photos.names import is_raw
from upkin.photos.walk import Excludes
from upkin.similarity.link import COPY
from upkin.splitting.job import CutJob, CutPage
from upkin.splitting.pages import (
    STEP,
    Cuts,
    Print,
    SplitPage,
    as_it_stands,
    files_holding,
    places_of,
)

_LONGEST_STEM = 200
"""In bytes. File systems take names of 255, and a sidecar's is longer than its photo's."""


@dataclass(frozen=True)
class Options:
    to: Path | None = None
    keep_border: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class _Scan:
    path: Path
    stat: os.stat_result
    content: bytes
    analysis: Analysis | None


def split(
    library: Storage,
    paths: Sequence[Path],
    options: Options,
    settings: Settings,
    workers: Workers,
    progress: Progress,
) -> Iterator[SplitPage]:
    """A result for each photo under the paths, as soon as it has been dealt with."""
    roots = resolve_roots(paths)
    if options.to and options.to.exists() and not options.to.is_dir():
        raise UpkinError(f"Cannot write prints to {options.to}: it is not a folder.")
    photos = photos_under(roots, Excludes(settings.exclude), progress)
    photos = [path for path in photos if path in roots or not is_raw(path.name)]
    splitter = _Splitter(library, options, settings, workers)
    waiting: deque[_Scan] = deque()
    answered: deque[SplitPage] = deque()

    def jobs() -> Iterator[CutJob]:
        for path in photos:
            known = splitter.look_up(path)
            if isinstance(known, SplitPage):
                answered.append(known)
                progress.advance()
            else:
                waiting.append(known)
                yield splitter.job(known)

    progress.stage("Splitting", len(photos))
    with library.journal.history.run(STEP):
        for _, result in workers.map(CutJob.run, jobs()):
            while answered:
                yield answered.popleft()
            yield splitter.finish(waiting.popleft(), result)
            progress.advance()
    yield from answered


class _Splitter:
    def __init__(
        self, library: Storage, options: Options, settings: Settings, workers: Workers
    ) -> None:
        self._library, self._options, self._workers = library, options, workers
        self._engine, self._weights = settings.engine, settings.weights
        self._cuts = Cuts(library)
        self._prints = library.index.prints.all()
        self._promised: set[Path] = set()
        self._prepared = False

    def look_up(self, path: Path) -> _Scan | SplitPage:
        """The answer, if the index and the journal have it, or else what is known of the file."""
        record = self._library.index.photos.at(path)
        analysis = record.analysis if record and record.matches_file() else None
        if record and analysis and "prints" in analysis.details and not is_raw(path.name):
            page = as_it_stands(self._library, record, self._cuts)
            steps = self._alike(self._cuts.of_page(analysis.content.hex()))
            files = [self._cuts.file(steps, each.corners) for each in page.prints]
            if all(files) and None not in (each.turn for each in page.prints):
                prints = zip(page.prints, files, strict=True)
                return page._replace(
                    prints=[each._replace(file=str(file)) for each, file in prints]
                )
        try:
            return _Scan(
                path, path.stat(), analysis.content if analysis else content_key(path), analysis
            )
        except (OSError, PhotoError) as error:
            return SplitPage(str(path), [], _cause(error))

    def job(self, scan: _Scan) -> CutJob:
        if not self._prepared:
            prepare_engine(self._engine, self._weights)
            self._prepared = True
        places = self._library.journal.outlines.get(scan.content, None)
        if scan.analysis and "prints" in scan.analysis.details:
            places = places_of(self._library, scan.analysis)
        return CutJob(
            scan.path, places, self._engine, self._options.keep_border, self._options.dry_run
        )

    def finish(self, scan: _Scan, page: CutPage | PhotoError) -> SplitPage:
        if not is_unchanged(scan.path, scan.stat.st_size, scan.stat.st_mtime_ns):
            page = PhotoError("the file changed while it was being read")
        if isinstance(page, PhotoError):
            return SplitPage(str(scan.path), [], str(page))
        earlier = self._alike(self._cuts.of_page(scan.content.hex(), page.picture))
        prints: list[Print] = []
        for number, (judged, contents) in enumerate(
            zip(page.prints, self._copies(scan, page), strict=True)
        ):
            file, new = self._cuts.file(earlier, judged.place.corners), False
            try:
                if not file:
                    file, new = self._write(scan, page, number)
            except OSError as error:
                folder = self._options.to or scan.path.parent
                problem = f"cannot write to {folder}: {_cause(error)}"
                return SplitPage(str(scan.path), prints, problem)
            copies = files_holding(self._library, contents, file)
            prints.append(Print(judged.place.corners, judged.place.turn, str(file), new, copies))
        return SplitPage(str(scan.path), prints)

    def _alike(self, steps: Sequence[Step]) -> list[Step]:
        """Those that gave what is asked for now. Any folder will do unless one is named."""
        to, border = self._options.to, self._options.keep_border
        return [
            s
            for s in steps
            if s.data["border"] == border and (not to or s.data["folder"] == str(to))
        ]

    def _copies(self, scan: _Scan, page: CutPage) -> list[list[bytes]]:
        """For each print, the contents of the library's files that hold it."""
        index, model = self._library.index, model_name(self._engine)
        parts = [
            Part(scan.path, scan.content, model, descriptor, page.embedded, page.size, place)
            for place, descriptor, _ in page.prints
        ]
        if not parts:
            return []
        matches = [
            *matching.match_with_photos(index, parts, self._workers),
            *matching.match_with_prints(index, parts, self._prints, self._workers),
        ]
        return [
            [other.content for own, other, kind in matches if own is part and kind == COPY]
            for part in parts
        ]

    def _write(self, scan: _Scan, page: CutPage, number: int) -> tuple[Path, bool]:
        """The print's file, and whether it is new."""
        folder, data = (
            self._options.to or scan.path.parent,
            page.files[number] if page.files else b"",
        )
        stem = scan.path.stem
        while len(os.fsencode(stem)) > _LONGEST_STEM:
            stem = stem[:-1]
        for attempt in count(1):
            ending = f"-{attempt}" if attempt > 1 else ""
            path = folder / f"{stem}-print-{number + 1}{ending}{page.suffix}"
            if (
                data
                and path.is_file()
                and path.stat().st_size == len(data)
                and path.read_bytes() == data
            ):
                return path, False
            # A sidecar that is left from another file would turn and caption this one.
            names = (path.name, *sidecar_names(path.name))
            if path in self._promised or any(os.path.lexists(folder / name) for name in names):
                continue
            if self._options.dry_run:
                self._promised.add(path)
            elif not self._create(scan, page, page.prints[number], path, data):
                continue
            break
        return path, True

    def _create(self, scan: _Scan, page: CutPage, judged: Judged, path: Path, data: bytes) -> bool:
        journal, content = self._library.journal, hashlib.sha256(data).digest()[:KEY_BYTES]
        path.parent.mkdir(parents=True, exist_ok=True)
        facts = {
            "page": scan.content.hex(),
            "pixels": page.picture,
            "written": content.hex(),
            "size": len(data),
            "picture": scan.analysis and scan.analysis.picture and scan.analysis.picture.hex(),
            "corners": judged.place.corners,
            "border": self._options.keep_border,
            "folder": str(path.parent),
        }
        step = journal.history.record(STEP, path, content, facts)
        try:
            _create_file(path, data, scan.stat.st_mode & 0o666 | 0o600)
        except OSError as error:
            journal.history.drop(step)
            if isinstance(error, FileExistsError):
                return False
            raise
        self._cuts.add(step)
        if judged.overruled:
            journal.set_decisions(content, replace(journal.decisions(content), decided="dismissed"))
        return True


def _create_file(path: Path, data: bytes, mode: int) -> None:
    """It appears whole or not at all. Raises FileExistsError if the name is taken."""
    hidden = path.with_name(f".{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
    try:
        write_atomically(hidden, data, mode=mode)
        move_new(hidden, path)
    finally:
        hidden.unlink(missing_ok=True)


def _cause(error: Exception) -> str:
    return (isinstance(error, OSError) and error.strerror) or str(error)

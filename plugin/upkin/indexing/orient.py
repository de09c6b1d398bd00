"""Verdicts for files, without the index. The journal only says which turns are Upkin's."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from upkin.core.errors import PhotoError, UpkinError
from upkin.core.locations import state_folder
from upkin.core.orientation import Orientation
from upkin.core.progress import Progress, Record
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.indexing.scan import report_listing, resolve_roots
from upkin.indexing.weighing import by_folder, draw
from upkin.library import backups, journal
from upkin.library.photo import Analysis
from upkin.orientation.engines import load_engine, prepare_engine
from upkin.photos.walk import Excludes, walk
from upkin.sync import rules
from upkin.sync.views import Views

if TYPE_CHECKING:
    from upkin.features.scaling import Pixels
    from upkin.orientation.engine import Closer

_Result = tuple[Path, Analysis | PhotoError]


def orient(paths: Sequence[Path], settings: Settings, workers: Workers, progress: Progress) -> None:
    photos = photos_under(resolve_roots(paths), Excludes(settings.exclude), progress)
    if not photos:
        return
    prepare_engine(settings.engine, settings.weights)
    views = Views.load()
    progress.stage("Reading photos", len(photos))
    work = (AnalysisJob(p, settings.engine, views.view(p).on_record) for p in photos)

    def analysed() -> Iterator[tuple[Path, _Result]]:
        for job, result in workers.map(analyse, work):
            progress.advance()
            yield job.path, (job.path, result if isinstance(result, PhotoError) else result[0])

    for _, results in by_folder(analysed(), photos, most_held=len(photos)):
        for record in _records(results, views):
            progress.record(record)


def _records(results: Sequence[_Result], views: Views) -> Iterator[Record]:
    """Of one folder's photos, which are judged together as in a scan."""
    read = {path: result for path, result in results if isinstance(result, Analysis)}
    seen = {path: views.view(path) for path in read}
    shown = {path: seen[path].on_record.shown(read[path].embedded) for path in read}
    entries = _our_turns(
        {path: read[path] for path in read if shown[path] != read[path].embedded}, shown
    )
    for path in read.keys() - entries.keys():
        if rules.turned_by_hand(seen[path], read[path].embedded, served=False):
            entries[path] = rules.Entry().decide("turned")
    chosen = {path: shown[path] for path, entry in entries.items() if entry.decisions.decided}
    evidence = [analysis.evidence for analysis in read.values()]
    drawn = dict(zip(read, draw(evidence, [*map(chosen.get, read)]), strict=True))
    for path, result in results:
        if isinstance(result, PhotoError):
            yield Record.of_error(path, result)
            continue
        analysis, error = replace(result, **drawn[path]._asdict()), seen[path].error
        standing = rules.standing(entries.get(path, rules.Entry()), analysis, shown[path])
        record = rules.record_of(path, standing, analysis, shown[path])
        yield record._replace(sidecar_error=str(error) if error else None)


def _our_turns(
    turned: dict[Path, Analysis], shown: dict[Path, Orientation]
) -> dict[Path, rules.Entry]:
    """The entries of those that show as Upkin turned them, so that a scan says the same."""
    entries = {}
    if turned and backups.is_filled(state_folder() / journal.FILE_NAME):
        with (
            contextlib.suppress(UpkinError),
            contextlib.closing(journal.Journal(state_folder())) as notes,
        ):
            for path, analysis in turned.items():
                turn = notes.turn(analysis.content, path)
                if turn and turn.state == "done" and turn.after == shown[path]:
                    entries[path] = rules.Entry(notes.decisions(analysis.content), turn)
    return entries


def orient_pixels(pixels: "Pixels", closer: "Closer", settings: Settings) -> Record:
    """The verdict on a picture that is in memory, and has no path."""
    prepare_engine(settings.engine, settings.weights)
    verdict = load_engine(settings.engine).judge(pixels, closer=closer).verdict
    status = "unsure" if not verdict.sure else "turn" if verdict.turn else "upright"
    sideways = None if verdict.sure else verdict.sideways
    return Record("", status, verdict.turn, verdict.confidence, sideways=sideways)


def photos_under(roots: Sequence[Path], excludes: Excludes, progress: Progress) -> list[Path]:
    photos = []
    for root in roots:
        if not root.is_dir():
            photos.append(root)
            continue
        for listing in walk(root, excludes):
            report_listing(listing, roots, progress)
            photos += [Path(listing.folder, name) for name in sorted(listing.photos)]
    return photos

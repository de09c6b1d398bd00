"""Verdicts for files, without the index or the journal."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from upkin.core.errors import PhotoError
from upkin.core.progress import Progress, Record
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.indexing.scan import report_listing, resolve_roots
from upkin.orientation.engines import load_engine, prepare_engine
from upkin.photos.walk import Excludes, walk
from upkin.sync import rules
from upkin.sync.views import Views

if TYPE_CHECKING:
    from numpy.typing import NDArray


def orient(
    paths: Sequence[Path], settings: Settings, progress: Progress, *, jobs: int | None = None
) -> None:
    photos = _photos_under(resolve_roots(paths), Excludes(settings.exclude), progress)
    if not photos:
        return
    prepare_engine(settings.engine, settings.weights)
    views = Views.load()
    progress.stage("Reading photos", len(photos))
    work = (AnalysisJob(p, settings.engine, views.view(p).on_record) for p in photos)
    with Workers(jobs) as workers:
        for job, result in workers.map(analyse, work):
            if isinstance(result, PhotoError):
                progress.record(Record.of_error(job.path, result))
            else:
                analysis, view = result[0], views.view(job.path)
                entry = rules.Entry()
                if rules.turned_by_hand(view, analysis.embedded, served=False):
                    entry = entry.decide("turned")
                shown = view.on_record.shown(analysis.embedded)
                record = rules.record_of(
                    job.path, rules.standing(entry, analysis, shown), analysis, shown
                )
                progress.record(
                    record._replace(sidecar_error=str(view.error) if view.error else None)
                )
            progress.advance()


def orient_pixels(pixels: "NDArray[Any]", settings: Settings) -> Record:
    """The verdict on a picture that is in memory, and has no path."""
    prepare_engine(settings.engine, settings.weights)
    verdict = load_engine(settings.engine).judge(pixels).verdict
    status = "unsure" if not verdict.sure else "turn" if verdict.turn else "upright"
    sideways = None if verdict.sure else round(verdict.sideways, 4)
    return Record("", status, verdict.turn, round(verdict.confidence, 4), sideways=sideways)


def _photos_under(roots: Sequence[Path], excludes: Excludes, progress: Progress) -> list[Path]:
    photos = []
    for root in roots:
        if not root.is_dir():
            photos.append(root)
            continue
        for listing in walk(root, excludes):
            report_listing(listing, roots, progress)
            photos += [Path(listing.folder, name) for name in sorted(listing.photos)]
    return photos

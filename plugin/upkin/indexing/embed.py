"""`apply --embed`: a scan that makes the turns, and then the writing of each into its file."""

from collections.abc import Sequence
from pathlib import Path

from upkin.core.orientation import Orientation
from upkin.core.progress import Progress, Record
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.scan import Stages, resolve_roots, scan
from upkin.library.storage import Storage
from upkin.orientation.engines import ENGINES
from upkin.sync.embed import embed_all, missing_turn
from upkin.sync.rewrite import UnsuitableError
from upkin.sync.rules import Request


def turn_and_embed(
    library: Storage,
    paths: Sequence[Path],
    settings: Settings,
    workers: Workers,
    progress: Progress,
    *,
    request: Request,
    dry_run: bool = False,
) -> None:
    """As `scan`, after which the files under `paths` say how they have been turned."""
    holding = _Holding(library, progress, dry_run)
    scan(library, paths, settings, workers, holding, request=request, dry_run=dry_run)
    if not (held := holding.held):
        return
    photos, roots = library.index.photos, resolve_roots(paths)
    progress.stage("Writing turns into the files", len(held))
    stages = Stages(library, settings, workers, ENGINES, roots, dry_run=dry_run, deciding=True)
    turns = ((photo, turn) for path, (_, turn) in held.items() if (photo := photos.at(path)))
    for path, error in embed_all(library, stages.views, workers, turns, dry_run=dry_run):
        record, photo = held[path][0], photos.at(path)
        if error:
            record = record._replace(skipped=str(error))
            if not isinstance(error, UnsuitableError):
                progress.problem(f"{path}: {error}")
        else:
            now = stages.syncer.sync(photo.id) if photo and not dry_run else None
            record = (now or record)._replace(changed=(*record.changed, "file"))
        progress.record(record)
        progress.advance()
    stages.finish(progress)


class _Holding(Progress):
    """Passes all on, but for the records of the photos whose files lack their turn."""

    def __init__(self, library: Storage, progress: Progress, dry_run: bool) -> None:
        self.held: dict[Path, tuple[Record, Orientation]] = {}
        self._library, self._progress, self._dry_run = library, progress, dry_run
        for name in ("stage", "advance", "revised", "note", "problem"):
            setattr(self, name, getattr(progress, name))

    def record(self, record: Record) -> None:
        turn = None
        failed = record.error or record.sidecar_error
        if not failed and (photo := self._library.index.photos.at(Path(record.path))):
            turn = missing_turn(self._library, photo)
            if self._dry_run and "turn" in record.changed and not record.decided:
                turn = photo.shown.turned(record.turn)
        if turn:
            self.held[Path(record.path)] = record, turn
        else:
            self._progress.record(record)

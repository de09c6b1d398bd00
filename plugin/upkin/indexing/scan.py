"""A scan: survey the folders, take in what is new, link it, and sync what has changed."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from upkin import linking
from upkin.core.errors import UpkinError
from upkin.core.orientation import Orientation
from upkin.core.progress import Progress, Record
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.analyse import warm_up
from upkin.indexing.analyses import LINKS_VERSION, current_versions
from upkin.indexing.intake import Added, Intake
from upkin.indexing.prints.link import link_prints
from upkin.indexing.survey import Findings, Survey
from upkin.indexing.weighing import by_folder, weigh_folder, weigh_folders
from upkin.library.following import note_scanned
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import Storage
from upkin.linking.link import link_photos, prefer_folders
from upkin.linking.search import refresh_search
from upkin.orientation.engines import ENGINES
from upkin.orientation.verdict import sideways_under
from upkin.photos.names import is_photo
from upkin.photos.paths import all_canonical, canonical
from upkin.photos.walk import Listing, outermost
from upkin.sync import by_hand
from upkin.sync.rules import Ask, Request, TurnBy, record_of
from upkin.sync.syncer import UNSTEADY, Syncer


def scan(
    library: Storage,
    paths: Sequence[Path],
    settings: Settings,
    workers: Workers,
    progress: Progress,
    *,
    request: Request | None = None,
    dry_run: bool = False,
) -> None:
    """Bring folders or single files up to date, and report a record for each photo.

    With a `request`, it is granted for each photo, on the verdicts that the user has been shown:
    whichever engine made them, they are kept.
    """
    roots = resolve_roots(paths)
    if not (request or dry_run):
        note_scanned(library.index, filter(Path.is_dir, roots))
    engines = [settings.engine]
    if request:
        settings = replace(settings, engine=library.index.fact("engine") or settings.engine)
        engines = list(ENGINES)
    stages = Stages(
        library, settings, workers, engines, roots, dry_run=dry_run, deciding=bool(request)
    )
    unread, unreported = _survey(stages, progress, request)
    if unread:
        progress.stage("Reading photos", len(unread))
    for record in stages.conclude_all(stages.add(unread, progress.advance), request):
        progress.record(record)
    for findings in unreported:
        _report_unchanged(stages, findings, progress, request)
    if isinstance(request, TurnBy):
        by_hand.turn_twins(stages.syncer, request, progress)
    stages.finish(progress)
    # So that the next scan finds new folders quiet. Beside reading them, it costs nothing.
    for findings in unreported:
        if len(findings.unread) > len(findings.unchanged):
            stages.survey.folder(Path(findings.listing.folder))
    if isinstance(request, TurnBy):
        by_hand.close_steps(stages.syncer)


def resolve_roots(paths: Iterable[Path]) -> list[Path]:
    """The canonical paths to go through, each photo under one of them only."""
    roots = all_canonical(paths)
    for root in roots:
        try:
            if root.is_dir():
                os.scandir(root).close()
            else:
                root.stat()
        except OSError as error:
            raise UpkinError(f"Cannot open {root}: {error.strerror}.") from error
    return outermost(roots)


class Stages:
    """The parts of a scan, which the watcher runs piecemeal."""

    def __init__(
        self,
        library: Storage,
        settings: Settings,
        workers: Workers,
        engines: Collection[str],
        roots: Sequence[Path] = (),
        *,
        dry_run: bool = False,
        deciding: bool = False,
    ) -> None:
        """Records by the current model of any of `engines` count as up to date."""
        versions = {current_versions(engine) for engine in engines}
        self.library, self.settings = library, settings
        self.syncer = Syncer(library, settings, dry_run=dry_run, deciding=deciding)
        self.views = views = self.syncer.views
        self.survey = Survey(library, settings, views, versions, dry_run=dry_run)
        self.intake = Intake(library, settings, views, workers, versions, dry_run=dry_run)
        self.roots = roots
        self.revised: set[int] = set()
        """The photos whose verdicts have changed with their folders."""
        self._workers = workers

    def warm_up(self) -> None:
        """Have the model fetched and loaded, so that the first photo need not wait for it."""
        self.intake.prepare()
        list(self._workers.map(warm_up, [self.settings.engine]))

    def add(
        self, paths: Sequence[Path], step: Callable[[], None] = lambda: None
    ) -> Iterator[Added]:
        """Take files in, and give them out a folder at a time, with that folder's verdicts."""
        read = ((added.path, added) for added in self.intake.add(paths, step))
        for folder, files in by_folder(read, paths):
            # A request is about the verdicts that the user has been shown.
            if not self.syncer.deciding or any(added.read for added in files):
                self.weigh(folder)
            yield from files

    def weigh(self, folder: str) -> None:
        self.revised.update(weigh_folder(self.library.index, folder))

    def conclude(self, added: Added, request: Request | None = None) -> Record:
        if added.photo is None:
            self.intake.store_failure(added)
            return Record.of_error(added.path, added.error)
        return self.sync(added.photo, request)

    def conclude_all(self, batch: Iterable[Added], request: Request | None) -> Iterator[Record]:
        for failed, some in groupby(batch, lambda added: added.photo is None):
            # Without a request each is reported as it comes, since the reading takes the time.
            if failed or not request:
                yield from map(self.conclude, some)
            else:
                yield from self.sync_all((added.photo for added in some if added.photo), request)

    def sync(self, photo: int, request: Request | None = None) -> Record:
        return next(self.sync_all([photo], request))

    def sync_all(self, photos: Iterable[int], request: Request | None = None) -> Iterator[Record]:
        index = self.library.index

        def prepared(photo: int) -> tuple[int, Request | None]:
            if request is Ask.RESET and not self.syncer.dry_run:
                if (known := index.photos.get(photo)).analysis:
                    linking.groups.forget_choices(self.library, known)
            elif request is None:
                index.links.regroup_copies(photo)  # Its sidecar or a gallery has news.
            return photo, request

        for task in self.syncer.sync_all(map(prepared, photos)):
            yield task.record or Record.of_error(index.photos.get(task.photo_id).path, UNSTEADY)

    def finish(self, progress: Progress, quiet: float = 0) -> None:
        """Link what has been taken in, and sync every photo whose group or verdict has changed.

        A folder that has changed within `quiet` seconds keeps its verdicts for now.
        """
        library, roots = self.library, set(self.roots)
        self.syncer.notify_hosts()
        weigh_folders(library.index, quiet)
        library.index.require_links(LINKS_VERSION)
        prefer_folders(library.index, self.settings.preferred_folders)
        link_photos(library, self._workers, progress)
        link_prints(library.index, self.settings, self._workers, progress)
        refresh_search(library.index)
        if touched := library.index.photos.touched():
            progress.stage("Updating tags", len(touched))

        def is_in_scope(photo: int) -> bool:
            path = library.index.photos.get(photo).path
            return not roots.isdisjoint((path, *path.parents))

        for in_scope, photos in groupby(touched, is_in_scope):
            for task in self.syncer.sync_all(((p, None) for p in photos), in_scope=in_scope):
                if task.record:
                    progress.revised(task.record)
                progress.advance()
        self.syncer.notify_hosts()


def _survey(
    stages: Stages, progress: Progress, request: Request | None
) -> tuple[list[Path], list[Findings]]:
    """Report the photos that need no reading, and return the others.

    Also returns the folders whose report has to wait, since new photos may change their verdicts.
    """
    progress.stage("Looking through folders")
    unread, unreported = [], []
    for root in stages.roots:
        if not root.is_dir():
            if is_photo(root.name):
                unread.append(root)
            else:
                progress.note(f"{root} is not a photo.")
            continue
        for findings in stages.survey.tree(root):
            report_listing(findings.listing, stages.roots, progress)
            for record in stages.sync_all(findings.to_sync, request):
                progress.record(record)
            unread += [Path(findings.listing.folder, name) for name in findings.unread]
            if findings.unread and not request:
                unreported.append(findings)
            else:
                _report_unchanged(stages, findings, progress, request)
            progress.advance(len(findings.listing.photos))
    return unread, unreported


def report_listing(listing: Listing, roots: Sequence[Path], progress: Progress) -> None:
    """Say what a walk could not or did not enter."""
    if listing.error and not isinstance(listing.error, FileNotFoundError):
        progress.problem(f"{listing.folder}: cannot list the folder: {listing.error.strerror}")
    if listing.passed_over:
        progress.passed_over(listing.passed_over)
    for link in listing.linked_folders:
        target = canonical(Path(link))
        if not any(target.is_relative_to(root) or root.is_relative_to(target) for root in roots):
            progress.note(f"{link} is a link and was not followed. To include it, name it too.")


def _report_unchanged(
    stages: Stages, findings: Findings, progress: Progress, request: Request | None
) -> None:
    if not request:
        revised = len(stages.revised)
        stages.weigh(findings.listing.folder)
        if (
            findings.statuses
            and len(stages.revised) == revised
            and progress.sum_up(findings.statuses)
        ):
            return
    prefix, to_sync = os.path.join(findings.listing.folder, ""), []
    for name, known in stages.survey.unchanged(findings).items():
        photo, status, sideways = known.id, known.status, known.sideways
        if (request or photo in stages.revised) and status != "error":
            to_sync.append(photo)
        elif known.plain:
            if sideways is not None:
                sideways = sideways_under(Orientation(known.shown), sideways)
            progress.record(
                Record(prefix + name, status, known.turn, known.confidence, sideways=sideways)
            )
        else:
            progress.record(_as_stored(stages.library.index.photos.get(photo)))
    for record in stages.sync_all(to_sync, request):
        progress.record(record)


def _as_stored(photo: IndexedPhoto) -> Record:
    if photo.error or not photo.analysis:
        return Record.of_error(photo.path, photo.error)
    return record_of(photo.path, photo.standing, photo.analysis, photo.shown)

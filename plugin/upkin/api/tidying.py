"""Setting spare copies aside, and handing them to the trash."""

from collections.abc import Sequence
from pathlib import Path

from upkin import indexing, tidying
from upkin.api.base import AnyPaths, AnyProgress, Base, as_paths, as_progress, operation
from upkin.core.progress import Progress
from upkin.library.following import scanned_folders
from upkin.library.history import History
from upkin.library.storage import Storage, open_storage
from upkin.photos.paths import all_canonical
from upkin.tidying.results import SetAside, Tidied


class Tidying(Base):
    @operation
    def tidy(
        self,
        paths: AnyPaths,
        *,
        keep: AnyPaths = (),
        identical: bool = False,
        dry_run: bool = False,
        progress: AnyProgress = None,
    ) -> Tidied:
        """Scan the paths, and set aside the spares there whose keeper is there too or in `keep`.

        Nothing in `keep` moves. With `dry_run`, the result is a plan that `carry_out` takes.
        """
        inside, kept = _existing(paths), _existing(keep)
        heard = as_progress(progress)
        with open_storage() as library:
            self._rescan(library, [*inside, *kept], heard, dry_run)
        request = tidying.plan.Request(inside, inside, kept, identical)
        return self._set_aside(request, dry_run, heard)

    @operation
    def set_aside(
        self, paths: AnyPaths, *, dry_run: bool = False, progress: AnyProgress = None
    ) -> Tidied:
        """Set aside these spares, or all in these folders, wherever their keepers are."""
        inside = all_canonical(as_paths(paths))
        with open_storage() as library:
            scanned = scanned_folders(library.index)
            roots = [*inside, *scanned, *all_canonical(self.settings().folders)]
        return self._set_aside(tidying.plan.Request(inside, roots), dry_run, as_progress(progress))

    @operation
    def carry_out(self, plan: Tidied, *, progress: AnyProgress = None) -> Tidied:
        """Make the moves of a plan and no others, as far as each is still right."""
        request = tidying.plan.Request.of_plan(plan.moved)
        done = self._set_aside(request, False, as_progress(progress))
        return done._replace(spares=sorted(done.spares + plan.stayed))

    @operation
    def aside(self) -> SetAside:
        """How much has been set aside and is not yet in the trash."""
        with open_storage() as library:
            return SetAside(*library.journal.aside.totals())

    @operation
    def empty_aside(self, *, dry_run: bool = False, progress: AnyProgress = None) -> Tidied:
        """Hand all that was set aside to the system's trash, after reading each keeper again."""
        heard = as_progress(progress)
        with open_storage() as library:
            if dry_run:
                return Tidied(tidying.trash.plan_only(library))

            def rescan(folders: Sequence[Path]) -> None:
                self._rescan(library, folders, heard, False)

            return Tidied(
                tidying.trash.empty(library, self.settings(), self._workers, heard, rescan)
            )

    def _set_aside(self, request: "tidying.plan.Request", dry_run: bool, heard: Progress) -> Tidied:
        with open_storage() as library:
            if dry_run:
                return Tidied(tidying.tidy.plan_only(library, request, heard))
            with History.run("tidy") as run:
                spares = tidying.tidy.set_aside(
                    library, self.settings(), request, self._workers, heard
                )
        return Tidied(spares, run.id if any(spare.moved_to for spare in spares) else None)

    def _rescan(self, library: Storage, paths: Sequence[Path], heard: Progress, dry: bool) -> None:
        settings = self.settings(engine=library.index.fact("engine"), auto_turn=False)
        indexing.scan.scan(library, paths, settings, self._workers, _Stages(heard), dry_run=dry)


class _Stages(Progress):
    """Passes on how far a scan has got, and none of its verdicts."""

    def __init__(self, heard: Progress) -> None:
        vars(self).update(stage=heard.stage, advance=heard.advance, note=heard.note)


def _existing(paths: AnyPaths) -> list[Path]:
    found = all_canonical(as_paths(paths))
    for path in found:
        path.stat()
    return found

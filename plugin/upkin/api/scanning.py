"""Reading folders, and turning the photos in them."""

from upkin import indexing
from upkin.api.base import AnyPath, AnyPaths, AnyProgress, Base, as_paths, as_progress, operation
from upkin.core.progress import Record
from upkin.library.library import open_library
from upkin.sync.rules import Ask, Request


class Scanning(Base):
    @operation
    def scan(
        self,
        paths: AnyPaths,
        *,
        xmp: bool | None = None,
        engine: str | None = None,
        weights: AnyPath | None = None,
        dry_run: bool = False,
        progress: AnyProgress = None,
    ) -> list[Record]:
        """Index folders or files, link copies and update tags. Returns a record for each photo."""
        settings, heard = (
            self.settings(xmp=xmp, engine=engine, weights=weights),
            as_progress(progress),
        )
        with open_library() as library:
            indexing.scan.scan(
                library, as_paths(paths), settings, heard, jobs=self._jobs, dry_run=dry_run
            )
        return list(heard.collected)

    @operation
    def orient(
        self,
        paths: AnyPaths,
        *,
        engine: str | None = None,
        weights: AnyPath | None = None,
        progress: AnyProgress = None,
    ) -> list[Record]:
        """Verdicts for folders or files. Stores nothing."""
        settings, heard = self.settings(engine=engine, weights=weights), as_progress(progress)
        indexing.orient.orient(as_paths(paths), settings, heard, jobs=self._jobs)
        return list(heard.collected)

    def apply(
        self,
        paths: AnyPaths,
        *,
        doubtful: bool = False,
        dry_run: bool = False,
        progress: AnyProgress = None,
    ) -> list[Record]:
        """Make the confident turns, as metadata; with `doubtful`, the best guesses too."""
        return self._grant(Ask.ACCEPT if doubtful else Ask.APPLY, paths, dry_run, progress)

    def undo(
        self, paths: AnyPaths, *, dry_run: bool = False, progress: AnyProgress = None
    ) -> list[Record]:
        """Take Upkin's turns back. They are not suggested again until `reset`."""
        return self._grant(Ask.UNDO, paths, dry_run, progress)

    def reset(self, paths: AnyPaths, *, progress: AnyProgress = None) -> list[Record]:
        """Forget the user's decisions about these photos. None is turned."""
        return self._grant(Ask.RESET, paths, False, progress)

    @operation
    def count_photos(self) -> int:
        with open_library() as library:
            return library.index.photos.count()

    @operation
    def _grant(
        self, request: Request, paths: AnyPaths, dry_run: bool, progress: AnyProgress
    ) -> list[Record]:
        settings, heard = self.settings(), as_progress(progress)
        with open_library() as library:
            indexing.scan.scan(
                library,
                as_paths(paths),
                settings,
                heard,
                request=request,
                jobs=self._jobs,
                dry_run=dry_run,
            )
        return list(heard.collected)

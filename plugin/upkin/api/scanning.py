"""Reading folders, and turning the photos in them."""

from __future__ import annotations

from upkin import indexing, sync
from upkin.api.base import AnyPath, AnyPaths, AnyProgress, Base, as_paths, as_progress, operation
from upkin.core.errors import UpkinError
from upkin.core.progress import Record
from upkin.library.history import History
from upkin.library.storage import open_storage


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
        with open_storage() as library:
            indexing.scan.scan(
                library, as_paths(paths), settings, self._workers, heard, dry_run=dry_run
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
        indexing.orient.orient(as_paths(paths), settings, self._workers, heard)
        return list(heard.collected)

    def apply(
        self,
        paths: AnyPaths,
        *,
        doubtful: bool = False,
        dismissed: bool = False,
        embed: bool = False,
        dry_run: bool = False,
        progress: AnyProgress = None,
    ) -> list[Record]:
        """Make the confident turns, as metadata; with `doubtful`, the best guesses too.

        With `dismissed`, the best guess is made even where it was declined before.
        With `embed`, these and earlier turns are also written into the files that can take them.
        """
        ask = sync.rules.Ask
        request = ask.INSIST if dismissed else ask.ACCEPT if doubtful else ask.APPLY
        return self._grant(request, paths, dry_run, progress, embed=embed)

    def turn(
        self,
        direction: str,
        paths: AnyPaths,
        *,
        dry_run: bool = False,
        progress: AnyProgress = None,
    ) -> list[Record]:
        """Turn photos `right`, `left` or `around` from how they are shown now, or `mirror` them."""
        if direction not in sync.rules.DIRECTIONS:
            raise UpkinError(
                f"`direction` is {direction!r}. Make it {', '.join(sync.rules.DIRECTIONS)}."
            )
        return self._grant(sync.rules.DIRECTIONS[direction], paths, dry_run, progress)

    @operation
    def embed_turns(self, *, progress: AnyProgress = None) -> list[Record]:
        """Write every turn made through Upkin into its file, wherever that is within reach."""
        with open_storage() as library:
            photos = (library.index.photos.at(turn.path) for turn in library.journal.turns())
            paths = [
                p.path
                for p in photos
                if p and sync.embed.missing_turn(library, p) and p.matches_file()
            ]
        return (
            self._grant(sync.rules.Ask.APPLY, paths, False, progress, embed=True) if paths else []
        )

    def undo(
        self, paths: AnyPaths, *, dry_run: bool = False, progress: AnyProgress = None
    ) -> list[Record]:
        """Take Upkin's turns back. They are not suggested again until `reset`."""
        return self._grant(sync.rules.Ask.UNDO, paths, dry_run, progress)

    def leave(self, paths: AnyPaths, *, progress: AnyProgress = None) -> list[Record]:
        """Decline the suggested turns, and keep these files from counting as spare copies."""
        return self._grant(sync.rules.Ask.LEAVE, paths, False, progress)

    def reset(self, paths: AnyPaths, *, progress: AnyProgress = None) -> list[Record]:
        """Forget the user's decisions about these photos. None is turned."""
        return self._grant(sync.rules.Ask.RESET, paths, False, progress)

    @operation
    def count_photos(self) -> int:
        with open_storage() as library:
            return library.index.photos.count()

    @operation
    def _grant(
        self,
        request: sync.rules.Request,
        paths: AnyPaths,
        dry_run: bool,
        progress: AnyProgress,
        embed: bool = False,
    ) -> list[Record]:
        settings, heard = self.settings(), as_progress(progress)
        work = indexing.embed.turn_and_embed if embed else indexing.scan.scan
        with (
            open_storage() as library,
            History.run(sync.steps.command_of(request) + " --embed" * embed),
        ):
            work(
                library,
                as_paths(paths),
                settings,
                self._workers,
                heard,
                request=request,
                dry_run=dry_run,
            )
        return list(heard.collected)

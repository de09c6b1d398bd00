"""Scans and album pages, and cutting their prints out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from upkin import splitting
from upkin.api.base import (
    AnyPath,
    AnyPaths,
    AnyProgress,
    Base,
    as_path,
    as_paths,
    as_progress,
    operation,
)
from upkin.core.errors import UpkinError
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import Storage, open_storage
from upkin.photos.paths import canonical
from upkin.splitting.pages import Cuts, Print, SplitPage, as_it_stands, set_outlines


class IndexedPage(NamedTuple):
    path: str
    photo: int
    """Its number in the index."""
    prints: Sequence[Print]
    edited: bool
    """Whether the outlines are the user's."""

    @property
    def waiting(self) -> bool:
        """Whether a print has yet to be cut out."""
        return not all(each.file for each in self.prints)


class Splitting(Base):
    @operation
    def split(
        self,
        paths: AnyPaths,
        *,
        to: AnyPath | None = None,
        keep_border: bool = False,
        dry_run: bool = False,
        engine: str | None = None,
        weights: AnyPath | None = None,
        progress: AnyProgress = None,
        on_page: Callable[[SplitPage], object] | None = None,
    ) -> list[SplitPage]:
        """Write the prints on scans as new files, upright. Returns a result for each photo.

        `on_page` gets each result as it comes.
        """
        settings, pages = self.settings(engine=engine, weights=weights), []
        folder = None if to is None else canonical(as_path(to))
        options = splitting.split.Options(folder, keep_border, dry_run)
        with open_storage() as library:
            for page in splitting.split.split(
                library, as_paths(paths), options, settings, self._workers, as_progress(progress)
            ):
                pages.append(page)
                if on_page:
                    on_page(page)
        return pages

    @operation
    def pages(self) -> list[IndexedPage]:
        """The pages that scans have found, by path."""
        with open_storage() as library:
            cuts, photos = Cuts(library), library.index.prints.pages()
            return [_indexed(library, photo, cuts) for photo in photos]

    @operation
    def page(self, path: AnyPath) -> IndexedPage:
        """Any indexed photo, with the prints that it has."""
        with open_storage() as library:
            return _indexed(library, _photo_at(library, path), Cuts(library))

    @operation
    def outline(self, path: AnyPath, prints: Sequence[Print] | None) -> None:
        """Say where the prints on an indexed page lie, for `split`. None goes back to those found.

        Only their `corners` and `turn` count. One without a turn is judged.
        """
        with open_storage() as library:
            set_outlines(library, _photo_at(library, path), prints)


def _photo_at(library: Storage, path: AnyPath) -> IndexedPhoto:
    photo = library.index.photos.at(canonical(as_path(path)))
    if not photo or not photo.matches_file():
        raise UpkinError(f"{path} is new or has changed. Scan it first.")
    return photo


def _indexed(library: Storage, photo: IndexedPhoto, cuts: Cuts) -> IndexedPage:
    assert photo.analysis
    drawn = library.journal.outlines.get(photo.analysis.content, photo.analysis.picture)
    return IndexedPage(
        str(photo.path), photo.id, as_it_stands(library, photo, cuts).prints, drawn is not None
    )

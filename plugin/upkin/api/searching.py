"""Finding the photos most like one photo."""

from typing import Literal, NamedTuple, Self

from upkin import indexing
from upkin.api.base import AnyPath, Base, as_path, operation
from upkin.core.errors import UpkinError
from upkin.library.storage import open_storage
from upkin.photos.paths import canonical


class Match(NamedTuple):
    path: str
    score: float
    kind: str
    """`copy`, `scene` or `alike`."""
    differences: tuple[str, ...]
    """How a copy differs from the photo that was asked about."""
    photo: int
    """Its number in the index."""


class Matches(list[Match]):
    """Best first."""

    path: str
    """The photo that was asked about."""
    fell_back: bool
    """Whether Ri-HOG alone had to rank, for want of embeddings to compare."""

    @property
    def matches(self) -> Self:
        return self


class Searching(Base):
    @operation
    def similar(
        self,
        photo: AnyPath,
        n: int | None = None,
        *,
        by: Literal["auto", "rihog"] = "auto",
        weights: AnyPath | None = None,
    ) -> Matches:
        """The `n` indexed photos most like one, which need not be indexed itself.

        Raises PhotoError if it cannot be read.
        """
        if by not in ("auto", "rihog"):
            raise UpkinError(f'`by` is {by!r}. Make it "auto" or "rihog".')
        settings, path = self.settings(matches=n, weights=weights), canonical(as_path(photo))
        with open_storage() as library:
            search = indexing.similar.SimilarSearch(library.index, settings, self._workers)
            found = search.find(path, settings.matches, by)
        matches = Matches(
            Match(str(each.path), each.score, each.kind, each.differences, each.photo)
            for each in found.matches
        )
        matches.path, matches.fell_back = str(path), found.fell_back
        return matches

"""Finding the photos most like one photo."""

from typing import Literal

from upkin import indexing
from upkin.api.base import AnyPath, Base, as_path, operation
from upkin.core.errors import UpkinError
from upkin.library.storage import open_storage
from upkin.similarity.matches import Matches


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
        settings = self.settings(matches=n, weights=weights)
        with open_storage() as library:
            search = indexing.similar.SimilarSearch(library.index, settings, self._workers)
            return search.find(as_path(photo), settings.matches, by)

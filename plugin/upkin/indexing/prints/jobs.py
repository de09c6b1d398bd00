"""What workers are asked about pages, and what they answer. Only they load OpenCV."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from upkin.core.orientation import Orientation
from upkin.library.prints import Place


class Judged(NamedTuple):
    place: Place
    descriptor: bytes
    overruled: bool
    """Whether its turn is the user's, and against the engine's guess."""


class DescribeJob(NamedTuple):
    path: Path
    places: Sequence[Place]
    engine: str

    def run(self) -> list[Judged]:
        from upkin.indexing.prints.reading import describe_page

        return describe_page(self)


class Part(NamedTuple):
    """A picture to compare: a print on a page, or a whole photo."""

    path: Path
    content: bytes
    model: str
    descriptor: bytes
    orientation: Orientation
    """Makes a photo upright. Of a page, it is the one that the file declares."""
    size: tuple[int, int]
    """Of the file."""
    place: Place | None = None
    id: int = 0
    """Of a print in the index."""


class CompareJob(NamedTuple):
    first: Part
    second: Part

    def run(self) -> bool:
        from upkin.indexing.prints.compare import are_copies

        return are_copies(self.first, self.second)

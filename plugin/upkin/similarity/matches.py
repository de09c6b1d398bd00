"""The answer to a search."""

from typing import NamedTuple, Self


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

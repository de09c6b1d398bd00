"""What is known of a pair of pictures."""

from enum import IntFlag, auto
from typing import NamedTuple

COPY, SCENE = "copy", "scene"


class Difference(IntFlag):
    """How a copy differs from another version. The values are stored in the index."""

    IDENTICAL = auto()
    TURNED = auto()
    MIRRORED = auto()
    TILTED = auto()
    CROPPED = auto()
    UNCROPPED = auto()
    BORDERED = auto()
    SMALLER = auto()
    LARGER = auto()
    GREY = auto()
    COLOUR = auto()
    TONED = auto()
    STRIPPED = auto()
    """It lacks the camera's data that the other has."""
    LESSER = auto()
    """On the whole it is the worse one to keep. This ranks versions and is never shown."""

    @property
    def words(self) -> tuple[str, ...]:
        names = (str(each.name).lower() for each in self & ~Difference.LESSER)
        return tuple(names) or ("resaved",)


class Link(NamedTuple):
    """From one picture to another."""

    kind: str
    strength: float
    """Up to 1. It compares only with that of a link of the same kind."""
    theirs: Difference = Difference(0)
    """How the other picture differs from this one."""
    ours: Difference = Difference(0)

    @classmethod
    def stored(cls, values: tuple[str, float, int, int]) -> "Link":
        kind, strength, theirs, ours = values
        return cls(kind, strength, Difference(theirs), Difference(ours))

    def reversed(self) -> "Link":
        return Link(self.kind, self.strength, self.ours, self.theirs)


SAME_BYTES = Link(COPY, 1.0, Difference.IDENTICAL, Difference.IDENTICAL)

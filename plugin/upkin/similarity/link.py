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

    # From here on they are evidence, which is put in sentences and not listed.
    COARSER = auto()
    """More strongly compressed."""
    REDUNDANT = auto()
    """Pixel by pixel, it shows nothing that the other lacks."""
    DAMAGED = auto()
    DERIVED = auto()
    """Its pixels bear the trace of the other's compression."""
    ENLARGED = auto()
    """It has more pixels and no more detail."""
    FILTERED = auto()
    """Sharpened, softened or given grain, against the other."""
    RETOUCHED = auto()
    EDITED = auto()
    """Of two that differ by an edit, the one that is the easier to make from the other."""
    EDITOR = auto()
    """An editor has left its mark in this one only."""
    RESIZED = auto()
    """It has not the size that its camera noted."""
    REWRITTEN = auto()
    """Its JPEG stream is laid out as programs do it, and the other's as cameras do."""
    NO_MAKER_NOTES = auto()
    NO_PLACE = auto()
    NO_ANNOTATIONS = auto()
    """The other has a rating, keywords or a caption within the file."""
    SIDEWAYS = auto()
    OTHER_TIME = auto()
    """The capture times differ, and nothing proves that one was corrected."""
    OTHER_NOISE = auto()
    """Between two shots of a scene: nothing but their sensor noise told them apart."""

    @property
    def words(self) -> tuple[str, ...]:
        names = (str(each.name).lower() for each in self & _LISTED)
        return tuple(names) or ("resaved",)


_LISTED = (
    Difference(Difference.COARSER - 1)
    | Difference.DAMAGED
    | Difference.FILTERED
    | Difference.RETOUCHED
)


class Link(NamedTuple):
    """From one picture to another."""

    kind: str
    strength: float
    """Up to 1. It compares only with that of a link of the same kind."""
    theirs: Difference = Difference(0)
    """How the other picture differs from this one."""
    ours: Difference = Difference(0)
    scale: float = 1.0
    """How many pixels of the other lie along one of this."""
    their_extras: str = ""
    """What the other file holds beside the picture and this one lacks, such as "a video"."""
    our_extras: str = ""

    def reversed(self) -> "Link":
        kind, strength, theirs, ours, scale, their_extras, our_extras = self
        return Link(kind, strength, ours, theirs, 1 / scale, our_extras, their_extras)


SAME_BYTES = Link(COPY, 1.0, Difference.IDENTICAL, Difference.IDENTICAL)
OTHER_EXPOSURE = Link(SCENE, 0.9, Difference.OTHER_NOISE, Difference.OTHER_NOISE)

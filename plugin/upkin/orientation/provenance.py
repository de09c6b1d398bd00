"""What a file says, before anyone looks at it, about how likely it is to lie wrong."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from upkin.core.orientation import Orientation

if TYPE_CHECKING:
    from upkin.metadata.origin import Origin

_SENSORS_IN_ALL_CAMERAS = 2013
_SCANNER = re.compile(
    r"scan|perfection|silverfast|opticfilm|plustek|noritsu|frontier|reflecta|imacon|\bsane\b"
    r"|\bsp-?\d{3,4}\b|\bff-?6[48]0|fastfoto|officejet|deskjet|pixma|\bmfc-|\bdcp-",
    re.IGNORECASE,
)


class Source(StrEnum):
    LEVELLED = "levelled"
    """A camera's tilt sensor, or a person in an editor or a gallery, has had a say."""
    CAMERA = "camera"
    """From a camera that may have no tilt sensor."""
    SCANNER = "scanner"
    UNKNOWN = "unknown"
    IGNORED = "ignored"
    """For the engine that is Lyu's paper as written, which has no prior."""
    PAGE = "page"
    """Judged by its writing. This and the next two are told by the picture, not by the file."""
    DRAWING = "drawing"
    """A screenshot, a chart or a page, with too little legible writing to go by."""
    BLANK = "blank"


class Provenance(NamedTuple):
    source: Source = Source.UNKNOWN
    device: str = ""


def provenance_of(
    origin: Origin, size: tuple[int, int], embedded: Orientation, shown: Orientation
) -> Provenance:
    """`size` is the stored picture's width and height."""
    device = f"{origin.make} {origin.model}".strip()
    stands = size[1] > size[0]
    if shown != embedded:
        source = Source.LEVELLED
    elif origin.scanned or _SCANNER.search(f"{device} {origin.software}"):
        source = Source.SCANNER
    elif not device:
        source = Source.UNKNOWN
    elif embedded.swaps_sides:
        # A sensor is wider than tall: a program has turned standing pixels, and left the field.
        source = Source.UNKNOWN if stands else Source.LEVELLED
    elif stands or (origin.year or 0) >= _SENSORS_IN_ALL_CAMERAS:
        source = Source.LEVELLED
    else:
        source = Source.CAMERA
    return Provenance(source, device)

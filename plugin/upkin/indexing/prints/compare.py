"""Whether a print and another picture are one exposure. This is what a worker does."""

import math
from functools import lru_cache
from pathlib import Path

from upkin.features.scaling import Pixels
from upkin.indexing.prints.jobs import Part
from upkin.indexing.prints.reading import reduced_print, upright_corners
from upkin.photos.decode import read_photo
from upkin.prints.find import WORKING_SIDE
from upkin.prints.geometry import size_of
from upkin.prints.wear import agreement
from upkin.similarity.alignment import Picture, align_frames, align_landmarks, overlay, refine
from upkin.similarity.confirmation import MAX_BEND
from upkin.similarity.descriptor import landmarks_of

_SIDE = 256
_SAME = 0.85


def are_copies(first: Part, second: Part) -> bool:
    """More forgiving than the test of two files, since prints are worn and nothing is set aside."""
    # Always the same way round, so that the answer does not depend on which came first.
    parts = sorted((first, second), key=lambda part: part.content)
    a, b = (_picture(part) for part in parts)
    ours, theirs = (landmarks_of(part.descriptor) for part in parts)
    for guess in align_landmarks(ours, a.size, theirs, b.size), align_frames(a, b):
        if guess is not None and (aligned := refine(a, b, guess)) and aligned.bend <= MAX_BEND:
            laid = overlay(a.pixels, b.pixels, aligned.warp)
            if agreement(laid.first, laid.second, laid.inside) >= _SAME:
                return True
    return False


def _picture(part: Part) -> Picture:
    if not part.place:
        pixels = part.orientation.apply(_pixels(part.path, part.content, _SIDE))
        return Picture(pixels, math.prod(part.size))
    corners = upright_corners(part.place.corners, part.place, part.orientation)
    page = _pixels(part.path, part.content, WORKING_SIDE)
    return Picture(reduced_print(page, part.size, corners, _SIDE), math.prod(size_of(corners)))


@lru_cache(maxsize=4)
def _pixels(path: Path, _content: bytes, short_side: int) -> Pixels:
    return read_photo(path, short_side, exact=True).pixels

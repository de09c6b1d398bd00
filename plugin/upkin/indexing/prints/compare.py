"""Whether a print and another picture are one exposure. This is what a worker does."""

import math
from functools import lru_cache, partial
from pathlib import Path

from upkin.features.scaling import Pixels
from upkin.indexing.prints.jobs import Part
from upkin.indexing.prints.reading import reduced_print, upright_corners
from upkin.linking.compare import prove
from upkin.photos.decode import read_photo
from upkin.prints.find import WORKING_SIDE
from upkin.prints.geometry import size_of
from upkin.similarity.alignment import Picture
from upkin.similarity.descriptor import landmarks_of


def are_copies(first: Part, second: Part) -> bool:
    # Always the same way round, so that the answer does not depend on which came first.
    parts = sorted((first, second), key=lambda part: part.content)
    one, other = (partial(_picture, part) for part in parts)
    return prove(one, other, *(landmarks_of(part.descriptor) for part in parts)) is not None


def _picture(part: Part, short_side: int) -> Picture:
    if not part.place:
        pixels = part.orientation.apply(_pixels(part.path, part.content, short_side))
        return Picture(pixels, math.prod(part.size))
    corners = upright_corners(part.place.corners, part.place, part.orientation)
    page = _pixels(part.path, part.content, 2 * WORKING_SIDE)
    return Picture(reduced_print(page, part.size, corners, short_side), math.prod(size_of(corners)))


@lru_cache(maxsize=4)
def _pixels(path: Path, _content: bytes, short_side: int) -> Pixels:
    return read_photo(path, short_side, exact=True).pixels

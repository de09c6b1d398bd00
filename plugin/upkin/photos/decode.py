"""Decoding a photo of any format once, at reduced size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upkin.errors import IncompleteError, PhotoError
from upkin.metadata.orientation import Orientation
from upkin.photos.content import open_photo


@dataclass(frozen=True)
class Photo:
    pixels: NDArray[np.uint8]
    embedded: Orientation
    width: int
    height: int
    format: str


def read_photo(path: Path, short_side: int = 256) -> Photo:
    """The stored pixels, reduced so that their short side is at most `short_side`."""
    with open_photo(path) as file:
        try:
            image = Image.open(file)
            width, height = image.size
            embedded = Orientation.from_exif(image.getexif().get(274))
            scale = min(1, short_side / min(width, height))
            size = max(1, round(width * scale)), max(1, round(height * scale))
            image.draft(None, size)
            pixels = np.array(image.convert("RGB").resize(size, Image.Resampling.BOX))
        except Exception as error:
            kind = IncompleteError if "truncated" in str(error) else PhotoError
            raise kind(str(error)) from error
    return Photo(pixels, embedded, width, height, str(image.format))

"""How a file's picture is compressed, and a quick look at a JPEG."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from upkin.photos.content import open_photo

_LOSSLESS = ("PNG", "BMP", "TIFF", "PSD")


@dataclass(frozen=True)
class Encoding:
    lossless: bool = False
    tables: tuple[tuple[int, ...], ...] = ()
    """A JPEG's steps, row by row: for brightness first, then for colour."""
    subsampling: int = -1
    jfif: bool = False
    """Whether a JPEG starts with the header that programs write and most cameras do not."""

    @property
    def coarseness(self) -> float:
        """The largest step, in levels, to which it rounds the colour of a whole block."""
        if self.tables:
            return max(table[0] for table in self.tables) / 8
        return 0 if self.lossless else 1.5  # Other formats do not say. This is a middling one's.


def read_encoding(path: Path, file_format: str) -> Encoding:
    """Of a file that `read_photo` has found to be in this format."""
    with open_photo(path) as file:
        if file_format != "JPEG":
            return Encoding(lossless=file_format in _LOSSLESS or b"VP8L" in file.read(64))
        image = JpegImageFile(file)
        tables = tuple(tuple(table) for _, table in sorted(image.quantization.items()))
        return Encoding(False, tables, get_sampling(image), "jfif" in image.info)


def glance_at_jpeg(path: Path, short_side: int, top_pixels: int) -> tuple[NDArray[np.uint8], ...]:
    """The whole picture in grey, no smaller than `short_side`, and its top rows in YCbCr."""
    with open_photo(path) as file:
        data = file.read()
    whole = JpegImageFile(stream := BytesIO(data))
    width, height = whole.size
    # The frame header is the last to state the size. With fewer rows there, the decoder stops.
    size = height.to_bytes(2) + width.to_bytes(2)
    place = data.rindex(b"\x08" + size + bytes([whole.layers]), 0, stream.tell()) + 1
    rows = min(height, max(16, top_pixels // width // 16 * 16))
    top = JpegImageFile(BytesIO(data[:place] + rows.to_bytes(2) + data[place + 2 :]))
    whole.draft("L", (short_side, short_side))
    top.draft("YCbCr", None)
    whole.decodermaxblock = top.decodermaxblock = len(data)
    return np.asarray(whole.convert("L")), np.asarray(top.convert("YCbCr"))

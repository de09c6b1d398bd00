"""PNG, WebP, GIF and BMP: Pillow decodes the first frame whole, once the file is seen to be."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageSequence, PngImagePlugin

from upkin.core.errors import IncompleteError
from upkin.photos.colour import as_shown
from upkin.photos.formats import endings
from upkin.photos.pixels import Photo, check_size, exif_orientation, reduce_image, reduced_size

_MAX_WEBP_PIXELS = 100_000_000  # Pillow holds four copies of a WebP
_MISNAMED_XMP = b"XMP\0"  # some programs end the name with a zero for its space

PngImagePlugin.MAX_TEXT_CHUNK = 32_000_000  # real photos have more metadata than Pillow's 1 MB


def read_png(file: BinaryIO, short_side: int) -> Photo:
    position, kind = len(b"\x89PNG\r\n\x1a\n"), b""
    while kind != b"IEND":
        length, kind = struct.unpack(">I4s", endings.read_at(file, position, 8))
        if kind.endswith(b"\0"):
            raise IncompleteError(endings.ENDS_IN_ZEROS)
        position += length + 12
    endings.check_compressed_end(file, position)
    return _photo(Image.open(file, formats=["PNG"]), short_side, "PNG")


def read_webp(file: BinaryIO, short_side: int) -> Photo:
    end = 8 + int.from_bytes(endings.read_at(file, 4, 4), "little")
    position = picture_end = len(b"RIFF....WEBP")
    while position + 8 <= end:
        kind, length = struct.unpack("<4sI", endings.read_at(file, position, 8))
        if kind.endswith(b"\0") and kind != _MISNAMED_XMP:
            raise IncompleteError(endings.ENDS_IN_ZEROS)
        position += 8 + length + length % 2
        if kind != b"EXIF":  # which cameras pad with zeros
            picture_end = position
    if end > endings.size_of(file):
        raise IncompleteError(endings.ENDS_EARLY)
    width, height = _webp_size(endings.read_at(file, 0, 30))
    # A plain area at the bottom does come out as zeros: up to 6% of a blank file, 2% of a photo.
    zeros_allowed = 64 + width * height // 4000 + end // 16
    endings.check_compressed_end(file, picture_end, zeros_allowed)
    check_size(width, height, _MAX_WEBP_PIXELS)
    return _photo(Image.open(file, formats=["WEBP"]), short_side, "WebP")


def _webp_size(head: bytes) -> tuple[int, int]:
    """Pillow would reserve the memory for the picture before it tells the size."""
    if head[12:16] == b"VP8X":
        return 1 + int.from_bytes(head[24:27], "little"), 1 + int.from_bytes(head[27:30], "little")
    if head[12:16] == b"VP8L":
        height, width = divmod(int.from_bytes(head[21:25], "little") % 2**28, 2**14)
        return 1 + width, 1 + height
    width, height = struct.unpack_from("<HH", head, 26)
    return width % 2**14, height % 2**14


def read_gif(file: BinaryIO, short_side: int) -> Photo:
    end = endings.start_of_zeros(file)
    if b"\0;" not in endings.read_at(file, max(0, end - 64), min(64, end)):
        raise IncompleteError(endings.ENDS_EARLY)
    return _photo(Image.open(file, formats=["GIF"]), short_side, "GIF")


def read_bmp(file: BinaryIO, short_side: int) -> Photo:
    endings.read_at(file, 0, int.from_bytes(endings.read_at(file, 10, 4), "little"))
    image = Image.open(file, formats=["BMP"])
    check_size(*image.size)
    codec, _, start, arguments = image.tile[0]
    if codec == "raw" and isinstance(arguments, tuple):
        row_bytes = arguments[1]
        endings.check_uncompressed_end(file, start, start + row_bytes * image.height, row_bytes)
    return _photo(image, short_side, "BMP")


def frames(image: Image.Image, short_side: int) -> Iterator[NDArray[np.uint8]]:
    for frame in ImageSequence.Iterator(image):
        check_size(*frame.size)
        pixels = reduce_image(frame, reduced_size(*frame.size, short_side))
        yield as_shown(pixels, frame.info.get("icc_profile"))


def _photo(image: Image.Image, short_side: int, name: str) -> Photo:
    width, height = image.size
    check_size(width, height)
    pixels = reduce_image(image, reduced_size(width, height, short_side))
    return Photo(
        pixels, exif_orientation(image), width, height, name, image.info.get("icc_profile")
    )

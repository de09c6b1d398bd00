"""JPEG, which libjpeg decodes directly at a half, a quarter or an eighth of its size."""

import re
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from upkin.core.errors import IncompleteError, PhotoError
from upkin.photos.formats import jpeg_stream
from upkin.photos.formats.endings import ENDS_EARLY, ENDS_IN_ZEROS
from upkin.photos.pixels import (
    MAX_PIXELS,
    MAX_PIXELS_HELD,
    Photo,
    check_size,
    exif_orientation,
    reduce_image,
    reduced_size,
)

_END = b"\xff\xd9"
_ARITHMETIC = re.compile(rb"\xff\xc9\x00[\x0b\x11\x14]\x08")
_GREY = 128


def read(file: BinaryIO, short_side: int) -> Photo:
    """The first picture in the file. Further ones, a video or padding may follow it."""
    data = file.read()
    stream = BytesIO(data)
    # Looking for the end first keeps Pillow from crawling through zeros for a header.
    last_end = data.rfind(_END)
    if last_end < 0:
        raise _incomplete(data)
    try:
        image = JpegImageFile(stream)
    except (OSError, SyntaxError):
        if stream.tell() == len(data):
            raise _incomplete(data) from None
        raise
    scan = stream.tell()
    width, height = image.size
    check_size(width, height, MAX_PIXELS_HELD if "progressive" in image.info else MAX_PIXELS)
    if last_end < scan:  # that was the end of the thumbnail
        raise _incomplete(data)
    size = reduced_size(width, height, short_side)
    _decode(image, size, len(data))
    if _ends_grey(image) and _runs_out(data, scan, image, size):
        if damage := jpeg_stream.find_damage(data, jpeg_stream.parse(data)):
            raise PhotoError(f"the file is damaged: {damage}")
        raise IncompleteError(
            "the JPEG data ends early, which leaves the bottom of the picture grey"
        )
    profile = image.info.get("icc_profile")
    return Photo(reduce_image(image, size), exif_orientation(image), width, height, "JPEG", profile)


def _decode(image: JpegImageFile, size: tuple[int, int], length: int) -> None:
    image.draft(None, size)
    image.decodermaxblock = length  # libjpeg cannot pause in arithmetic-coded data
    image.load()


def _incomplete(data: bytes) -> IncompleteError:
    return IncompleteError(ENDS_IN_ZEROS if data.endswith(bytes(16)) else ENDS_EARLY)


def _ends_grey(image: JpegImageFile) -> bool:
    corner = image.getpixel((image.width - 1, image.height - 1))
    return bool(np.all(np.abs(np.array(corner) - _GREY) <= 1))


def _runs_out(data: bytes, scan: int, image: JpegImageFile, size: tuple[int, int]) -> bool:
    """Whether libjpeg met the end marker too soon, as in a recovered file, and made up the rest.

    It does not say so. But bytes put before the marker change only a picture that wanted more.
    """
    if _ARITHMETIC.search(data, 0, scan):
        return False  # this coding leaves out the zeros at its end
    end = data.index(_END, scan)
    longer = data[:end] + b"\x55\xaa" * 2048 + _END
    again = JpegImageFile(BytesIO(longer))
    _decode(again, size, len(longer))
    return again.tobytes() != image.tobytes()

"""Camera RAW through LibRaw: the embedded preview where it will do, else a quick development."""

import contextlib
import struct
from io import BytesIO
from typing import BinaryIO

import numpy as np
import rawpy
from numpy.typing import NDArray
from PIL import Image

from upkin.core.errors import IncompleteError, PhotoError
from upkin.core.orientation import Orientation
from upkin.photos.formats import boxes, directories, endings, jpeg
from upkin.photos.formats.quiet import without_stderr
from upkin.photos.pixels import Photo, check_size, reduce_image, reduced_size

# LibRaw's flip: bit 0 flips left and right, bit 1 top and bottom, then bit 2 transposes.
_ORIENTATIONS = (
    Orientation.NORMAL,
    Orientation.MIRROR,
    Orientation.MIRROR_180,
    Orientation.TURN_180,
    Orientation.MIRROR_270,
    Orientation.TURN_270,
    Orientation.TURN_90,
    Orientation.MIRROR_90,
)
_PANASONIC = b"IIU\0"
# As for Nikon's High Efficiency files, and DNGs that are compressed with JPEG XL.
_CANNOT_DEVELOP = (rawpy.LibRawFileUnsupportedError, rawpy.LibRawNotImplementedError)
# rawpy has no word but NotImplementedError for the H.265 preview of a CR3.
_NO_PREVIEW = (rawpy.LibRawNonFatalError, NotImplementedError, PhotoError, OSError, SyntaxError)


class UnknownRawError(PhotoError):
    """LibRaw does not recognise the file."""


def read(file: BinaryIO, short_side: int) -> Photo:
    listed_end = _check_end(file)
    file.seek(0)
    try:
        with without_stderr(), rawpy.imread(file) as raw:
            width, height = raw.sizes.width, raw.sizes.height
            check_size(width, height)
            if endings.read_at(file, 0, 4) == _PANASONIC and _reads_past_end(file, raw):
                raise IncompleteError(endings.ENDS_EARLY)
            embedded = _ORIENTATIONS[raw.sizes.flip % 8]
            preview = _preview(raw, short_side)
            pixels = _as_sensor_lies(preview, raw, embedded, min(short_side, width, height))
            try:
                if pixels is None:
                    pixels = _developed(raw, short_side)
                elif not listed_end:
                    raw.unpack()  # the only way to learn that the sensor data is all there
            except _CANNOT_DEVELOP:
                if preview is None:
                    raise
                pixels = _as_sensor_lies(preview, raw, embedded, 1) if pixels is None else pixels
                pixels = preview if pixels is None else pixels  # cameras do not turn theirs
    except rawpy.LibRawFileUnsupportedError as error:
        raise UnknownRawError("not a RAW format or camera that LibRaw knows") from error
    except rawpy.LibRawIOError as error:
        raise IncompleteError(endings.ENDS_EARLY) from error
    return Photo(pixels, embedded, width, height, "RAW")


def _check_end(file: BinaryIO) -> bool:
    """Raise unless the file is whole. Return whether its header says where the data ends."""
    head, size = endings.read_at(file, 0, 108), endings.size_of(file)
    zeros_allowed = max(4096, size // 32)  # cameras pad their files, and mask rows of the sensor
    if head[4:8] == b"ftyp":
        boxes.check_media_end(file, zeros_allowed)
        return True
    end = 0
    if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"IIRO", b"IIRS", b"MMOR")):
        end = directories.end_of_pictures(directories.read_directories(file))
    elif head.startswith(b"FUJIFILM"):
        end = sum(struct.unpack_from(">II", head, 100))
    # An end in the first half is that of a preview, and the sensor data is listed elsewhere.
    listed = end > size // 2
    endings.check_compressed_end(file, end if listed else size, zeros_allowed)
    return listed


def _reads_past_end(file: BinaryIO, raw: rawpy.RawPy) -> bool:
    """LibRaw's Panasonic decoder does not notice the end. More bytes change only a short file."""
    sensor = raw.raw_image_visible
    file.seek(0)
    with rawpy.imread(BytesIO(file.read() + b"\x55\xaa" * 2**15)) as longer:
        try:
            return not np.array_equal(longer.raw_image_visible, sensor)
        except rawpy.LibRawDataError:
            return True


def _preview(raw: rawpy.RawPy, short_side: int) -> NDArray[np.uint8] | None:
    with contextlib.suppress(*_NO_PREVIEW):
        data = raw.extract_thumb().data
        if isinstance(data, bytes):
            return jpeg.read(BytesIO(data), short_side).pixels
        return _reduced(data, short_side)
    return None


def _as_sensor_lies(
    preview: NDArray[np.uint8] | None, raw: rawpy.RawPy, embedded: Orientation, short_side: int
) -> NDArray[np.uint8] | None:
    """The preview as the sensor lies, unless it is too small or may lie either way."""
    if preview is None or min(preview.shape[:2]) < short_side:
        return None
    # Some cameras and converters turn the preview. Only a quarter turn shows in its shape.
    rows, columns = preview.shape[:2]
    agreement = np.log(columns / rows) * np.sign(raw.sizes.width - raw.sizes.height)
    if embedded is Orientation.NORMAL:
        return preview if agreement >= 0 else None
    if embedded.swaps_sides and abs(agreement) > 0.1:
        return preview if agreement > 0 else embedded.inverse().apply(preview)
    return None


def _developed(raw: rawpy.RawPy, short_side: int) -> NDArray[np.uint8]:
    half = min(raw.sizes.width, raw.sizes.height) >= 2 * short_side
    return _reduced(raw.postprocess(half_size=half, use_camera_wb=True, user_flip=0), short_side)


def _reduced(pixels: NDArray[np.uint8], short_side: int) -> NDArray[np.uint8]:
    image = Image.fromarray(pixels.squeeze())
    return reduce_image(image, reduced_size(*image.size, short_side))

"""Decoding a photo once, at reduced size, by what the file holds and not by what it is called."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from upkin.core.errors import IncompleteError, PhotoError, UnreachableError
from upkin.photos.colour import as_shown
from upkin.photos.content import open_photo
from upkin.photos.formats import directories, endings, raster
from upkin.photos.names import is_raw
from upkin.photos.pixels import Photo

__all__ = ["Photo", "opened", "read_frames", "read_photo"]

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "WebP": rb"RIFF.{4}WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "RAW": rb"II\*\0.{4}CR|IIR[OS]|MMOR|IIU\0|II.{4}HEAPCCDR|FUJIFILM|\0MRM|.{4}ftypcrx ",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": rb".{4}ftyp(.{4})*?avi[fs]",
    "HEIC": rb".{4}ftyp(.{4})*?(hei[cxms]|hev[cx]|m[is]f1)",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "PSD": rb"8BPS\0[\x01\x02]",
}
_READERS = {
    "JPEG": ("jpeg", "read"),
    "PNG": ("raster", "read_png"),
    "WebP": ("raster", "read_webp"),
    "GIF": ("raster", "read_gif"),
    "BMP": ("raster", "read_bmp"),
    "AVIF": ("heif", "read_avif"),
    "JPEG XL": ("jpeg_xl", "read"),
    "JPEG 2000": ("jpeg_2000", "read"),
    "PSD": ("photoshop", "read"),
}
_HEAD_BYTES = 48
_SHORTEST_PHOTO = 26
_SHORTEST_RAW = 50_000


def read_photo(path: Path, short_side: int = 256, *, exact: bool = False) -> Photo:
    """The stored pixels in sRGB, averaged down until their short side is at most `short_side`.

    Unless `exact`, a HEIC's own thumbnail may stand in for its picture: it is good enough to tell
    what is shown, but not to compare. Raises IncompleteError for a file that is not all there,
    UnreachableError when the system is at fault, and PhotoError for anything else.
    """
    with opened(path) as (file, name):
        photo = _read(file, name, short_side, is_raw(path.name), exact)
        shown = as_shown(photo.pixels, photo.profile)
    return (
        photo if shown is photo.pixels else replace(photo, pixels=shown, unconverted=photo.pixels)
    )


def read_frames(path: Path, short_side: int = 256) -> Iterator[NDArray[np.uint8]]:
    """The pixels of every frame or page in turn, each as `read_photo` gives those of the first."""
    first = read_photo(path, short_side, exact=True)
    yield first.pixels
    with opened(path) as (file, _):
        if first.format == "TIFF":
            frames = _reader("tiff").frames(file, short_side)
        elif first.format == "JPEG XL" and _reader("jpeg_xl").read_header(file).animated:
            unconverted = _reader("jpeg_xl").frames(file, short_side)
            frames = (as_shown(pixels, first.profile) for pixels in unconverted)
        elif first.format == "HEIC":
            frames = _reader("heif").heic_frames(file, short_side)
        elif first.format in ("PNG", "WebP", "GIF", "AVIF"):
            image = Image.open(file, formats=[first.format])
            frames = raster.frames(image, short_side) if getattr(image, "is_animated", 0) else ()
        else:
            return
        yield from islice(frames, 1, None)


@contextmanager
def opened(path: Path) -> Iterator[tuple[BinaryIO, str]]:
    """The file and the name of its format. Whatever the block raises becomes a PhotoError."""
    with open_photo(path) as file:
        name = _format_of(file, is_raw(path.name))
        file.seek(0)
        try:
            yield file, name
        except PhotoError:
            raise
        except MemoryError as error:
            raise UnreachableError("there is not enough free memory to decode it") from error
        except Exception as error:  # between them, the decoders raise every kind
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise
            raise _explained(error, file, name) from error


def _format_of(file: BinaryIO, named_raw: bool) -> str:
    head = file.read(_HEAD_BYTES)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return name
    if endings.start_of_zeros(file) < _SHORTEST_PHOTO and not _is_text(head):
        whole = len(head) == _HEAD_BYTES
        raise IncompleteError(endings.ENDS_IN_ZEROS if whole else endings.ENDS_EARLY)
    # Some cameras write no header, and LibRaw knows their files by size.
    if named_raw and endings.size_of(file) > _SHORTEST_RAW:
        return "RAW"
    raise PhotoError("not a photo in any format that Upkin reads")


def _is_text(head: bytes) -> bool:
    return len(head) > len("RIFF") and re.fullmatch(rb"[\t-\r -~]+", head) is not None


def _reader(module: str) -> ModuleType:
    """The larger libraries load only when a file needs them."""
    return import_module(f"upkin.photos.formats.{module}")


def _read(file: BinaryIO, name: str, short_side: int, named_raw: bool, exact: bool) -> Photo:
    if name in ("RAW", "TIFF"):
        return _read_raw_or_tiff(file, name, short_side, named_raw)
    if name == "HEIC":
        return _reader("heif").read_heic(file, short_side, exact)
    module, function = _READERS[name]
    return getattr(_reader(module), function)(file, short_side)


def _read_raw_or_tiff(file: BinaryIO, name: str, short_side: int, named_raw: bool) -> Photo:
    """Most RAW files are TIFFs whose first page is a thumbnail, and some do not say so."""
    surely_raw = name == "RAW" or directories.holds_sensor_data(directories.read_directories(file))
    if surely_raw or named_raw:
        raw = _reader("raw")
        try:
            return raw.read(file, short_side)
        except raw.UnknownRawError:
            if surely_raw:
                raise
    return _reader("tiff").read(file, short_side)


def _explained(error: Exception, file: BinaryIO, name: str) -> PhotoError:
    if endings.size_of(file) - endings.start_of_zeros(file) > 64:
        return IncompleteError(endings.ENDS_IN_ZEROS)
    cause = " ".join(str(error).split())
    if isinstance(error, LookupError | UnidentifiedImageError) or not cause:
        cause = "its header makes no sense"
    return PhotoError(f"a damaged or unsupported {name} file: {cause}")

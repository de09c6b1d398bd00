"""Decoding a photo once, at reduced size, by what the file holds and not by what it is called."""

import errno
import re
from pathlib import Path
from typing import BinaryIO

from upkin.core.errors import IncompleteError, PhotoError, UnreachableError
from upkin.photos.content import open_photo
from upkin.photos.formats import directories, endings, jpeg, raster
from upkin.photos.names import is_raw
from upkin.photos.pixels import Photo

__all__ = ["Photo", "read_photo"]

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
}
_HEAD_BYTES = 48
_SHORTEST_PHOTO = 26
_SHORTEST_RAW = 50_000


def read_photo(path: Path, short_side: int = 256) -> Photo:
    """The stored pixels, averaged down until their short side is at most `short_side`.

    Raises IncompleteError for a file that is not all there, UnreachableError when the system is
    at fault, and PhotoError for anything else.
    """
    with open_photo(path) as file:
        name = _format_of(file, is_raw(path.name))
        try:
            return _read(file, name, short_side, is_raw(path.name))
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


def _read(file: BinaryIO, name: str, short_side: int, named_raw: bool) -> Photo:
    """The larger libraries load only when a file needs them."""
    file.seek(0)
    if name in ("HEIC", "AVIF"):
        from upkin.photos.formats import heif

        return (heif.read_heic if name == "HEIC" else heif.read_avif)(file, short_side)
    if name in ("RAW", "TIFF"):
        return _read_raw_or_tiff(file, name, short_side, named_raw)
    readers = {
        "JPEG": jpeg.read,
        "PNG": raster.read_png,
        "WebP": raster.read_webp,
        "GIF": raster.read_gif,
        "BMP": raster.read_bmp,
    }
    return readers[name](file, short_side)


def _read_raw_or_tiff(file: BinaryIO, name: str, short_side: int, named_raw: bool) -> Photo:
    """Most RAW files are TIFFs whose first page is a thumbnail, and some do not say so."""
    surely_raw = name == "RAW" or directories.holds_sensor_data(directories.read_directories(file))
    if surely_raw or named_raw:
        from upkin.photos.formats import raw

        try:
            return raw.read(file, short_side)
        except raw.UnknownRawError:
            if surely_raw:
                raise
    from upkin.photos.formats import tiff

    return tiff.read(file, short_side)


def _explained(error: Exception, file: BinaryIO, name: str) -> PhotoError:
    if "truncated" in str(error).lower():
        return IncompleteError(endings.ENDS_EARLY)
    if endings.size_of(file) - endings.start_of_zeros(file) > 64:
        return IncompleteError(endings.ENDS_IN_ZEROS)
    cause = re.sub(r" *<_io\..*>", "", " ".join(str(error).split()))
    if isinstance(error, LookupError) or not cause:
        cause = "its header makes no sense"
    return PhotoError(f"a damaged or unsupported {name} file: {cause}")

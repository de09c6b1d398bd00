"""JPEG XL through libjxl. imagecodecs gives pixels alone, so the header is read here.

The header's layout is that of ISO/IEC 18181-1: fields of a few bits, least significant first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upkin.core.errors import IncompleteError
from upkin.core.orientation import Orientation
from upkin.photos import colour
from upkin.photos.formats import boxes, endings, jpeg
from upkin.photos.formats.quiet import without_stderr
from upkin.photos.pixels import Photo, averaged, check_size, reduce_image, reduced_size

NAME = "JPEG XL"

_MAX_PIXELS = 100_000_000  # libjxl works in floating point
_HEADER_BYTES = 4096
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_ALPHA, _SPOT_COLOUR, _FILTER_ARRAY = 0, 2, 5
_RGB, _XYB, _CUSTOM = 0, 2, 2


@dataclass(frozen=True)
class Header:
    width: int
    height: int
    orientation: Orientation = Orientation.NORMAL
    animated: bool = False
    bits: int = 8
    channels: tuple[int, ...] = ()
    """The kind of each channel beyond the colours."""
    profile: bytes | None = None
    """Of the pixels that libjxl gives."""

    @property
    def has_alpha(self) -> bool:
        return _ALPHA in self.channels


def read(file: BinaryIO, short_side: int) -> Photo:
    header = read_header(file)
    if any(kind == b"jbrd" for kind, _, _ in boxes.top_boxes(file)):
        # A repacked JPEG. Unpacked, it decodes at reduced size and has its colour profile.
        original = _decoded(file, imagecodecs.jpegxl_decode_jpeg)
        photo = jpeg.read(BytesIO(original), short_side)
        return replace(photo, embedded=header.orientation, format=NAME)
    pixels = next(frames(file, short_side))
    return Photo(pixels, header.orientation, header.width, header.height, NAME, header.profile)


def frames(file: BinaryIO, short_side: int) -> Iterator[NDArray[np.uint8]]:
    header = read_header(file)
    samples = _decoded(file, imagecodecs.jpegxl_decode, keeporientation=True)
    several = header.animated and samples.shape[:2] != (header.height, header.width)
    return (_reduced(frame, header, short_side) for frame in (samples if several else [samples]))


def _decoded(file: BinaryIO, decode: Callable[..., Any], **options: bool) -> Any:
    file.seek(0)
    try:
        with without_stderr():
            return decode(file.read(), numthreads=1, **options)
    except RuntimeError as error:
        # A bare codestream does not state its length, and libjxl's errors have no code.
        raise IncompleteError(endings.ENDS_EARLY_OR_DAMAGED) from error


def _reduced(samples: NDArray[Any], header: Header, short_side: int) -> NDArray[np.uint8]:
    if samples.shape[:2] != (header.height, header.width):  # with further channels, in planes
        samples = np.moveaxis(samples, 0, -1)[..., : -len(header.channels)]
    size = reduced_size(header.width, header.height, short_side)
    if samples.dtype.kind == "f":
        values = np.nan_to_num(averaged(samples.astype(np.float32), size))
    else:
        values = averaged(samples, size) / (2**header.bits - 1)
    small = (np.clip(values, 0, 1) * 255 + 0.5).astype(np.uint8)
    return reduce_image(Image.fromarray(small), size)


def read_header(file: BinaryIO) -> Header:
    """Raises for a file that is not all there, as far as that shows without decoding."""
    bits = _Bits(_start_of_codestream(file)[2:])
    header = Header(*_size(bits))
    check_size(header.width, header.height, _MAX_PIXELS)
    if bits.take(1):
        return header
    if bits.take(1):
        header = replace(header, orientation=Orientation(1 + bits.take(3)))
        if bits.take(1):
            _size(bits)
        if bits.take(1):
            _skip_preview(bits)
        if bits.take(1):
            header = replace(header, animated=True)
            for widths in (0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32):
                bits.choice(widths)
            bits.take(1)
    depth = _depth(bits)
    bits.take(1)
    channels = tuple(_channel(bits) for _ in range(bits.choice((0, 0, 4, 12), (0, 1, 2, 1))))
    return replace(header, bits=depth, channels=channels, profile=_profile(bits))


def _start_of_codestream(file: BinaryIO) -> bytes:
    start, end = 0, endings.size_of(file)
    if endings.read_at(file, 0, 2) != b"\xff\x0a":
        parts = [box for box in boxes.top_boxes(file) if box[0] in (b"jxlc", b"jxlp")]
        if not parts:
            raise IncompleteError(endings.ENDS_EARLY)
        kind, start, _ = parts[0]
        start, end = start + 4 * (kind == b"jxlp"), parts[-1][2]
    endings.check_compressed_end(file, end)
    return endings.read_at(file, start, min(_HEADER_BYTES, end - start))


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value, self._left = int.from_bytes(data, "little"), 8 * len(data)

    def take(self, width: int) -> int:
        self._left -= width
        if self._left < 0:
            raise IncompleteError(endings.ENDS_EARLY)
        self._value, taken = self._value >> width, self._value & (1 << width) - 1
        return taken

    def choice(self, widths: tuple[int, ...], offsets: tuple[int, ...] = (0, 0, 0, 0)) -> int:
        """A number whose first two bits say which of four widths and offsets it has."""
        which = self.take(2)
        return offsets[which] + self.take(widths[which])

    def enum(self) -> int:
        return self.choice((0, 0, 4, 6), (0, 1, 2, 18))


def _size(bits: _Bits) -> tuple[int, int]:
    small = bits.take(1)

    def side() -> int:
        return 8 * (1 + bits.take(5)) if small else 1 + bits.choice((9, 13, 18, 30))

    height, ratio = side(), bits.take(3)
    return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height


def _skip_preview(bits: _Bits) -> None:
    widths = (0, 0, 5, 9) if bits.take(1) else (6, 8, 10, 12)
    bits.choice(widths)
    if not bits.take(3):
        bits.choice(widths)


def _depth(bits: _Bits) -> int:
    floating = bits.take(1)
    depth = bits.choice((0, 0, 0, 6), (32, 16, 24, 1) if floating else (8, 10, 12, 1))
    bits.take(4 * floating)
    return depth


def _channel(bits: _Bits) -> int:
    if bits.take(1):
        return _ALPHA
    kind = bits.enum()
    _depth(bits)
    bits.choice((0, 0, 0, 3))
    bits.take(8 * bits.choice((0, 4, 5, 10), (0, 0, 16, 48)))  # its name
    bits.take({_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0))
    if kind == _FILTER_ARRAY:
        bits.choice((0, 2, 4, 8))
    return kind


def _profile(bits: _Bits) -> bytes | None:
    lossy, srgb = bits.take(1), colour.PRIMARIES[1]
    if bits.take(1):
        return None
    has_icc, space = bits.take(1), bits.enum()
    if has_icc or space == _XYB:
        # libjxl keeps the ICC profile from us. For lossy files it then gives linear sRGB.
        return colour.described_profile(srgb, 1.0) if lossy else None
    white = _chromaticities(bits, 2) if bits.enum() == _CUSTOM else colour.D65
    code = bits.enum() if space == _RGB else 1
    primaries = _chromaticities(bits, 6) if code == _CUSTOM else colour.PRIMARIES.get(code, srgb)
    gamma = 1e7 / bits.take(24) if bits.take(1) else colour.GAMMAS.get(bits.enum())
    return colour.described_profile(primaries, gamma, white)


def _chromaticities(bits: _Bits, number: int) -> colour.Chromaticities:
    packed = (bits.choice((19, 19, 20, 21), (0, 2**19, 2**20, 2**21)) for _ in range(number))
    return tuple((value >> 1 ^ -(value & 1)) / 1e6 for value in packed)

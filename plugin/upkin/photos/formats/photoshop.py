"""PSD and PSB: the merged picture that follows the layers. Pillow reads only 8-bit PSD."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upkin.core.errors import IncompleteError, PhotoError
from upkin.photos import colour
from upkin.photos.formats import endings
from upkin.photos.pixels import (
    MAX_PIXELS,
    Photo,
    averaged,
    check_size,
    exif_orientation,
    reduced_size,
)

_MODES = {1: "L", 2: "P", 3: "RGB", 4: "CMYK", 8: "L", 9: "LAB"}
_SAMPLES = {8: ">u1", 16: ">u2", 32: ">f4"}
_PROFILE, _VERSION, _EXIF = 1039, 1057, 1058
_PLAIN, _PACKBITS = 0, 1
_BAND_BYTES = 4_000_000


@dataclass(frozen=True)
class Header:
    width: int
    height: int
    bits: int
    mode: str
    has_layers: bool
    """Or masks and selections: anything that the merged picture does not hold."""
    palette: bytes
    resources: dict[int, bytes]
    compression: int
    rows: NDArray[np.int64]
    """Where each row of the merged picture begins, channel after channel, and the last ends."""


def read(file: BinaryIO, short_side: int) -> Photo:
    header = read_header(file)
    if header.resources.get(_VERSION, b"")[4:5] == b"\0":
        raise PhotoError("it has layers only; save it with Maximize Compatibility to include it")
    size = reduced_size(header.width, header.height, short_side)
    mode, profile = header.mode, header.resources.get(_PROFILE)
    planes = [_plane(file, header, channel, size) for channel in range(len(mode))]
    if mode == "P":
        image = Image.fromarray(planes[0])
    else:
        bands = [Image.fromarray(255 - plane if mode == "CMYK" else plane) for plane in planes]
        image = colour.in_srgb(Image.merge(mode, bands), profile if mode == "CMYK" else None)
    image.info["exif"] = header.resources.get(_EXIF)
    pixels = np.asarray(image)
    return Photo(pixels, exif_orientation(image), header.width, header.height, "PSD", profile)


def read_header(file: BinaryIO) -> Header:
    """Raises for a file that is not all there."""
    head = endings.read_at(file, 0, 26)
    version, channels, height, width, bits, mode = struct.unpack(">4xH6xHIIHH", head)
    check_size(width, height, MAX_PIXELS)
    if mode not in _MODES or bits not in _SAMPLES or not len(_MODES[mode]) <= channels <= 56:
        raise PhotoError("a PSD in a colour mode that Upkin does not read")
    wide = 2 if version == 2 else 1  # a PSB has longer lengths
    palette = _section(file, len(head), 4)
    resources = _section(file, position := len(head) + 4 + len(palette), 4)
    position += 4 + len(resources)
    layers = int.from_bytes(endings.read_at(file, position, 4 * wide))
    position += 4 * wide
    has_layers = _has_layers(endings.read_at(file, position, min(layers, 256)), wide)
    compression = int.from_bytes(endings.read_at(file, position + layers, 2))
    position += layers + 2
    if endings.start_of_zeros(file) <= position:
        raise IncompleteError(endings.ENDS_IN_ZEROS)
    if compression == _PACKBITS:
        table = endings.read_at(file, position, channels * height * 2 * wide)
        rows = np.cumsum([position + len(table), *np.frombuffer(table, f">u{2 * wide}").tolist()])
        endings.check_compressed_end(file, int(rows[-1]))
    elif compression == _PLAIN:
        rows = position + np.arange(channels * height + 1) * (width * bits // 8)
        endings.check_uncompressed_end(file, position, int(rows[-1]), width * bits // 8)
    else:
        raise PhotoError(
            "a PSD whose merged picture is compressed in a way that Upkin does not read"
        )
    has_layers |= channels > len(_MODES[mode])
    described = dict(_resources(resources))
    return Header(
        width, height, bits, _MODES[mode], has_layers, palette, described, compression, rows
    )


def _section(file: BinaryIO, position: int, length_bytes: int) -> bytes:
    length = int.from_bytes(endings.read_at(file, position, length_bytes))
    return endings.read_at(file, position + length_bytes, length)


def _has_layers(start: bytes, wide: int) -> bool:
    """Deep files keep their layers in a block of their own. One layer is the picture itself."""
    if not any(start[: 4 * wide]):
        return b"Lr16" in start or b"Lr32" in start
    return abs(int.from_bytes(start[4 * wide :][:2], signed=True)) > 1


def _resources(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position + 12 <= len(data):
        kind, name_length = struct.unpack_from(">4xHB", data, position)
        position += 6 + (name_length + 2) // 2 * 2
        length = int.from_bytes(data[position : position + 4])
        yield kind, data[position + 4 : position + 4 + length]
        position += 4 + length + length % 2


def _plane(file: BinaryIO, header: Header, channel: int, size: tuple[int, int]) -> NDArray[Any]:
    """One channel at `size`, read a band at a time. A palette's comes as RGB."""
    starts = header.rows[channel * header.height :][: header.height + 1].tolist()
    step, bands = max(1, _BAND_BYTES * 8 // header.bits // header.width), []
    for top in range(0, header.height, step):
        rows = min(step, header.height - top)
        data = endings.read_at(file, starts[top], starts[top + rows] - starts[top])
        if header.compression == _PACKBITS:
            length = rows * header.width * header.bits // 8
            data = bytes(imagecodecs.packbits_decode(data, out=length))
        band = np.frombuffer(data, _SAMPLES[header.bits]).reshape(rows, header.width)
        if header.mode == "P":
            band = np.frombuffer(header.palette, np.uint8, 768).reshape(3, 256).T[band]
        bands.append(averaged(band.astype(band.dtype.newbyteorder("=")), (size[0], rows)))
    white = 1 if header.bits == 32 else 2**header.bits - 1
    values = np.nan_to_num(averaged(np.vstack(bands), size) / white)
    return np.asarray(np.clip(values, 0, 1) * 255 + 0.5).astype(np.uint8)

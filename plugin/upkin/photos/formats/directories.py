"""The directories of a TIFF file, which most RAW formats are too: is all that they list there?

tifffile and LibRaw pass over what is missing, and read on with defaults or with the preview.
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from upkin.core.errors import IncompleteError
from upkin.photos.formats import endings

Directory = dict[int, tuple[int, ...]]

PHOTOMETRIC, SUB_DIRECTORIES, DNG_VERSION = 262, 330, 50706
_OFFSETS_AND_LENGTHS = ((273, 279), (324, 325), (513, 514))  # strips, tiles, a JPEG stream
_WANTED = {PHOTOMETRIC, SUB_DIRECTORIES, DNG_VERSION}.union(*_OFFSETS_AND_LENGTHS)
# Private tags are too often broken in whole files. These are TIFF's own, IPTC, Photoshop and ICC.
_CHECKED = {*range(701), 33723, 34377, 34675, 37724}
_SENSOR_DATA = ((32803,), (34892,))  # colour filter array, linear raw
_INTEGERS = {1: "B", 3: "H", 4: "I", 13: "I", 16: "Q", 18: "Q"}
_OTHER_SIZES = {5: 8, 10: 8, 11: 4, 12: 8}
_MAX_DIRECTORIES = 1000


def read_directories(file: BinaryIO) -> list[Directory]:
    """The tags that locate pictures, of every page and sub-picture."""
    head = endings.read_at(file, 0, 16)
    order = "<" if head.startswith(b"II") else ">"
    word = "Q" if b"+" in head[2:4] else "I"
    waiting = [struct.unpack_from(order + word, head, struct.calcsize(order + word))[0]]
    found: dict[int, Directory] = {}
    while waiting and len(found) < _MAX_DIRECTORIES:
        position = waiting.pop()
        if position and position not in found:
            found[position], following = _read_directory(file, position, order, word)
            waiting += [following, *found[position].get(SUB_DIRECTORIES, ())]
    if not found:  # libtiff fills the first pointer in last
        raise IncompleteError(endings.ENDS_EARLY)
    return list(found.values())


def holds_sensor_data(directories: list[Directory]) -> bool:
    return any(DNG_VERSION in each or each.get(PHOTOMETRIC) in _SENSOR_DATA for each in directories)


def end_of_pictures(directories: list[Directory]) -> int:
    return max((start + length for start, length in pieces(directories)), default=0)


def pieces(directories: list[Directory]) -> Iterator[tuple[int, int]]:
    """Start and length of each strip or tile."""
    for directory in directories:
        for offsets, lengths in _OFFSETS_AND_LENGTHS:
            listed = zip(directory.get(offsets, ()), directory.get(lengths, ()), strict=False)
            yield from ((start, length) for start, length in listed if 0 < length < 2**32 - 1)


def _read_directory(file: BinaryIO, position: int, order: str, word: str) -> tuple[Directory, int]:
    pointer = struct.Struct(order + word)
    counter = struct.Struct(order + ("Q" if word == "Q" else "H"))
    entry = struct.Struct(f"{order}HH{word}{pointer.size}s")
    (count,) = counter.unpack(endings.read_at(file, position, counter.size))
    first_kind = entry.unpack(endings.read_at(file, position + counter.size, entry.size))[1]
    if first_kind > max(_INTEGERS):  # no directory: Sony's A100 points at its sensor data
        return {}, 0
    table = endings.read_at(file, position + counter.size, count * entry.size + pointer.size)
    zeros = endings.start_of_zeros(file)
    if zeros <= position + counter.size + max(count - 1, 0) * entry.size:
        raise IncompleteError(endings.ENDS_IN_ZEROS)
    directory = {}
    for tag, kind, number, value in entry.iter_unpack(table[: -pointer.size]):
        code = _INTEGERS.get(kind)
        size = number * (struct.calcsize(order + code) if code else _OTHER_SIZES.get(kind, 1))
        if size > pointer.size and tag in _CHECKED:
            (start,) = pointer.unpack(value)
            if start + size > endings.size_of(file):
                raise IncompleteError(endings.ENDS_EARLY)
            value = endings.read_at(file, start, size) if tag in _WANTED else b""
            if tag in _WANTED and zeros <= start + size - size // number:
                raise IncompleteError(endings.ENDS_IN_ZEROS)
        if code and tag in _WANTED and size <= len(value):
            directory[tag] = struct.unpack_from(f"{order}{number}{code}", value)
    return directory, pointer.unpack(table[-pointer.size :])[0]

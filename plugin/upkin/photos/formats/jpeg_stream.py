"""A JPEG's scans: where its first picture ends, and whether its coded data is sound.

libjpeg decodes past a lost sector without failing, to a picture that is shifted or tinted below it.
"""

import re
from dataclasses import dataclass, field
from io import BytesIO

from PIL.JpegImagePlugin import JpegImageFile

from upkin.photos.formats import endings

_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_ANY_MARKER = re.compile(rb"\xff[^\x00]")
_NOT_ZERO = re.compile(rb"[^\x00]")
_END, _SCAN, _HUFFMAN, _BASELINE = 0xD9, 0xDA, 0xC4, (0xC0, 0xC1)
_BETWEEN_SCANS = {_HUFFMAN, 0xCC, _SCAN, 0xDB, 0xDC, 0xDD, 0xFE, *range(0xE0, 0xF0)}
_LOST = 256
"""Bytes in a row. A sector has 512, and coded detail has hardly more than 3 alike."""
_MOST_TRIALS = 4
_NOISE = b"\x55\xaa"


@dataclass
class Stream:
    end: int
    """Of the first picture."""
    scans: list[tuple[int, int]] = field(default_factory=list)
    sound_markers: bool = True
    zeros_can_be_plain: bool = True
    """Whether its code tables spell an area without detail in zeros."""


def parse(data: bytes) -> Stream:
    stream, position, baseline = Stream(len(data)), 2, False
    while found := _MARKER.search(data, position):
        marker, start = found[0][1], found.end()
        if marker == _END:
            stream.end = start
            break
        if stream.scans and marker not in _BETWEEN_SCANS:
            stream.sound_markers = False
        position = start + int.from_bytes(data[start : start + 2])
        baseline |= marker in _BASELINE
        if marker == _HUFFMAN and any(_first_symbols(data[start + 2 : position])):
            stream.zeros_can_be_plain = False
        if marker == _SCAN:
            following = _MARKER.search(data, position)
            stream.scans.append((position, following.start() if following else len(data)))
    stream.zeros_can_be_plain |= not baseline
    return stream


def find_damage(data: bytes, stream: Stream) -> str | None:
    # Between the scans too, since a lost sector may take a scan's header with it.
    position, trials = stream.scans[0][0], 0
    padding = len(data[: stream.end - 2].rstrip(b"\0\xff"))
    erased = data.find(b"\xff" * _LOST, position, padding) >= 0  # as flash memory reads
    if erased or not stream.sound_markers:
        return endings.OVERWRITTEN
    while trials < _MOST_TRIALS and (start := data.find(bytes(_LOST), position, padding)) >= 0:
        after = _NOT_ZERO.search(data, start)
        position = after.start() if after else len(data)
        if not stream.zeros_can_be_plain or endings.fills_sectors(start, position):
            return endings.ZEROED
        marker = _ANY_MARKER.search(data, position)
        if marker and not _fits(data[: stream.end], position := marker.start()):
            return endings.ZEROED
        trials += 1
    return None


def _first_symbols(tables: bytes) -> list[int]:
    """What a code of all zeros stands for in each Huffman table. Symbol 0 is "no change"."""
    symbols = []
    while len(tables) > 17:
        symbols.append(tables[17])
        tables = tables[17 + sum(tables[1:17]) :]
    return symbols


def _fits(data: bytes, end: int) -> bool:
    """Whether the coded data before `end` is as long as its part of the picture needs.

    Then bytes added to it change nothing, and other bytes in place of its last ones do.
    """
    picture = _decoded(data)
    if _decoded(data[:end] + _NOISE * 256 + data[end:]) != picture:
        return False
    return _decoded(data[: end - 64].rstrip(b"\xff") + _NOISE * 256 + data[end:]) != picture


def _decoded(data: bytes) -> bytes:
    image = JpegImageFile(BytesIO(data))
    image.draft(None, (max(1, image.width // 4), max(1, image.height // 4)))
    image.decodermaxblock = len(data)
    return image.tobytes()

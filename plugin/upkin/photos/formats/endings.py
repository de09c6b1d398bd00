"""Telling a whole file from one that is cut short, or still being copied.

Windows, SMB and download tools give a file its full length first, so that the part not yet
written reads as zeros. Decoders turn those into a black or grey picture without a word.
"""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from upkin.core.errors import IncompleteError

ENDS_EARLY = "the file ends early: it is truncated or still being copied"
ENDS_IN_ZEROS = "the file ends in zeros where its picture should be: it was only partly copied"
ENDS_EARLY_OR_DAMAGED = "the file ends early or is damaged"
ZEROED = "part of its data is zeros"
OVERWRITTEN = "part of its data is overwritten"

_BLOCK = 1 << 16
_SECTOR = 512
_STRAY_ZEROS = 3  # that may lie beside a lost sector by chance
_PIXEL = 8  # bytes, at most
_LIT_SHARE = 0.2  # of bytes that are not zero; 8-bit values in 32-bit samples have 0.25


def size_of(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def read_at(file: BinaryIO, position: int, count: int) -> bytes:
    if position + count > size_of(file):
        raise IncompleteError(ENDS_EARLY)
    file.seek(position)
    return file.read(count)


def start_of_zeros(file: BinaryIO) -> int:
    """Where the run of zeros at the end of the file begins; its size if there is none."""
    end = size_of(file)
    while end > 0:
        start = max(0, end - _BLOCK)
        if written := read_at(file, start, end - start).rstrip(b"\0"):
            return start + len(written)
        end = start
    return 0


def check_compressed_end(file: BinaryIO, end: int, zeros_allowed: int | None = None) -> None:
    """Compressed data must reach `end`. It may finish with a few zeros, but not with many."""
    if end > size_of(file):
        raise IncompleteError(ENDS_EARLY)
    if zeros_allowed is None:
        zeros_allowed = max(64, min(4096, end // 64))
    if end - start_of_zeros(file) > zeros_allowed:
        raise IncompleteError(ENDS_IN_ZEROS)


def check_uncompressed_end(file: BinaryIO, start: int, end: int, row_bytes: int) -> None:
    """Rows of pixels must reach from `start` to `end`.

    Zeros are black here, so they only count where they break a row off that the one above goes on
    with. A black border starts with a row, and a black background is in the row above as well.
    """
    if end > size_of(file):
        raise IncompleteError(ENDS_EARLY)
    cut = start_of_zeros(file)
    missing = (end - cut) % row_bytes
    if cut <= start or end - cut < 2 * row_bytes or not _PIXEL < missing < row_bytes - _PIXEL:
        return
    if cut - start > row_bytes:
        above = np.frombuffer(read_at(file, cut - row_bytes, row_bytes), np.uint8) > 0
        gap, written = above[:missing].mean(), above[missing:].mean()
        if written < _LIT_SHARE or gap < max(_LIT_SHARE, written / 2):
            return
    raise IncompleteError(ENDS_IN_ZEROS)


def fills_sectors(start: int, end: int) -> bool:
    """Whether a run of zeros begins and ends where a disk's sectors do."""
    return end - start >= _SECTOR and max(-start % _SECTOR, end % _SECTOR) <= _STRAY_ZEROS


def runs_of_zeros(file: BinaryIO, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Start and end of each run between `start` and `end` that covers a whole sector."""
    end = min(end, size_of(file))
    first, last = -(-start // _SECTOR) * _SECTOR, end // _SECTOR * _SECTOR
    empty: list[Any] = [np.zeros(1, bool)]
    for position in range(first, last, 64 * _BLOCK):
        data = read_at(file, position, min(64 * _BLOCK, last - position))
        empty.append(~np.frombuffer(data, np.uint64).reshape(-1, _SECTOR // 8).any(axis=1))
    edges = first + _SECTOR * np.flatnonzero(np.diff(np.concatenate([*empty, empty[0]])))
    for low, high in edges.reshape(-1, 2).tolist():
        before = read_at(file, max(start, low - _SECTOR), min(_SECTOR, low - start))
        after = read_at(file, high, min(_SECTOR, end - high))
        yield (
            low - len(before) + len(before.rstrip(b"\0")),
            high + len(after) - len(after.lstrip(b"\0")),
        )

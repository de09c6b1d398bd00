"""Telling a whole file from one that is cut short, or still being copied.

Windows, SMB and download tools give a file its full length first, so that the part not yet
written reads as zeros. Decoders turn those into a black or grey picture without a word.
"""

import os
from typing import BinaryIO

import numpy as np

from upkin.errors import IncompleteError

ENDS_EARLY = "the file ends early: it is truncated or still being copied"
ENDS_IN_ZEROS = "the file ends in zeros where its picture should be: it was only partly copied"

_BLOCK = 1 << 16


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
        zeros_allowed = max(64, min(4096, end // 16))
    if end - start_of_zeros(file) > zeros_allowed:
        raise IncompleteError(ENDS_IN_ZEROS)


def check_uncompressed_end(file: BinaryIO, end: int, row_bytes: int) -> None:
    """Rows of pixels must reach `end`.

    Zeros are black here, so they only count where they break a bright row off before its end.
    A black border starts with a row, and a black background has zeros in the row above as well.
    """
    if end > size_of(file):
        raise IncompleteError(ENDS_EARLY)
    cut = start_of_zeros(file)
    rest_of_row = (end - cut) % row_bytes
    if end - cut > 2 * row_bytes and cut >= row_bytes and 8 < rest_of_row < row_bytes - 8:
        above = np.frombuffer(read_at(file, cut - row_bytes, row_bytes), np.uint8) > 0
        if above.mean() > 0.7 and above[:rest_of_row].mean() > 0.7:
            raise IncompleteError(ENDS_IN_ZEROS)

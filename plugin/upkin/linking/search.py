"""The descriptors of all indexed photos, as arrays to search."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING
from zlib import crc32

from upkin.library.index import Index
from upkin.library.vectors import FILLED, Vectors

if TYPE_CHECKING:  # numpy is loaded only when there is something to do.
    from upkin.similarity.descriptor import Descriptors, Mask

_COLUMNS_VERSION = 4
"""Raise it when `unpack` gives other arrays for the same descriptors."""


def refresh_search(index: Index) -> None:
    """Bring the search files up to date now, so that the next query need not."""
    _vectors(index).refresh()


def searchable(index: Index) -> tuple[Descriptors, Mask]:
    """The descriptors, with a photo's id as its row, and which rows are photos that are there."""
    import numpy as np

    from upkin.similarity.descriptor import Descriptors

    vectors = _vectors(index)
    if not (columns := dict(vectors.read())):
        return unpack_named([], []), np.zeros(0, bool)
    present = columns.pop(FILLED).copy()
    unusable = np.array(vectors.unusable(), np.intp)
    present[unusable[unusable < len(present)]] = False
    return Descriptors(**columns), present


def unpack_named(stored: Sequence[bytes], models: Sequence[str]) -> Descriptors:
    """Descriptors as arrays, given the name of the model behind each."""
    from upkin.similarity.descriptor import unpack

    return unpack(stored, [crc32(name.encode()) or 1 for name in models])


def _vectors(index: Index) -> Vectors:
    return Vectors(index, lambda *rows: vars(unpack_named(*rows)), _COLUMNS_VERSION)

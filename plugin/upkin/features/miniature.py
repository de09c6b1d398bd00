"""A tiny grey picture that depends on no model, to recognise a file that has been saved again."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.core.orientation import Orientation

_SIDE = 12
_SAME = 0.97
"""The correlation that survives recompression and changes of tone, and not a change of subject."""
_DECODERS_DIFFER = 3
"""In grey levels."""


def miniature(pixels: NDArray[np.uint8]) -> bytes:
    """From RGB pixels, (height, width, 3)."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).tobytes()


def resaved_as(old: bytes, new: bytes) -> Orientation | None:
    """How the old picture was turned or mirrored to give the new; None for another picture."""
    if old == new:
        return Orientation.NORMAL
    before, after = _unit(old), _unit(new)
    best = max(Orientation, key=lambda orientation: (orientation.apply(before) * after).sum())
    return best if (best.apply(before) * after).sum() > _SAME else None


def find_same(wanted: Sequence[bytes], among: Sequence[bytes]) -> list[int | None]:
    """For each, the place of the nearest that differs by no more than two decoders would."""
    if not (wanted and among):
        return [None] * len(wanted)
    table = np.frombuffer(b"".join(among), np.uint8).reshape(len(among), -1).astype(np.int16)
    places: list[int | None] = []
    for data in wanted:
        values = np.frombuffer(data, np.uint8)
        near = np.flatnonzero(np.abs(table[:, 0] - values[0]) <= _DECODERS_DIFFER)
        errors = np.abs(table[near] - values)
        same = errors.max(axis=1) <= _DECODERS_DIFFER
        places.append(int(near[same][errors[same].sum(axis=1).argmin()]) if same.any() else None)
    return places


def _unit(data: bytes) -> NDArray[np.float64]:
    values = np.frombuffer(data, np.uint8).reshape(_SIDE, _SIDE).astype(np.float64)
    values -= values.mean()
    return values / (np.linalg.norm(values) or 1.0)

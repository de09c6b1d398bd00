"""A tiny grey picture that depends on no model, to recognise a file that has been saved again."""

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.core.orientation import Orientation

_SIDE = 12
_SAME = 0.97
"""The correlation that survives recompression and changes of tone, and not a change of subject."""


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


def _unit(data: bytes) -> NDArray[np.float64]:
    values = np.frombuffer(data, np.uint8).reshape(_SIDE, _SIDE).astype(np.float64)
    values -= values.mean()
    return values / (np.linalg.norm(values) or 1.0)

"""How far a faded, scratched or taped print shows the same detail as another picture."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_WINDOW = (15, 15)
_SOME_DETAIL = 1.5
"""In grey levels."""
_AGREES = 0.7


def agreement(first: NDArray[Any], second: NDArray[Any], inside: NDArray[np.bool_]) -> float:
    """Of two RGB pictures laid over each other: the share of their detail that correlates.

    Only places where both have some count, so a bleached sky or a photo corner does not.
    """
    ours, theirs = map(_detail, (first, second))
    own, other, both = (cv2.blur(x, _WINDOW) for x in (ours * ours, theirs * theirs, ours * theirs))
    detailed = inside & (np.minimum(own, other) > _SOME_DETAIL**2)
    if detailed.sum() < inside.sum() / 5 + 1:
        return 0
    return float(np.mean(both[detailed] > _AGREES * np.sqrt((own * other)[detailed])))


def _detail(pixels: NDArray[Any]) -> NDArray[np.float32]:
    grey = cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3))

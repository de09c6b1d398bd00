"""What each of two aligned pictures shows beyond the edges of the other.

A copy adds nothing but blank margin. Two shots from a hand-held camera each see a strip that the
other misses, however well the rest agrees.
"""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.similarity.alignment import Picture, Size, Warp, carry, scale_of

_SLACK = 0.9
"""In pixels of the coarser picture: how far rounding and alignment may misplace an edge."""
_TREMBLE = 0.35
"""The same for the middle of the frame, which is known far better."""
_ROUGH_SLACK = 0.1
"""The same for a warp from landmarks, as a share of the frame."""
_EVEN = 14
"""In grey levels: how far a margin may stray from its own tone."""


@dataclass(frozen=True)
class Beyond:
    share: float = 0.0
    """How much of the picture lies outside the other."""
    margin: bool = False
    """Whether that is blank and on opposite sides: paper, a lid, the corners that a tilt leaves."""

    @property
    def shows_more(self) -> bool:
        return self.share > 0 and not self.margin


def beyond(picture: Picture, other: Size, warp: Warp) -> Beyond:
    """The part of `picture` that `warp` takes outside the other's frame."""
    slack = _SLACK * max(1.0, scale_of(warp))
    outline = carry(_corners(other, slack), np.linalg.inv(warp))
    outside = np.ones(picture.grey.shape, np.uint8)
    cv2.fillConvexPoly(outside, np.rint(outline * 16).astype(np.int32), (0,), shift=4)
    rows, columns = np.nonzero(outside)
    if len(rows) < min(picture.size) / 4:
        return Beyond()
    off_centre = np.abs(np.array([columns.mean(), rows.mean()]) / picture.size - 0.5).max()
    margin = off_centre < 0.22 and _is_blank(picture.grey[rows, columns])
    askew = np.abs(warp[0, :2]).min() > 0.01 * scale_of(warp)
    return Beyond(len(rows) / outside.size, bool(margin and (askew or _has_edge(picture, outside))))


def shares_centre(size: Size, to: Size, warp: Warp) -> bool:
    """Whether the warp keeps the middle of the frame, as an editor's tilt does."""
    return math.hypot(*_centre_shift(size, to, warp)) < _SLACK * max(1.0, scale_of(warp))


def has_slid(size: Size, to: Size, warp: Warp) -> bool:
    """Whether two frames of nearly one extent are shifted by more than trimming one explains."""
    shift = np.abs(_centre_shift(size, to, warp))
    trimmed = np.abs(np.linalg.norm(warp[:2, :2] * size, axis=1) - to)
    return bool(
        (trimmed < 0.03 * max(to)).all()
        and (shift > trimmed / 2 + _TREMBLE * max(1.0, scale_of(warp))).any()
    )


def may_enclose(size: Size, to: Size, rough: Warp) -> bool:
    """Whether one frame might hold the other. If not, the camera has moved: no need to look."""
    if math.hypot(*_centre_shift(size, to, rough)) < _ROUGH_SLACK / 2 * max(to):
        return True
    for inner, outer, warp in ((size, to, rough), (to, size, np.linalg.inv(rough))):
        corners = carry(_corners(inner, 0), warp) / outer
        if np.abs(corners - 0.5).max() < 0.5 + _ROUGH_SLACK:
            return True
    return False


def _corners(size: Size, slack: float) -> NDArray[np.float64]:
    near, right, bottom = -0.5 - slack, size[0] - 0.5 + slack, size[1] - 0.5 + slack
    return np.array([[near, near], [right, near], [right, bottom], [near, bottom]])


def _centre_shift(size: Size, to: Size, warp: Warp) -> NDArray[Any]:
    return carry((np.array([size]) - 1) / 2, warp)[0] - (np.array(to) - 1) / 2


def _has_edge(picture: Picture, outside: NDArray[np.uint8]) -> bool:
    """Whether the picture stops where the other's frame does. An even sky would run on."""
    seam = cv2.morphologyEx(outside, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    steps = cv2.morphologyEx(picture.grey, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))[seam]
    if not steps.size:
        return False
    # Against bars of one value, even a picture that is dark or bright at its edge shows a step.
    low, high = np.quantile(picture.grey[outside > 0], [0.1, 0.9])
    return bool(np.mean(steps > (2 * _EVEN if high > low else _EVEN / 2)) > 0.6)


def _is_blank(tones: NDArray[Any]) -> bool:
    """Two even tones at most, such as a border and the lid behind it."""
    left = tones.astype(int)
    for _ in range(2):
        counts = np.convolve(np.bincount(left, minlength=256), np.ones(_EVEN + 1), "same")
        left = left[np.abs(left - counts.argmax()) > _EVEN]
    return len(left) < 0.15 * len(tones)

"""Marks that may be letters, each cut out with its neighbours and brought to one size."""

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.features.scaling import Pixels, squash

SIDE = 32
"""Of a mark's window, in pixels."""

_SURROUNDINGS = (31, 31)
_LEAST_CONTRAST = 10
_DEVIATIONS = 0.7  # Ink is the minority, and so lies further from the local mean than paper does.
_SHORTEST, _SMALLEST_AREA = 5, 9
_NEIGHBOURS = 5
_WINDOW = 2.6  # in letters
_CELLS = np.array([-13, -9, -5.75, -2.75, 0, 2.75, 5.75, 9, 13]) + (SIDE - 1) / 2
"""Their centres, closest together over the mark itself."""
_POOLING = np.exp(-((np.arange(SIDE) - _CELLS[:, None]) ** 2) / 5, dtype=np.float32) / 4

Boxes = NDArray[np.int32]
"""(n, 5): left, top, width, height, and 1 for a dark mark or -1 for a light one."""


def find_marks(grey: Pixels) -> Boxes:
    """Connected patches that are darker or lighter than their surroundings, of a letter's shape."""
    mean = np.asarray(cv2.boxFilter(grey, cv2.CV_32F, _SURROUNDINGS), np.float32)
    least = cv2.sqrBoxFilter(grey, cv2.CV_32F, _SURROUNDINGS) - mean * mean
    np.sqrt(np.maximum(least, (_LEAST_CONTRAST / _DEVIATIONS) ** 2, out=least), out=least)
    least *= _DEVIATIONS
    darkness = mean - cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0.5)
    found = []
    for sign, mask in ((1, darkness > least), (-1, darkness < -least)):
        stats = _patches(mask)
        short, long = np.sort(stats[:, 2:4], axis=1).T
        kept = (long >= _SHORTEST) & (long <= 10 * short) & (short <= min(grey.shape) / 4)
        kept &= stats[:, 4] >= _SMALLEST_AREA
        stats[:, 4] = sign
        found.append(stats[kept])
    return np.concatenate(found).astype(np.int32)


def _patches(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """(n, 5): left, top, width, height and area. OpenCV's own would measure the ground too."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    places = np.flatnonzero(mask)
    owners = labels.ravel()[places].astype(np.intp) - 1
    first, last = np.full((2, count - 1), mask.size), np.zeros((2, count - 1), np.intp)
    for axis, values in enumerate(np.divmod(places, mask.shape[1])[::-1]):
        np.minimum.at(first[axis], owners, values)
        np.maximum.at(last[axis], owners, values)
    return np.column_stack([*first, *(last - first + 1), np.bincount(owners)])


def mark_windows(grey: Pixels, marks: Boxes, chosen: NDArray[np.intp]) -> NDArray[np.float32]:
    """(chosen, SIDE, SIDE): ink high, with a mean of 0 and a deviation of about 1.

    A window's size follows the marks around it, since an `i` or a joined-up word says little of
    the size of the writing. Nothing here prefers rows to columns.
    """
    if not len(chosen):
        return np.empty((0, SIDE, SIDE), np.float32)
    centres = (marks[:, :2] + (marks[:, 2:4] - 1) / 2).astype(np.float32)
    short, long = np.sort(marks[:, 2:4], axis=1).T
    sizes = np.minimum(long, 1.2 * short)
    places = centres[:, 0] + 1j * centres[:, 1]
    distances = np.abs(places[chosen, None] - places) + 1e4 * (marks[chosen, 4:] != marks[:, 4])
    count = min(_NEIGHBOURS, len(marks))
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    least = np.maximum(0.6 * sizes[chosen], _SHORTEST)
    sides = _WINDOW * np.clip(np.median(sizes[nearest], axis=1), least, 1.3 * long[chosen])
    windows = np.empty((len(chosen), SIDE, SIDE), np.float32)
    for window, centre, side in zip(windows, centres[chosen].tolist(), sides.round(), strict=True):
        cut = cv2.getRectSubPix(grey, (int(side), int(side)), centre)
        method = cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR
        window[:] = cv2.resize(cut, (SIDE, SIDE), interpolation=method)
    windows -= windows.mean(axis=(1, 2), keepdims=True)
    windows /= (windows.std(axis=(1, 2), keepdims=True) + 2) * -marks[chosen, 4, None, None]
    return windows


def looks_like_paper(pixels: Pixels) -> bool:
    """Whether much of an RGB picture is an even, light ground with fine dark marks on it."""
    grey = squash(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8), 192)
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    unevenness = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))
    paper = (unevenness < 14) & (ground > 110)
    ink = cv2.subtract(ground, grey) > 16
    # In a photo, most fine dark marks are in the busy parts.
    return bool(paper.mean() > 0.3 and (paper & ink).mean() > max(0.012, 0.4 * ink.mean()))


def stroke_directions(windows: NDArray[np.float32]) -> NDArray[np.float32]:
    """(n, cells, cells, directions): how much each window's ink rises in each direction, and where.

    These are HOG's cells with signed gradients, which bear a shifted or a bolder letter.
    """
    down, across = np.gradient(windows, axis=(1, 2))
    straight = np.abs(np.abs(across) - np.abs(down))
    slanted = np.minimum(np.abs(across), np.abs(down)) * np.float32(2**0.5)
    level, rightward, downward = np.abs(across) > np.abs(down), across > 0, down > 0
    # A gradient is the sum of its two nearest directions. They go round clockwise from the right.
    planes = (
        straight * (level & rightward),
        slanted * (rightward & downward),
        straight * (~level & downward),
        slanted * (~rightward & downward),
        straight * (level & ~rightward),
        slanted * (~rightward & ~downward),
        straight * (~level & ~downward),
        slanted * (rightward & ~downward),
    )
    return np.sqrt(np.stack([_POOLING @ plane @ _POOLING.T for plane in planes], axis=-1))


def turned_directions(directions: NDArray[np.float32], quarters: int) -> NDArray[np.float32]:
    """As rows, the `stroke_directions` of the same windows turned clockwise."""
    turned = np.roll(np.rot90(directions, -quarters, axes=(1, 2)), 2 * quarters, axis=-1)
    return turned.reshape(len(turned), -1)

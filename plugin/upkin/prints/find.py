"""Where the prints lie on a scan or an album page.

One small network looks three times: a glance tells pages from ordinary photos, an overview finds
the middle of each picture, and a close-up of each gives its sides and its border. Straight edges
in the pixels then fix the sides and the tilt exactly.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.core.locations import bundled
from upkin.features.runtime import open_session
from upkin.features.scaling import Pixels
from upkin.prints.edges import snap
from upkin.prints.geometry import Box, Corners, area, cut_reduced, shared_area
from upkin.prints.views import CLOSE_UP, CORE_INSET, GLANCE, MARGIN, OVERVIEW, planes

WORKING_SIDE = 900
"""The short side beyond which more pixels do not help `find_prints`."""

_SCALES = (0.875, 1.25)
_WORTH_A_LOOK = 0.08
_IS_PAGE = 0.7
_IS_PRINT = 0.5
_CLEAR_EDGE = 0.7
_SMALLEST = 0.004
"""Of the scan's area: a print of 16 mm square on A4."""
_LARGEST = 0.95
_LONGEST = 4.5
_STRIDE = 32


@dataclass(frozen=True)
class Outline:
    """Each starts at the corner nearest to the scan's top left."""

    picture: Corners
    sheet: Corners
    """Around the picture and its border."""
    clear: bool
    """Whether it is surely a print, with two plain edges or more. A page has one such."""


def may_be_page(pixels: Pixels) -> bool:
    """A quick no for nearly all ordinary photos. A short side of 256 is enough for it."""
    return _catches_the_eye(pixels) and _glance(_whole_view(pixels, _SCALES[0])) > _IS_PAGE / 2


def find_prints(pixels: Pixels) -> list[Outline]:
    """The prints in an RGB picture, (height, width, 3), in reading order. A photo has none."""
    if not _catches_the_eye(pixels):
        return []
    cores, page = _overview(pixels, _SCALES[0])
    # A second opinion, at another size and upside down, is wrong in other places.
    finer, again = _overview(np.asarray(cv2.flip(pixels, -1), np.uint8), _SCALES[1])
    if (page + again) / 2 < _IS_PAGE:
        return []
    cores = (cv2.resize(cores, finer.shape[::-1]) + finer[::-1, ::-1]) / 2
    outlines: list[Outline] = []
    for box in _rough_boxes(cores, pixels.shape[1], pixels.shape[0]):
        outline = _examine(pixels, box)
        if outline and not any(_coincide(outline.picture, other.picture) for other in outlines):
            outlines.append(outline)
    return _in_reading_order(outlines) if any(each.clear for each in outlines) else []


def _catches_the_eye(pixels: Pixels) -> bool:
    short, long = sorted(pixels.shape[:2])
    if short < GLANCE / 2 or long > _LONGEST * short:
        return False
    return _glance(_resized(pixels, GLANCE, GLANCE)) > _WORTH_A_LOOK


def _overview(pixels: Pixels, scale: float) -> tuple[NDArray[np.float32], float]:
    """The probability of a picture's core at each place, and that of a page."""
    maps, page = _look(_whole_view(pixels, scale))
    return maps[1], page


def _whole_view(pixels: Pixels, scale: float) -> Pixels:
    height, width = pixels.shape[:2]
    cells = OVERVIEW * scale / np.sqrt(height * width) / _STRIDE
    return _resized(pixels, *(round(side * cells) * _STRIDE for side in (width, height)))


@functools.cache
def _session(name: str) -> Any:
    return open_session(bundled("models") / f"{name}.onnx")


def _glance(view: Pixels) -> float:
    """The probability of a page, from just that part of the network which gives it."""
    (page,) = _session("prints-glance").run(None, {"views": planes(view[None], close=False)})
    return float(0.5 + np.tanh(page[0] / 2) / 2)


def _look(view: Pixels, *, close: bool = False) -> tuple[NDArray[np.float32], float]:
    """The probabilities of `views.MAPS`, and that of a page or, close up, of a print."""
    maps, page = _session("prints").run(None, {"views": planes(view[None], close=close)})
    return 0.5 + np.tanh(maps[0] / 2) / 2, float(0.5 + np.tanh(page[0] / 2) / 2)


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Halving is OpenCV's quickest way to average."""
    doubled = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _rough_boxes(cores: NDArray[np.float32], width: int, height: int) -> list[Box]:
    """The largest first."""
    scale = np.array([width, height]) / cores.shape[::-1]
    boxes = []
    for contour in _blobs(cores, 0.5):
        core = Box.around((contour[:, 0] + 0.5) * scale).grown(scale.mean() / 3)
        boxes.append(core.grown(core.size.min() * CORE_INSET / (1 - 2 * CORE_INSET)))
    boxes = [box for box in boxes if box.size.prod() > _SMALLEST * width * height]
    return sorted(boxes, key=lambda box: -box.size.prod())


def _blobs(chances: NDArray[np.float32], level: float) -> Iterator[NDArray[Any]]:
    """The contours above a level. A blob that a higher level parts into large ones is those."""
    for contour in _contours(chances > level):
        size = cv2.contourArea(contour)
        inside = cv2.drawContours(np.zeros(chances.shape, np.uint8), [contour], 0, 1, cv2.FILLED)
        parts = _contours(chances * inside > 0.8)
        parts = [part for part in parts if cv2.contourArea(part) > size / 8]
        if len(parts) > 1:
            yield from parts
        elif (chances * inside).max() > 0.7:
            yield contour


def _contours(mask: NDArray[np.bool_]) -> list[NDArray[Any]]:
    return list(cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def _examine(pixels: Pixels, box: Box) -> Outline | None:
    """Look closely, and again while that moves the sides. None if it is no print after all."""
    for _ in range(4):
        window = box.grown(box.size[[1, 0, 1, 0]] * MARGIN / (CLOSE_UP - 2 * MARGIN))
        view = cut_reduced(pixels, window.corners, (CLOSE_UP, CLOSE_UP))
        maps, chance = _look(view, close=True)
        before, fitted = box, _fit(maps[2], window)
        if fitted is None:
            return None
        box = fitted
        if np.abs(box.corners - before.corners).max() < 0.025 * box.size.min():
            break
    if chance < _IS_PRINT:
        return None
    frame = np.array(pixels.shape[1::-1])
    box = _within(box, frame)
    share = box.size.prod() / frame.prod()
    if not _SMALLEST < share < _LARGEST or box.size.max() > _LONGEST * box.size.min():
        return None
    corners, edges = snap(pixels, box)
    picture = _kept_in(corners, frame)
    sheet = _fit(maps[3], window, box) or box
    border = (sheet.reach - box.reach).clip(0)
    # A border runs all around, though a white one may not show against the lid on every side.
    usual = np.sort(border)[1]
    border = np.maximum(border, usual) * (usual > 0.008 * box.size.min())
    paper = _kept_in(picture + box.grown(border).corners - box.corners, frame)
    return Outline(picture, paper, chance > 0.9 and np.sort(edges)[2] > _CLEAR_EDGE)


def _fit(chances: NDArray[np.float32], window: Box, like: Box | None = None) -> Box | None:
    """The rectangle along most of a close-up's outline, with the origin and tilt of `like`."""
    fine = cv2.resize(chances, (CLOSE_UP, CLOSE_UP), interpolation=cv2.INTER_LINEAR)
    contour = max(_contours(fine > 0.5), key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < CLOSE_UP**2 / 10:
        return None
    corners = window.corners
    points = corners[0] + (contour[:, 0] + 0.5) / CLOSE_UP @ (corners[[1, 3]] - corners[0])
    box = Box.around(points)
    sides = np.argmax((points - box.origin) @ box.normals.T - box.reach, axis=1)
    if len(np.unique(sides)) < 4:
        return None
    box = like or box
    out = (points - box.origin) @ box.normals.T
    reach = np.array([np.median(out[sides == side, side]) for side in range(4)])
    # A contour runs through the centres of the outermost pixels.
    return replace(box, reach=reach + window.size[[1, 0, 1, 0]] / CLOSE_UP / 2)


def _within(box: Box, frame: NDArray[Any]) -> Box:
    """Without what a print that hangs over the glass has lost."""
    corners = box.corners
    middles = (corners + np.roll(corners, -1, axis=0)) / 2
    return box.grown(np.vecdot(middles.clip(0, frame) - middles, box.normals))


def _kept_in(corners: Corners, frame: NDArray[Any]) -> Corners:
    """With the sides moved in where that brings a corner back on the scan at little cost."""
    beyond = np.abs(corners - corners.clip(0, frame))
    top, right, bottom, left = (beyond[[i, (i + 1) % 4], 1 - i % 2].max() for i in range(4))
    moves = np.array([top, right, bottom, left])
    box = Box.around(corners)
    moves[moves > 0.03 * box.size.min()] = 0
    return corners + box.grown(-moves / np.cos(box.angle)).corners - box.corners


def _coincide(first: Corners, second: Corners) -> bool:
    return shared_area(first, second) > 0.6 * min(area(first), area(second))


def _in_reading_order(outlines: list[Outline]) -> list[Outline]:
    """A row is the prints whose middles lie beside the topmost that is left."""
    left, ordered = sorted(outlines, key=lambda outline: outline.picture[:, 1].mean()), []
    while left:
        bottom = left[0].picture[2:, 1].mean()
        count = max(sum(outline.picture[:, 1].mean() < bottom for outline in left), 1)
        ordered += sorted(left[:count], key=lambda outline: outline.picture[:, 0].mean())
        left = left[count:]
    return ordered

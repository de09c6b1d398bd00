"""Lay one picture over another.

A warp is a 3 × 3 matrix that takes a pixel's x and y in the first picture to the same spot in the
second. Cropping, tilting, scaling and rescanning are affine; moving a camera is not.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.core.orientation import Orientation
from upkin.similarity.landmarks import fit_landmarks, thumbnail_size

Warp = NDArray[np.floating[Any]]
Size = tuple[int, int]

_OUTLINE_SIDE = 32
_MIN_OUTLINE_CORRELATION = 0.8
_MIN_CORNERS = 6
_MAX_SCALE = 4.0
_RIM = np.ones((9, 9), np.uint8)


@dataclass(frozen=True)
class Picture:
    """A photo as it is compared with another: upright, and reduced."""

    pixels: NDArray[np.uint8]
    """(h, w, 3), RGB."""
    area: int
    """How many pixels the photo has at full size."""

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def reduction(self) -> float:
        """How many pixels of the photo lie along one of these."""
        return float(np.sqrt(self.area / (self.size[0] * self.size[1])))

    @cached_property
    def grey(self) -> NDArray[Any]:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)


@dataclass(frozen=True)
class Overlay:
    """Two pictures in one frame, at the resolution of the coarser."""

    first: NDArray[Any]
    second: NDArray[Any]
    inside: NDArray[np.bool_]
    """Where both have pixels, less a rim."""
    from_first: Warp
    from_second: Warp


class Alignment(NamedTuple):
    warp: Warp
    bend: float
    """In pixels: the smooth distortion that is left. A lens makes one; an editor does not."""


def scaling(size: Size, to: Size) -> Warp:
    """The warp of resizing a picture. Pixel centres are whole numbers, so edges lie at -0.5."""
    x, y = to[0] / size[0], to[1] / size[1]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def scale_of(warp: Warp) -> float:
    return float(np.sqrt(abs(np.linalg.det(warp[:2, :2] / warp[2, 2]))))


def carry(points: NDArray[Any], warp: Warp) -> NDArray[Any]:
    """Where a warp takes points, (n, 2)."""
    moved = points @ warp[:, :2].T + warp[:, 2]
    return moved[:, :2] / moved[:, 2:]


def turning(way: Orientation) -> Warp:
    """The warp of a quarter turn or mirror, on a picture of 2 × 2 pixels."""
    corners = np.array([[[0, 0, 1], [1, 0, 1]], [[0, 1, 1], [1, 1, 1]]], dtype=float)
    return np.linalg.solve(way.apply(corners).reshape(4, 3)[:3], corners.reshape(4, 3)[:3]).T


def align_frames(first: Picture, second: Picture) -> Warp | None:
    """The quarter turn or mirror that lays one whole frame on the other, if any fits."""
    ours, theirs = _outline(first), _outline(second)
    fits = {way: float(np.vdot(way.apply(ours), theirs)) for way in Orientation}
    way = max(fits, key=lambda way: fits[way])
    if fits[way] < _MIN_OUTLINE_CORRELATION:
        return None
    return scaling((2, 2), second.size) @ turning(way) @ scaling(first.size, (2, 2))


def align_landmarks(first: bytes, size: Size, second: bytes, to: Size) -> Warp | None:
    """The rough warp between pictures of these sizes that their stored landmarks give."""
    fit = fit_landmarks(first, second)
    if fit is None or not 1 / _MAX_SCALE < scale_of(fit) < _MAX_SCALE:
        return None
    return scaling(thumbnail_size(to), to) @ fit @ scaling(size, thumbnail_size(size))


def overlay(first: NDArray[Any], second: NDArray[Any], warp: Warp) -> Overlay:
    """Resample the finer of two pictures into the frame of the coarser."""
    if scale_of(warp) <= 1:
        return _resample(first, second, warp)
    back = _resample(second, first, np.linalg.inv(warp))
    return Overlay(back.second, back.first, back.inside, back.from_second, back.from_first)


def _resample(first: NDArray[Any], second: NDArray[Any], warp: Warp) -> Overlay:
    size, frame = (first.shape[1], first.shape[0]), (second.shape[1], second.shape[0])
    width, height = (max(1, round(side * scale_of(warp))) for side in size)
    shrunk = cv2.resize(first, (width, height), interpolation=cv2.INTER_AREA)
    rest = warp @ scaling((width, height), size)
    moved = cv2.warpPerspective(
        shrunk, rest, frame, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    covered = cv2.warpPerspective(np.ones((height, width), np.uint8), rest, frame)
    inside = cv2.erode(covered, _RIM, borderValue=(0,))
    return Overlay(moved, second, inside > 0, warp, np.eye(3))


def refine(first: Picture, second: Picture, warp: Warp, keystone: bool = False) -> Alignment | None:
    """Make a warp good to a fraction of a pixel, by tracking corners. None if they scatter.

    The correction is affine, or with `keystone` a homography.
    """
    for _ in range(3):
        laid = overlay(first.grey, second.grey, warp)
        start, end = _track_corners(laid)
        if len(start) < _MIN_CORNERS:
            return None
        estimate = cv2.findHomography if keystone else cv2.estimateAffine2D
        fit, agree = estimate(start, end, method=cv2.RANSAC, ransacReprojThreshold=0.7)
        if fit is None or not np.abs(fit[:2, :2] - np.eye(2)).max() < 0.25:
            return None
        nudge = np.vstack([fit, [0, 0, 1]], dtype=float)[:3]
        warp = np.linalg.inv(laid.from_second) @ nudge @ laid.from_first
        moved = carry(start, nudge)
        if np.abs(moved - start).max() < 1:
            break
    if agree.sum() < max(_MIN_CORNERS, 0.3 * len(start)):
        return None
    return Alignment(warp / warp[2, 2], _bend(start, end - moved))


def _outline(picture: Picture) -> NDArray[Any]:
    """The whole frame squeezed into a small square, less its shading, of unit length."""
    side = (_OUTLINE_SIDE, _OUTLINE_SIDE)
    small = cv2.resize(picture.grey.astype(np.float32), side, interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), 2)
    return detail / max(float(np.linalg.norm(detail)), 1e-6)


def _track_corners(laid: Overlay) -> tuple[NDArray[Any], NDArray[Any]]:
    """Corners of the first picture, (n, 2), and where they are in the second."""
    ours, theirs = _relief(laid.first, laid.inside), _relief(laid.second, laid.inside)
    room = cv2.erode(laid.inside.astype(np.uint8), np.ones((5, 5), np.uint8))
    spacing = max(4.0, np.sqrt(room.sum()) / 25)
    corners = cv2.goodFeaturesToTrack(ours, 150, 0.08, spacing, mask=room, blockSize=5)
    if corners is None:
        return np.empty((0, 2)), np.empty((0, 2))
    tracked, found, _ = cv2.calcOpticalFlowPyrLK(
        ours, theirs, corners, corners.copy(), winSize=(15, 15), maxLevel=2
    )
    return corners.reshape(-1, 2)[found.ravel() > 0], tracked.reshape(-1, 2)[found.ravel() > 0]


def _relief(grey: NDArray[Any], inside: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Detail at an even contrast, so that tracking does not mind a change of tone."""
    weight = inside.astype(np.float32)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1)
    detail = smooth - cv2.blur(smooth * weight, (13, 13)) / (cv2.blur(weight, (13, 13)) + 1e-6)
    detail = detail * weight
    contrast = cv2.blur(np.abs(detail), (15, 15))
    floor = 0.5 * cv2.mean(contrast, inside.view(np.uint8))[0] + 1.5
    return np.clip(128 + 60 * detail / (contrast + floor), 0, 255).astype(np.uint8)


def _bend(places: NDArray[Any], stray: NDArray[Any]) -> float:
    """How much of the corners' straying, in pixels, is a smooth curve and not mere noise."""
    distance = np.linalg.norm(stray, axis=1)
    near = distance < max(0.5, min(2.0, 4 * float(np.median(distance))))
    if near.sum() < 20:
        return 0.0
    x, y = ((places[near] - places[near].mean(axis=0)) / 100).T
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
    flat, curved = (
        np.square(stray[near] - basis @ np.linalg.lstsq(basis, stray[near])[0]).sum(axis=1).mean()
        for basis in (terms[:, :3], terms)
    )
    by_chance = 15 * curved / (len(x) - 6)  # Five times what three more terms take from noise.
    return float(np.sqrt(max(0.0, flat - curved - by_chance)))

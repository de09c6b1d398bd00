"""Outlines: four corners as (4, 2) x and y, clockwise. A pixel's centre lies at a half."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Corners = NDArray[np.float64]

_NORMALS = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]])


@dataclass(frozen=True)
class Box:
    """A rectangle, by how far its top, right, bottom and left lie from a point within it."""

    origin: NDArray[np.float64]
    angle: float
    """Clockwise, in radians."""
    reach: NDArray[np.float64]

    @classmethod
    def around(cls, points: NDArray[Any]) -> "Box":
        """The smallest that holds the points, tilted by at most 45 degrees."""
        centre, size, degrees = cv2.minAreaRect(points.astype(np.float32))
        quarters = round(degrees / 90)
        width, height = size[::-1] if quarters % 2 else size
        reach = np.array([height, width, height, width]) / 2
        return cls(np.array(centre), np.radians(degrees - 90 * quarters), reach)

    @property
    def size(self) -> NDArray[np.float64]:
        return self.reach[[1, 0]] + self.reach[[3, 2]]

    @property
    def normals(self) -> NDArray[np.float64]:
        """(4, 2): the way out through each side."""
        cosine, sine = np.cos(self.angle), np.sin(self.angle)
        return _NORMALS @ np.array([[cosine, sine], [-sine, cosine]])

    @property
    def corners(self) -> Corners:
        steps = self.normals * self.reach[:, None]
        return self.origin + steps + np.roll(steps, 1, axis=0)

    def grown(self, by: float | NDArray[np.float64]) -> "Box":
        return replace(self, reach=self.reach + by)


def area(corners: Corners) -> float:
    """Negative if the corners run anticlockwise."""
    return cv2.contourArea(corners.astype(np.float32), oriented=True)


def shared_area(first: Corners, second: Corners) -> float:
    return cv2.intersectConvexConvex(first.astype(np.float32), second.astype(np.float32))[0]


def overlap(first: Corners, second: Corners) -> float:
    """Intersection over union."""
    shared = shared_area(first, second)
    return shared / (area(first) + area(second) - shared)


def meeting(points: NDArray[np.float64], normals: NDArray[np.float64]) -> Corners:
    """The corners between four sides, each given by a point on it and its normal."""
    distances = np.vecdot(points, normals)
    pairs = np.stack([np.roll(normals, 1, axis=0), normals], axis=1)
    sides = np.stack([np.roll(distances, 1), distances], axis=1)
    return np.linalg.solve(pairs, sides[..., None])[..., 0]


def size_of(corners: Corners) -> tuple[int, int]:
    """The width and height in pixels that keep the resolution."""
    top, right, bottom, left = np.hypot(*(np.roll(corners, -1, axis=0) - corners).T)
    return max(round((top + bottom) / 2), 1), max(round((left + right) / 2), 1)


def cut(
    pixels: NDArray[Any],
    corners: Corners,
    size: tuple[int, int] | None = None,
    interpolation: int = cv2.INTER_CUBIC,
) -> NDArray[Any]:
    """What lies within the corners, the first at its top left, resampled once.

    The pixels are (height, width) or (height, width, up to 4), of any depth that OpenCV takes.
    """
    width, height = size or size_of(corners)
    # OpenCV takes no side of 32,767 pixels or more, and a scan may have one.
    limits = np.array(pixels.shape[1::-1])
    start = np.clip(np.floor(corners.min(axis=0)) - 3, 0, limits - 1).astype(int)
    end = np.clip(np.ceil(corners.max(axis=0)) + 3, start + 1, limits).astype(int)
    part = pixels[start[1] : end[1], start[0] : end[0]]
    frame = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32) - 0.5
    source = (corners - start - 0.5).astype(np.float32)
    options: dict[str, Any] = {
        "dsize": (width, height),
        "flags": interpolation | cv2.WARP_INVERSE_MAP,
        "borderMode": cv2.BORDER_REPLICATE,
    }
    if np.abs(source[0] + source[2] - source[1] - source[3]).max() < 0.25:
        return cv2.warpAffine(part, cv2.getAffineTransform(frame[:3], source[:3]), **options)
    return cv2.warpPerspective(part, cv2.getPerspectiveTransform(frame, source), **options)


def cut_reduced(pixels: NDArray[Any], corners: Corners, size: tuple[int, int]) -> NDArray[Any]:
    """Like `cut`, for a size well below the picture's own, where samples have to be averaged."""
    factor = int(np.clip(np.ceil(np.divide(size_of(corners), size).max() / 1.5), 1, 4))
    larger = cut(pixels, corners, (size[0] * factor, size[1] * factor), cv2.INTER_LINEAR)
    return cv2.resize(larger, size, interpolation=cv2.INTER_AREA)

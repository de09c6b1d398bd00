"""Painting on float RGB pictures from 0 to 255, and the random choices that all painters make."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

Canvas = NDArray[np.float32]
Points = NDArray[np.float64]
Choice = TypeVar("Choice")

_SHIFT = 4


def pick(random: Generator, choices: Sequence[Choice], weights: Sequence[float] = ()) -> Choice:
    shares = np.divide(weights, sum(weights)) if weights else None
    return choices[random.choice(len(choices), p=shares)]


def near(random: Generator, colour: ArrayLike, spread: float = 8) -> Canvas:
    shifted = np.add(colour, random.normal(0, spread) + random.normal(0, spread / 3, 3))
    return shifted.clip(0, 255).astype(np.float32)


def clouds(random: Generator, shape: Sequence[int], rows: int, columns: int = 0) -> Canvas:
    """Smooth noise of about unit deviation, (height, width)."""
    cells = random.standard_normal((max(rows, 2), max(columns or rows, 2)), np.float32)
    return np.asarray(cv2.resize(cells, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))


def in_colour(field: Canvas) -> Canvas:
    return np.asarray(cv2.cvtColor(field.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB))


def filled(shape: Sequence[int], colour: ArrayLike) -> Canvas:
    return np.tile(np.asarray(colour, np.float32), (1, shape[1], 1)).repeat(shape[0], axis=0)


def rectangle(centre: ArrayLike, width: float, height: float, degrees: float = 0) -> Points:
    """Corners clockwise from the top left, turned clockwise."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [width / 2, height / 2]
    return corners @ np.array([[cosine, sine], [-sine, cosine]]) + centre


def paint(
    canvas: Canvas,
    shapes: Sequence[Points],
    colour: ArrayLike,
    opacity: float = 1,
    *,
    blur: float = 0,
    stroke: float = 0,
) -> None:
    """Fill polygons or, with a `stroke` width, draw lines."""
    every, margin = np.concatenate(shapes), 3 * blur + stroke + 2
    left, top = np.maximum(every.min(axis=0) - margin, 0).astype(int)
    area = canvas[top : max(int(every[:, 1].max() + margin), 0)]
    area = area[:, left : max(int(every[:, 0].max() + margin), 0)]
    if not area.size:
        return
    mask = np.zeros(area.shape[:2], np.uint8)
    fixed = [((shape - (left, top) - 0.5) * 2**_SHIFT).astype(np.int32) for shape in shapes]
    if stroke:
        cv2.polylines(mask, fixed, False, 255, max(round(stroke), 1), cv2.LINE_AA, _SHIFT)
        opacity *= min(stroke, 1)
    else:
        cv2.fillPoly(mask, fixed, 255, cv2.LINE_AA, _SHIFT)
    alpha = mask * np.float32(opacity / 255)
    if blur:
        alpha = np.asarray(cv2.GaussianBlur(alpha, (0, 0), blur))
    area[:] = cv2.blendLinear(filled(area.shape, colour), area, alpha, 1 - alpha)


def paste(canvas: Canvas, picture: Canvas, alpha: Canvas, corners: Points) -> None:
    """Lay a picture on four corners. The centre of the first pixel is at 0.5, 0.5."""
    left, top = np.maximum(corners.min(axis=0) - 2, 0).astype(int)
    right, bottom = np.maximum(corners.max(axis=0) + 2, 0).astype(int)
    area = canvas[top:bottom, left:right]
    if not area.size:
        return
    height, width = alpha.shape
    source = rectangle((width / 2, height / 2), width, height) - 0.5
    target = corners - (left, top) - 0.5
    matrix = cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))
    size = area.shape[1::-1]
    warped = cv2.warpPerspective(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    cover = np.asarray(cv2.warpPerspective(alpha, matrix, size))
    area[:] = cv2.blendLinear(warped, area, cover, 1 - cover)


def handwriting(random: Generator, start: Points, length: float, height: float) -> list[Points]:
    """The strokes of a line of joined-up words."""
    words, x, slope = [], 0.0, random.normal(0, 0.04)
    while x < length:
        letters = int(random.integers(2, 9))
        time = np.linspace(0, letters, letters * 9)
        tall = np.interp(time, range(letters + 1), random.choice([1, 1, 1, 2.4], letters + 1))
        y = np.sin(time * 2 * np.pi) * tall * height * 0.3
        across = x + (time * 0.6 + np.cos(time * 2 * np.pi) * 0.22) * height - y * 0.4
        words.append(np.stack([across, y + across * slope], axis=1) + start)
        x += (letters * 0.6 + 0.8) * height
    return words

"""Bringing a picture to the size that a feature is defined on."""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

_WIDEST = 2.5
"""Squashed further than this a panorama is unrecognisable, so only its middle is used."""


def middle(pixels: Pixels) -> Pixels:
    """The whole picture, or the middle of a long one."""
    height, width = pixels.shape[:2]
    longest = round(min(height, width) * _WIDEST)
    top, left = max(height - longest, 0) // 2, max(width - longest, 0) // 2
    return pixels[top : height - top, left : width - left]


def squash(pixels: Pixels, size: int) -> Pixels:
    """The picture's `middle` as a square, whatever its shape was."""
    pixels = middle(pixels)
    # One axis at a time: OpenCV averages areas only when no axis grows.
    return resize(resize(pixels, size, pixels.shape[0]), size, size)


def with_short_side(pixels: Pixels, size: int) -> Pixels:
    height, width = pixels.shape[:2]
    factor = size / min(height, width)
    return resize(pixels, round(width * factor), round(height * factor))


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    grows = width * height > pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_CUBIC if grows else cv2.INTER_AREA
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)

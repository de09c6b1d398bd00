"""The separable QMF pyramid of Simoncelli and Adelson (1990), on OpenCV."""

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_HALF = [0.02807382, -0.060944743, -0.073386624, 0.41472545]
_LOW = np.array([*_HALF, 0.7973934, *_HALF[::-1]], np.float32)  # the 9-tap filter, `qmf9`
_HIGH = _LOW * np.array([1, -1, 1, -1, 1, -1, 1, -1, 1], np.float32)


def qmf_pyramid(plane: Floats, levels: int) -> list[Floats]:
    """The subbands of one channel, (height, width), whose sides halve evenly `levels` times.

    Each level, finest first, is (3, rows, columns): the vertical subband, which answers to
    vertical edges, then the horizontal and the diagonal one. Edges are reflected. The low-pass is
    sampled from index 0 and the high-pass from index 1.
    """
    pyramid = []
    for _ in range(levels):
        # Dropping rows is free and dropping columns is not, so the columns are filtered first.
        smooth = _filter(plane, _LOW[:, None])[0::2]
        sharp = _filter(plane, _HIGH[:, None])[1::2]
        vertical = _filter(smooth, _HIGH[None])[:, 1::2]
        horizontal = _filter(sharp, _LOW[None])[:, 0::2]
        diagonal = _filter(sharp, _HIGH[None])[:, 1::2]
        pyramid.append(np.stack([vertical, horizontal, diagonal]))
        plane = _filter(smooth, _LOW[None])[:, 0::2]
    return pyramid


def _filter(plane: Floats, kernel: Floats) -> Floats:
    filtered = cv2.filter2D(plane, -1, kernel, borderType=cv2.BORDER_REFLECT_101)
    return np.asarray(filtered, np.float32)

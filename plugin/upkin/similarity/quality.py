"""How sharp and how well exposed a frame is. The figures compare only between frames of a scene."""

import cv2
import numpy as np
from numpy.typing import NDArray

SIDE = 512
"""The short side at which sharpness is judged."""
_CELLS = 8
_OFF_CENTRE = np.linspace(-1, 1, _CELLS) ** 2
_WEIGHTS = np.exp(-(_OFF_CENTRE[:, None] + _OFF_CENTRE) / 0.35)
"""The subject is mostly near the middle, and a soft background may be meant."""


def sharpness(grey: NDArray[np.uint8]) -> float:
    """The strength of fine edges against that of broad ones, in the direction with the least.

    A shake smears one direction only, and the ratio does not mind exposure or contrast.
    """
    scale = min(1, SIDE / min(grey.shape))
    if min(grey.shape) < 4 * _CELLS:
        return 0.0
    if scale < 1:
        size = round(grey.shape[1] * scale), round(grey.shape[0] * scale)
        grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
    fine = _gradient_moments(grey)
    broad = _gradient_moments(np.asarray(cv2.pyrDown(cv2.pyrDown(grey)), np.uint8))
    # Noise is alike in all cells, so the calmest show it.
    noise = np.quantile(fine, 0.1, axis=(1, 2), keepdims=True)
    # By the root, so that a few bright lights do not outweigh the subject.
    edges, contrast = (
        (np.sqrt(np.maximum(each, 0)) * _WEIGHTS).sum(axis=(1, 2)) for each in (fine - noise, broad)
    )
    ratios = edges / (contrast + 1)
    # A small file looks sharp only because its pixels are large.
    return float(np.sqrt(ratios.min() * ratios.mean()) * min(grey.shape) / SIDE)


def _gradient_moments(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(4, cells, cells): the mean square of the slope across, down and along both diagonals."""
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    height, width = (side // _CELLS * _CELLS for side in grey.shape)
    xx, yy, xy = (
        cv2.resize((a * b)[:height, :width], (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        for a, b in ((across, across), (down, down), (across, down))
    )
    return np.stack([xx, yy, (xx + yy) / 2 + xy, (xx + yy) / 2 - xy])


def lighting(grey: NDArray[np.uint8]) -> float:
    """1 if nothing is burnt out or black and the middle tones lie in the middle; less if not."""
    sample = cv2.resize(grey, (8 * _CELLS, 8 * _CELLS), interpolation=cv2.INTER_NEAREST)
    weights = np.kron(_WEIGHTS + 0.2, np.ones((8, 8)))
    lost = np.average((sample >= 251) | (sample <= 6), weights=weights)
    off = max(0.0, abs(float(np.average(sample, weights=weights)) - 118) - 15) / 100
    return float(np.exp(-1.5 * lost - 1.2 * off))

"""Rotation-invariant histograms of oriented gradients (Ri-HOG).

Chen, Nakashika, Takiguchi and Ariki, "Content-based Image Retrieval Using Rotation-invariant
Histograms of Oriented Gradients", ICMR 2015.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

PATCH = 100
RINGS = 10
BINS = 8
_CLIP = 0.2  # Dalal and Triggs's value for L2-Hys; the paper names none.


def grey_patch(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """RGB pixels, (height, width, 3), as the paper's square patch of grey levels from 0 to 255."""
    import cv2  # Searching needs `mirrored` alone, and must start without OpenCV.

    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.asarray(cv2.resize(grey, (PATCH, PATCH), interpolation=cv2.INTER_AREA), np.float32)


def rihog(patch: NDArray[np.float32], rings: int = RINGS, bins: int = BINS) -> NDArray[np.float32]:
    """The descriptor of a `grey_patch`: (rings × bins,), inner ring first.

    It has unit length, or is all zero for a patch of one tone. The angle between a gradient and
    the radius is signed, where the paper's arctan(g·t / g·r) folds opposite directions together.
    """
    import cv2

    inside, ring, cosine, sine = _geometry(rings)
    across = cv2.Sobel(patch, cv2.CV_32F, 1, 0, ksize=1).ravel()[inside]
    down = cv2.Sobel(patch, cv2.CV_32F, 0, 1, ksize=1).ravel()[inside]
    radial = across * cosine + down * sine
    tangential = down * cosine - across * sine
    magnitude = np.hypot(radial, tangential)
    magnitude[magnitude < 1e-3] = 0  # Rounding in the resize is not texture.

    # As in HOG, a gradient is shared between its two nearest bins. With hard edges, one that
    # points along the radius would change bins on the least noise.
    position = np.arctan2(tangential, radial) * (bins / (2 * np.pi)) - 0.5
    below = np.floor(position)
    upper_share = magnitude * (position - below)
    first, lower = ring * bins, below.astype(np.intp)
    histogram = np.bincount(first + lower % bins, magnitude - upper_share, rings * bins)
    histogram += np.bincount(first + (lower + 1) % bins, upper_share, rings * bins)
    return _unit(np.minimum(_unit(histogram.astype(np.float32)), _CLIP))


def mirrored(descriptors: NDArray[Any], bins: int = BINS) -> NDArray[Any]:
    """The descriptors, (..., rings × bins), of the same patches seen in a mirror.

    A mirror negates the tangent, and so reverses the bins of each ring.
    """
    order = np.arange(descriptors.shape[-1]).reshape(-1, bins)[:, ::-1].ravel()
    return descriptors.take(order, axis=-1)


@cache
def _geometry(
    rings: int,
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float32], NDArray[np.float32]]:
    """The pixels of the inscribed disc, and for each its ring and its radial unit vector."""
    y, x = np.indices((PATCH, PATCH)).reshape(2, -1) - (PATCH - 1) / 2
    radius = np.hypot(x, y)
    inside = np.flatnonzero(radius < PATCH / 2)
    x, y, radius = x[inside], y[inside], radius[inside]
    ring = (radius * (2 * rings / PATCH)).astype(np.intp)
    return inside, ring, (x / radius).astype(np.float32), (y / radius).astype(np.float32)


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / (np.linalg.norm(vector) or np.float32(1))

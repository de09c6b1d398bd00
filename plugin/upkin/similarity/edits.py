"""How far two pictures of one size differ in tone, in sharpness and in their worst spot."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]

_HALVED_FROM = 1_500_000
"""From so many pixels on, tone and spots are measured at half the size."""
_BAND = 512
"""Rows that are worked on at once, so that a large picture needs little memory."""
_CELLS, _CELL = 8, 160


def tone_and_spot(
    first: Plane, second: Plane, coarseness: float, resampled: bool
) -> tuple[float, float]:
    """The change of tone and the worst local one. Compression and resampling stay near 1."""
    if first.size > 3 * _HALVED_FROM:
        first, second = cv2.pyrDown(first), cv2.pyrDown(second)
    step = max(1, min(first.shape[:2]) // 96)
    samples, planes = [], []
    for top in range(0, len(first), _BAND):
        rows = slice(max(0, top - 8), top + _BAND + 8)
        inner = slice(top - rows.start, top - rows.start + _BAND)
        ours, theirs = (cv2.cvtColor(each[rows], cv2.COLOR_RGB2YCrCb) for each in (first, second))
        slope = cv2.min(_slope(ours), _slope(theirs))[inner]
        change = cv2.subtract(second[rows], first[rows], dtype=cv2.CV_32F)
        change = cv2.GaussianBlur(cv2.transform(change, _TO_YCC), (7, 7), 1.2)
        light, red, blue = cv2.split(change)
        # Colour is stored at half the size, and is far less exact at an edge than brightness.
        colour = cv2.blur(cv2.magnitude(red, blue), (5, 5))
        planes.append((slope, np.abs(light[inner]), colour[inner]))
        grid = np.s_[-top % step :: step, ::step]
        samples.append(np.dstack([ours[inner][grid], change[inner][grid], slope[grid]]))
    tone = _tone(np.vstack(samples)) / ((0.9 if resampled else 0.4) + 0.4 * coarseness)
    slope, *errors = map(np.vstack, zip(*planes, strict=True))
    roughness, spot = slope.astype(np.float32) + 8, 0.0
    for error in errors:
        usual = float(np.quantile(error[::3, ::3] / roughness[::3, ::3], 0.99))
        # What covers more than a hundredth of the picture must not pass for the usual.
        usual = min(
            usual, 6 * float(np.quantile(error[::9, ::9] / roughness[::9, ::9], 0.75)) + 0.02
        )
        allowed = usual * roughness + 0.8 + 0.3 * coarseness
        spot = max(spot, float((error / allowed)[2:-2, 2:-2].max()))
    return tone, spot


_TO_YCC = np.array([[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]])


def _slope(colours: Plane) -> Plane:
    """The largest step nearby, in any channel."""
    smooth = cv2.GaussianBlur(colours, (7, 7), 1.2)
    first, second, third = cv2.split(
        cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    )
    return cv2.max(first, cv2.max(second, third))


def _tone(samples: Plane) -> float:
    """In levels: the part of the change that follows from a pixel's colour and place.

    `samples` is (h, w, 7): the colour, its change and the slope.
    """
    y, x = (
        each.ravel()
        for each in np.mgrid[-1 : 1 : len(samples) * 1j, -1 : 1 : samples.shape[1] * 1j]
    )
    table = samples.reshape(-1, 7).astype(float)
    light, red, blue = table[:, :3].T / 128 - 1
    terms = np.stack([light**0, light, light**2, light**3, red, blue, x, y, x * x, y * y])
    # Resampling in linear light brightens fine texture, so calm ground counts most.
    weights = 1 / (1 + (table[:, 6] / 8) ** 2)
    weights /= weights.sum()
    weighted = terms * weights
    known = weighted @ terms.T + 1e-6 * np.eye(len(terms))
    fitted = terms.T @ np.linalg.solve(known, weighted @ table[:, 3:6])
    overall = np.sqrt(weights @ np.square(fitted).sum(axis=1))
    # More saturation shows only in the few colours of a dull picture.
    return float(max(overall, np.quantile(np.hypot(*fitted.T[1:]), 0.99) / 4))


def sharpness(first: Plane, second: Plane) -> tuple[float, Plane]:
    """The strength of the second's fine edges against the first's: in all, and place by place."""
    (ours, our_broad), (theirs, their_broad) = _edge_energies(first), _edge_energies(second)
    strongest = np.maximum(ours, theirs)
    edged = strongest > max(0.5, np.quantile(strongest, 0.3))
    by_place = np.sqrt(theirs / ours * our_broad / their_broad)[edged]
    overall = np.sqrt((theirs.mean() + 0.05) / (ours.mean() + 0.05))
    return float(overall), by_place if len(by_place) >= 12 else np.ones(1)


def _edge_energies(pixels: Plane) -> tuple[Plane, Plane]:
    """Of fine and of broad edges, in a grid of cells. Of a large cell only the middle counts."""
    rows, columns = (
        (np.arange(_CELLS) * length // _CELLS + (length // _CELLS - side) // 2)[:, None]
        + np.arange(side)
        for length in pixels.shape[:2]
        for side in [min(_CELL, length // _CELLS)]
    )
    mosaic = pixels.take(rows.ravel(), axis=0).take(columns.ravel(), axis=1)
    grey = cv2.cvtColor(mosaic, cv2.COLOR_RGB2GRAY).astype(np.float32)
    smooth, smoother = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.4))
    seam = min(8, rows.shape[1] // 8, columns.shape[1] // 8)
    inner = np.s_[:, seam : rows.shape[1] - seam, :, seam : columns.shape[1] - seam]
    fine, broad = (
        np.square(band).reshape(*rows.shape, *columns.shape)[inner].mean(axis=(1, 3)).ravel() + 1e-3
        for band in (smooth - smoother, smoother - cv2.blur(smoother, (9, 9)))
    )
    return fine, broad

"""Laying a rough rectangle exactly on the straight edges near its sides."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.features.scaling import Pixels
from upkin.prints.geometry import Box, Corners, cut, meeting

Values = NDArray[np.float64]

_SLOPES = np.tan(np.radians(np.arange(-16, 17) / 4))
_PIECES = 40
"""A side is judged in this many pieces, so that a weak edge all along beats a strong short one."""
_DOUBT = 0.008
"""How far off a side usually is, as a share of the way to the opposite one."""
_FAINT = 8.0
"""The step in grey levels that counts as half an edge."""
_CLEAR = 0.3
_LEANS = 1.25
"""A side leaves the rectangle, as in a page that was photographed, for this much more evidence."""


class _Line(NamedTuple):
    """Against a rough side: how far out it passes the middle, and its clockwise slope."""

    shift: float
    slope: float
    weight: float
    """How well the slope is known."""
    support: float = 0
    """The share of its length along which an edge runs."""


def snap(pixels: Pixels, box: Box) -> tuple[Corners, Values]:
    """The corners that the edges in an RGB picture support best, and the share of each side that
    has one. A side without any stays put.
    """
    corners, normals = box.corners, box.normals
    ends = np.roll(corners, -1, axis=0)
    doubts = np.maximum(_DOUBT * box.size[[1, 0, 1, 0]], 1)
    sides = [_Side(pixels, *each) for each in zip(corners, ends, normals, doubts, strict=True)]
    scores = np.array([side.scores for side in sides])
    together = box.size[[0, 1, 0, 1]] @ (scores + 1e-6) * np.exp(-0.5 * (_SLOPES / 0.1) ** 2)
    common = int(together.argmax())
    leans = scores.max(axis=1) > np.maximum(_CLEAR, _LEANS * scores[:, common])
    chosen = np.where(leans, scores.argmax(axis=1), common)
    shifts, slopes, weights, support = np.transpose(
        [side.line(n) for side, n in zip(sides, chosen, strict=True)]
    )
    if not leans.all():
        slopes[~leans] = np.average(slopes[~leans], weights=weights[~leans])
    angles = box.angle + np.arctan(slopes) + np.arange(-1, 3) * np.pi / 2
    middles = (corners + ends) / 2 + normals * shifts[:, None]
    snapped = meeting(middles, np.stack([np.cos(angles), np.sin(angles)], axis=1))
    return snapped, support


class _Side:
    """The steps in colour across a band along one side."""

    def __init__(
        self, pixels: Pixels, start: Values, end: Values, normal: Values, doubt: float
    ) -> None:
        start, end = start + (end - start) * 0.06, end - (end - start) * 0.06
        length, near = float(np.hypot(*(end - start))), int(np.ceil(3 * doubt))
        self._middle = near + int(length / 2 * _SLOPES[-1]) + 4
        out, width = normal * (self._middle + 1), 2 * self._middle + 2
        band = np.array([start - out, start + out, end + out, end - out])
        strip = cut(pixels, band, (width, 4 * _PIECES)).astype(np.float32)
        pieces = cv2.resize(strip, (width, _PIECES), interpolation=cv2.INTER_AREA)
        self._steps = cv2.GaussianBlur(np.abs(np.diff(pieces, axis=1)).mean(axis=2), (3, 1), 0)
        self._along = ((np.arange(_PIECES) + 0.5) / _PIECES - 0.5) * length

        offsets = np.arange(-2 * near, 2 * near + 1) / 2
        columns = self._middle + offsets - np.outer(_SLOPES, self._along).reshape(-1, 1)
        rows = np.tile(np.arange(_PIECES)[:, None], (len(_SLOPES), len(offsets)))
        evidence = self._steps / (self._steps + _FAINT)
        lines = cv2.remap(evidence, columns.astype("f4"), rows.astype("f4"), cv2.INTER_LINEAR)
        lines = lines.reshape(len(_SLOPES), _PIECES, -1).mean(axis=1)
        # Texture is strong along every line, and an edge along one.
        lines = (lines - np.median(lines) / 2).clip(0) * np.exp(-0.5 * (offsets / 1.5 / doubt) ** 2)
        self.scores = lines.max(axis=1)
        """For each of `_SLOPES`, the evidence for its best line."""
        self._shifts = offsets[lines.argmax(axis=1)]

    def line(self, tilt: int) -> _Line:
        """The best line of that slope, fitted to the steepest step near it in each piece."""
        shift, slope, rows = self._shifts[tilt], _SLOPES[tilt], np.arange(_PIECES)[:, None]
        if self.scores[tilt] < _CLEAR / 3:
            return _Line(0, slope, 1e-6)
        near = np.rint(self._middle + shift - slope * self._along).astype(int)[:, None] + [-1, 0, 1]
        steepest = near[rows, self._steps[rows, near].argmax(axis=1, keepdims=True)]
        before, step, after = self._steps[rows, steepest + np.array([-1, 0, 1])].T
        between = (after - before) / np.maximum(2 * (2 * step - before - after), 1e-6)
        places = steepest[:, 0] + between.clip(-0.5, 0.5) - self._middle
        strength = (step / (step + 2 * _FAINT)) ** 2 * (step >= np.maximum(before, after)) + 1e-6
        for tolerance in (1, 0.5, 0.25, 0.25):
            weights = (
                strength / (1 + ((places - shift + slope * self._along) / tolerance) ** 2) ** 2
            )
            slope, shift = np.polyfit(-self._along, places, 1, w=np.sqrt(weights))
        spread = self._along - np.average(self._along, weights=weights)
        if abs(slope - _SLOPES[tilt]) * self._along[-1] > 2:
            return _Line(self._shifts[tilt], _SLOPES[tilt], 1e-6)
        on_line = np.abs(places - shift + slope * self._along) < 0.3 + self._along[-1] / 250
        return _Line(
            shift, slope, weights @ spread**2, float(np.mean(on_line & (strength > 0.005)))
        )

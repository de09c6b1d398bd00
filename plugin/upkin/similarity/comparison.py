"""What is left between two aligned pictures, once tone, blur and compression are allowed for."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.similarity.alignment import Overlay

Plane = NDArray[Any]

SAMPLES = 4000
_PERCENTILES = np.arange(1, 100) * SAMPLES // 100
CALM = 3.0
"""Compression leaves errors on flat ground as if it had this slope, in grey levels a pixel."""
NOISE_FLOOR = 0.6
"""In grey levels: what rounding and resampling leave, however clean the files."""
EDIT_SLACK = 0.05
"""The share of a change of tone that the model may get wrong, as where one channel clips."""


class Residual(NamedTuple):
    misfit: float
    """The usual error over the picture, against the strength of the detail around it."""
    spot: float
    """The worst local error, against the usual error: high where something has moved."""
    conflict: float
    """The share of the overlap where both show shapes, however faint, and not the same ones."""
    gain: float
    """By what factor one picture is brighter than the other throughout, from 1 up."""
    tone: float
    """How far the colours differ over broad areas, in levels."""
    colour: tuple[float, float]
    """How colourful each picture is, in levels."""


def compare(laid: Overlay) -> Residual:
    """Explain each picture as an edit of the other, and measure the better explanation."""
    first, second = _Layers(laid.first), _Layers(laid.second)
    places = np.flatnonzero(laid.inside)
    sample = np.random.default_rng(0).choice(places, SAMPLES)
    _, error, edit = min(
        (_explain(first, second, sample), _explain(second, first, sample)),
        key=lambda explanation: explanation[0],
    )
    # Uneven light, as from a scanner or a vignette, is no difference.
    weight = laid.inside.astype(np.float32)
    wide = (max(weight.shape) // 12 | 1,) * 2
    error -= cv2.blur(error * weight, wide) / (cv2.blur(weight, wide) + 1e-6)
    error = np.abs(cv2.GaussianBlur(error * weight, (0, 0), 0.8))
    # The calmer picture sets the tolerance, or a newcomer's own edges would excuse it.
    slopes = first.slope(), second.slope()
    slope = CALM + 0.85 * np.minimum(*slopes) + 0.15 * np.maximum(*slopes)
    misfit = float(np.quantile((error / slope).ravel()[sample], 0.85))
    ours, theirs = (layers.colour.reshape(-1, 3)[sample] for layers in (first, second))
    tone = float(np.abs(np.sort(ours, axis=0) - np.sort(theirs, axis=0)).mean(axis=0).max())
    # An edit of tone is least foreseeable in strong colours, where one channel clips.
    vivid = np.maximum(first.chroma, second.chroma) * min(1.0, max(0.0, tone - 2) / 10)
    tolerance = NOISE_FLOOR + misfit * slope + EDIT_SLACK * cv2.blur(edit + vivid, (5, 5))
    return Residual(
        misfit=misfit,
        spot=float(cv2.blur(error / tolerance, (3, 3)).ravel()[places].max()),
        conflict=_conflict(first.grey, second.grey, laid.inside),
        gain=_gain(first.grey.ravel()[sample], second.grey.ravel()[sample]),
        tone=tone,
        colour=(_colourfulness(ours), _colourfulness(theirs)),
    )


def _conflict(first: Plane, second: Plane, inside: NDArray[np.bool_]) -> float:
    """Compression loses faint shapes, but it does not put others in their place."""
    ours, theirs = (
        cv2.GaussianBlur(half, (0, 0), 0.7) - cv2.GaussianBlur(half, (0, 0), 2.5)
        for half in map(cv2.pyrDown, (first, second))
    )
    own, other, joint = (
        cv2.blur(product, (9, 9)) for product in (ours * ours, theirs * theirs, ours * theirs)
    )
    at_odds = (np.minimum(own, other) > 0.3**2) & (joint < 0.3 * np.sqrt(np.abs(own * other)))
    return float(np.mean(at_odds, where=cv2.pyrDown(inside.view(np.uint8)) > 0))


def _gain(first: Plane, second: Plane) -> float:
    """A tone curve leaves white near white; a longer exposure lifts all until it burns out."""
    dark, light = sorted(
        (np.quantile(grey, np.linspace(0.1, 0.99, 30)) for grey in (first, second)), key=sum
    )
    sound = (light > 25) & (light < 240)
    return (
        max(1.0, float(np.min(light[sound] / np.maximum(dark[sound], 1)))) if sound.any() else 1.0
    )


def _colourfulness(colours: Plane) -> float:
    return float(np.quantile(np.ptp(colours, axis=1), 0.9))


class _Layers:
    def __init__(self, pixels: Plane) -> None:
        self.pixels = pixels
        self.colour = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.7)
        self.grey = cv2.cvtColor(self.colour, cv2.COLOR_RGB2GRAY)
        self.red, self.blue = (self.colour[..., channel] - self.grey for channel in (0, 2))
        self.chroma = cv2.magnitude(self.red, self.blue)

    def slope(self) -> Plane:
        """The steepness nearby, in grey levels a pixel."""
        across, down = (
            cv2.Sobel(self.grey, -1, dx, dy, scale=1 / 8) for dx, dy in ((1, 0), (0, 1))
        )
        steepness = cv2.magnitude(across, down)
        return cv2.blur(cv2.dilate(steepness, np.ones((3, 3), np.uint8)), (5, 5))


def _matched(source: _Layers, target: _Layers, sample: NDArray[np.intp]) -> Plane:
    """The source in grey, once each channel has the histogram of the target's.

    The rarest tones at either end are only shifted, so that a small subject cannot be lost in them.
    """
    ours, theirs = (
        np.sort(layers.pixels.reshape(-1, 3)[sample], axis=0)[_PERCENTILES].T.astype(float)
        for layers in (source, target)
    )
    levels = np.arange(256)
    shifts = [np.interp(levels, old, new - old) for old, new in zip(ours, theirs, strict=True)]
    curves = np.clip(levels + shifts, 0, 255).T[None].astype(np.float32, order="C")
    grey = cv2.cvtColor(cv2.LUT(source.pixels, curves), cv2.COLOR_RGB2GRAY)
    return cv2.GaussianBlur(grey, (0, 0), 0.7)


def _explain(
    source: _Layers, target: _Layers, sample: NDArray[np.intp]
) -> tuple[float, Plane, Plane]:
    """Imitate the target with a tone curve, a channel mix and a blur of the source.

    Returns the share of the target's contrast that is left, what is left, and the edit's size.
    """
    grey = source.grey / 128 - 1
    square = grey * grey
    red, blue = source.red / 128, source.blue / 128
    tones = [
        np.ones_like(grey),
        grey,
        square,
        square * grey,
        _matched(source, target, sample) / 128 - 1,
    ]
    hues = [red, blue, red * grey, blue * grey, red * red + blue * blue]
    blurs = [cv2.GaussianBlur(grey, (0, 0), sigma) - grey for sigma in (1, 2)]
    terms = np.stack([*tones, *hues, *blurs]).reshape(-1, grey.size)
    known, wanted = terms[:, sample].astype(float), target.grey.ravel()[sample]
    # The ridge, and the low weight of outliers, keep the fit from painting over a small subject.
    ridge = np.diag([1e-9, 1e-6, 1e-5, 1e-5, 1e-6, *[3e-4] * len(hues), 1e-5, 1e-5])
    trust = np.where((wanted > 2) & (wanted < 252), 1, 0.01)
    for _ in range(3):
        weighted = known * (trust / trust.sum())
        mix = np.linalg.solve(weighted @ known.T + ridge, weighted @ wanted)
        guess = mix @ known
        trust = np.where((guess > 0) & (guess < 255), 1, 0.01) / (1 + ((guess - wanted) / 6) ** 2)
    toned, tinted, softened = (
        (mix[part].astype(np.float32) @ terms[part]).reshape(grey.shape)
        for part in (slice(len(tones)), slice(len(tones), -len(blurs)), slice(-len(blurs), None))
    )
    error = target.grey - np.clip(toned + tinted + softened, 0, 255)
    left = float(error.ravel()[sample].std() / (wanted.std() + 1))
    return left, error, np.abs(toned - source.grey) + 4 * np.abs(softened)

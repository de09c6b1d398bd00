"""What JPEG compression leaves in a picture, and what that tells of two files.

JPEG rounds the cosine transform of each block of 8 × 8 pixels to the steps in its table. A file
that is made from a JPEG still lies on those steps.
"""

import io
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upkin.photos.encoding import Encoding
from upkin.similarity.noise import LOW, Plane, as_blocks, coefficients


@dataclass(frozen=True)
class Patch:
    """A part of a picture, in RGB, that starts on the corner of a block."""

    pixels: NDArray[np.uint8]

    @cached_property
    def grey(self) -> Plane:
        return cv2.cvtColor(self.pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)

    @cached_property
    def coefficients(self) -> Plane:
        return coefficients(self.grey)

    @cached_property
    def unclipped(self) -> NDArray[np.bool_]:
        """By block. Where a decoder has cut values off, the steps are lost."""
        clipped = ((self.pixels == 0) | (self.pixels == 255)).any(axis=2)
        return np.asarray(~as_blocks(clipped).any(axis=1))


def gained_share(copy: Patch, source: Patch) -> float:
    """Of the coefficients that the source lacks in calm blocks, the share that the copy has."""
    ours, theirs = np.abs(copy.coefficients[:, 1:]), np.abs(source.coefficients[:, 1:])
    energy = np.square(theirs).sum(axis=1)
    calm = energy <= np.quantile(energy, 0.4)
    quiet = (theirs <= 1.2) & calm[:, None]
    return float((quiet & (ours >= 5)).sum() / max(int(quiet.sum()), 200))


def calm_energy_ratio(copy: Patch, source: Patch) -> float:
    """How much rougher the copy is than the source, in the calmer blocks."""
    ours, theirs = (np.square(each.coefficients[:, 1:]).mean(axis=1) for each in (copy, source))
    calm = ours + theirs <= np.quantile(ours + theirs, 0.4)
    return float((ours[calm].mean() + 2) / (theirs[calm].mean() + 2))


def evenness(own: Plane, imitated: Plane) -> float:
    """What an imitation misses in the calmer blocks, against what it misses in the busier."""
    missed, energy = (np.square(each[:, LOW]).mean(axis=1) for each in (own - imitated, imitated))
    calm, busy = energy <= np.quantile(energy, 0.25), energy >= np.quantile(energy, 0.75)
    return float(np.median(missed[calm]) / (np.median(missed[busy]) + 0.1))


def imitation(source: Patch, target: Patch) -> Plane:
    """The coefficients of the source, after the change of tone and sharpness that fits best."""
    red, green, blue = cv2.split(source.pixels.astype(np.float32) / 128 - 1)
    grey = source.grey / 128 - 1
    highest, lowest = cv2.max(red, cv2.max(green, blue)), cv2.min(red, cv2.min(green, blue))
    tones = [np.ones_like(grey), red, green, blue, highest, lowest, grey * grey, grey * grey * grey]
    blurs = [cv2.GaussianBlur(grey, (0, 0), sigma) - grey for sigma in (0.6, 1, 2)]
    terms = np.stack([*tones, *blurs]).reshape(-1, grey.size)
    sound = np.flatnonzero((target.grey > 3) & (target.grey < 252))[::7]
    known, wanted = terms[:, sound].astype(float), target.grey.ravel()[sound]
    mix = np.linalg.solve(known @ known.T + 1e-4 * np.eye(len(known)), known @ wanted)
    return coefficients((mix.astype(np.float32) @ terms).reshape(grey.shape))


def on_steps(imitated: Plane, jpeg: Patch, steps: Plane, telling: Plane) -> float:
    """Up to 1 if an imitation of a JPEG lies on its steps; near 0 if it is the JPEG's source.

    Only the `telling` frequencies count, and chance has been taken off.
    """
    turns = imitated[jpeg.unclipped] / steps
    counted = (np.abs(turns) > 0.5) & telling & (steps > 1) & (np.arange(64) > 0)
    # Fine steps are the first to drown in a later noise, so the coarse ones are also tried alone.
    parts = (turns[counted], turns[counted & (steps >= 10)])
    scores = [np.cos(2 * np.pi * t).mean() - 2.5 / np.sqrt(len(t)) for t in parts if len(t) >= 50]
    return float(max([0, *scores]))


def off_steps(source: Plane, jpeg: Patch, steps: Plane, slack: float) -> float:
    """The share of low frequencies in which a JPEG is not these coefficients, rounded."""
    errors = np.abs(jpeg.coefficients - source)[jpeg.unclipped][:, LOW]
    return float(np.mean(errors > steps[LOW] / 2 + slack)) if len(errors) >= 20 else 1.0


def saving_error(source: Patch, jpeg: Patch, encoding: Encoding) -> float:
    """How far the source, saved as the JPEG was, is from it. The same encoder leaves nothing."""
    file = io.BytesIO()
    image = Image.fromarray(source.pixels)
    image = image if len(encoding.tables) > 1 else image.convert("L")
    image.save(file, "JPEG", qtables=list(encoding.tables), subsampling=encoding.subsampling)
    again = np.asarray(Image.open(file).convert("RGB"))
    return float(cv2.absdiff(again, jpeg.pixels)[2:-2, 2:-2].mean())

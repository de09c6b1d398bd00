"""What JPEG compression leaves in a picture, and what that tells of two files.

JPEG rounds the cosine transform of each block of 8 × 8 pixels to the steps in its table. A file
that is made from a JPEG still lies on those steps. No compression makes a coefficient out of
nothing, but a sensor's noise does.
"""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upkin.photos.encoding import Encoding

Plane = NDArray[Any]

_BASIS = np.array([cv2.idct(row[None])[0] for row in np.eye(8)], np.float32)
_TRANSFORM = np.kron(_BASIS, _BASIS).T
_LOW = [1, 8, 16, 9, 2, 3, 10, 17, 24]  # The nine lowest frequencies, whose steps are finest.
_SAMPLED_BLOCKS = 256
_CLIPPED = -128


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
        return np.asarray(~_blocks(clipped).any(axis=1))


def coefficients(grey: Plane) -> Plane:
    """(blocks, 64)."""
    return _blocks(grey).astype(np.float32) @ _TRANSFORM


def _blocks(plane: Plane) -> Plane:
    rows, columns = plane.shape[0] // 8, plane.shape[1] // 8
    whole = plane[: 8 * rows, : 8 * columns]
    return whole.reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 64)


def noise_sample(grey: Plane, most: int = _SAMPLED_BLOCKS) -> bytes:
    """The lowest frequencies of some blocks, to be compared with another picture's."""
    blocks = _blocks(grey)
    blocks = blocks[np.linspace(0, len(blocks) - 1, min(len(blocks), most), dtype=int)]
    values = np.rint(blocks @ _TRANSFORM[:, _LOW]).clip(-127, 127)
    values[(blocks.min(axis=1) < 2) | (blocks.max(axis=1) > 253)] = _CLIPPED
    return values.astype(np.int8).tobytes()


def has_other_noise(first: bytes, second: bytes) -> bool:
    """Whether each of two samples often has a coefficient where the other has none.

    Compression only takes away, and grain only adds.
    """
    ours, theirs = _magnitudes(first), _magnitudes(second)
    seen = np.maximum(ours, theirs) < -_CLIPPED
    ours, theirs = ours[seen], theirs[seen]
    gained, lost = theirs[ours == 0], ours[theirs == 0]
    # Rounding to whole levels is enough to make the finest steps, but no others.
    for loud, share in ((2, 0.06), (4, 0.008)):
        counts = np.count_nonzero(gained >= loud), np.count_nonzero(lost >= loud)
        if min(counts) >= max(5, share * len(gained), 0.5 * max(counts)):
            return True
    return False


def are_equally_sharp(first: bytes, second: bytes) -> bool:
    """Whether the higher of the sampled frequencies stand to the lowest alike in both."""
    ours, theirs = _magnitudes(first), _magnitudes(second)
    seen = np.maximum(ours, theirs) < 127
    gains = ((ours * seen).sum(axis=0) + 1) / ((theirs * seen).sum(axis=0) + 1)
    return bool(0.9 < gains[5:].mean() / gains[:2].mean() < 1.11)


def _magnitudes(sample: bytes) -> Plane:
    return np.abs(np.frombuffer(sample, np.int8).reshape(-1, len(_LOW)).astype(np.int16))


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
    errors = np.abs(jpeg.coefficients - source)[jpeg.unclipped][:, _LOW]
    return float(np.mean(errors > steps[_LOW] / 2 + slack)) if len(errors) >= 20 else 1.0


def saving_error(source: Patch, jpeg: Patch, encoding: Encoding) -> float:
    """How far the source, saved as the JPEG was, is from it. The same encoder leaves nothing."""
    file = io.BytesIO()
    image = Image.fromarray(source.pixels)
    image = image if len(encoding.tables) > 1 else image.convert("L")
    image.save(file, "JPEG", qtables=list(encoding.tables), subsampling=encoding.subsampling)
    again = np.asarray(Image.open(file).convert("RGB"))
    return float(cv2.absdiff(again, jpeg.pixels)[2:-2, 2:-2].mean())

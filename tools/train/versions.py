"""Versions of a photo such as libraries hold: cropped, grey, faded, bordered, small, compressed."""

import io
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from upkin.features.scaling import Pixels, with_short_side
from upkin.features.wavelet import SIDE, central_square

Version = Callable[[Pixels, Generator], Pixels]

_BLOCK = 16


def grey(pixels: Pixels, random: Generator) -> Pixels:
    """Black and white, a third of the time with a sepia tone."""
    tone = (1.0, 0.9, 0.74) if random.random() < 1 / 3 else (1.0, 1.0, 1.0)
    return _bytes(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None] * np.array(tone))


def faded(pixels: Pixels, random: Generator) -> Pixels:
    """An old print: less colour, less contrast, lifted blacks, a cast, and some grain."""
    light = pixels.mean(axis=2, keepdims=True)
    pale = (light + (pixels - light) * random.uniform(0.3, 0.8)) / 255
    black = random.uniform(30, 80) + random.uniform((0, -10, -20), (30, 10, 15))
    white = random.uniform(205, 245) + random.uniform((0, -10, -35), (10, 5, 5))
    grain = random.normal(0, random.uniform(0, 2), light.shape)
    return _bytes(black + pale * (white - black) + grain)


def bordered(pixels: Pixels, random: Generator) -> Pixels:
    """A print with its white margin, of 2 to 12% of the short side, not quite even."""
    side = min(pixels.shape[:2])
    margins = side * random.uniform(0.03, 0.1) * random.uniform(0.8, 1.2, 4)
    top, bottom, left, right = margins.round().astype(int).tolist()
    paper = (random.uniform(235, 255) - np.array([0, 2, 10]) * random.random()).tolist()
    framed = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_CONSTANT, value=paper)
    return with_short_side(np.asarray(framed, np.uint8), side)


def training_version(pixels: Pixels, random: Generator) -> Pixels:
    """A random version of an upright photo. Three in ten look like scans."""
    pixels = _reframed(pixels, random)
    if random.random() < 0.3:
        changes = [(grey,), (faded,), (bordered,), (grey, bordered), (faded, bordered)]
        for change in changes[random.integers(len(changes))]:
            pixels = change(pixels, random)
    if random.random() < 0.06:
        pixels = with_short_side(pixels, int(random.integers(110, 200)))
    return pixels


def square_version(pixels: Pixels, random: Generator) -> Pixels:
    """A random version for the wavelet statistics alone, which see only the central square.

    It needs no reframing, whose enlarged crops lack the finest level. But that level also holds
    the traces of compression, so their direction and the place of their grid are made random.
    """
    if random.random() < 0.15:
        pixels = (grey, faded)[random.integers(2)](pixels, random)
    if random.random() < 0.6:
        axes = (0, int(random.integers(2)))
        pixels = saved_as_jpeg(pixels.swapaxes(*axes), int(random.integers(70, 96))).swapaxes(*axes)
    padded = np.pad(central_square(pixels), ((7, 7), (7, 7), (0, 0)), "symmetric")
    top, left = 7 + random.integers(-7, 8, 2) * (random.random(2) < 0.4)
    return padded[top : top + SIDE, left : left + SIDE]


def saved_as_jpeg(pixels: Pixels, quality: int) -> Pixels:
    """Always after turning: JPEG's tables are not symmetric, so its artefacts have a top."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(
        file, "JPEG", quality=quality, subsampling=0 if quality > 92 else 2
    )
    return np.asarray(Image.open(file))


def _reframed(pixels: Pixels, random: Generator) -> Pixels:
    """Crop so that about as many photos stand as lie, and the frame's shape tells nothing.

    Crops keep to the grid of the source's compression blocks, which then looks alike in any turn.
    """
    height, width = pixels.shape[:2]
    rows, columns = height // _BLOCK, width // _BLOCK
    if min(rows, columns) < 8:
        return pixels
    keep_rows, keep_columns = rows, columns
    draw = random.random()
    if width >= height and draw < 0.35:
        keep_columns = round(rows * random.uniform(0.68, 0.88))
    elif width >= height and draw < 0.5:  # as small as the standing crops, or size would tell
        keep_rows = round(rows * random.uniform(0.68, 0.88))
    top = random.integers(rows - keep_rows + 1) * _BLOCK
    left = round((columns - keep_columns) * random.beta(3, 3)) * _BLOCK
    return pixels[top : top + keep_rows * _BLOCK, left : left + keep_columns * _BLOCK]


def _bytes(values: np.ndarray) -> Pixels:
    return values.round().clip(0, 255).astype(np.uint8)

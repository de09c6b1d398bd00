"""Looking at one picture with the backbone."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.features.backbone.shape import EMBEDDING_SIZE, PATCH, SIZES
from upkin.features.runtime import open_session

_WIDEST = 2.5
"""Squashed further than this a panorama is unrecognisable, so only its middle is used."""


@dataclass(frozen=True)
class Look:
    tokens: NDArray[np.float32]
    """(blocks, 1 + patches, 384): the class token, then the patches row by row."""

    @property
    def embedding(self) -> NDArray[np.float32]:
        """768 values, not normalised: the last block's class token and mean patch token."""
        last = self.tokens[-1]
        return np.concatenate([last[0], last[1:].mean(axis=0)])


class Backbone:
    def __init__(self, model: Path | bytes) -> None:
        self._session = open_session(model, accelerate=True)

    def look(self, pixels: NDArray[np.uint8], size: int = EMBEDDING_SIZE) -> Look:
        """Run the network on an RGB picture, (height, width, 3), squashed to a square.

        The network is never told the frame's shape, which would hint at the orientation. It gets
        one picture a call, because int8 activations take their scale from the whole input.
        """
        side = size // PATCH
        patches = squash(pixels, size).reshape(side, PATCH, side, PATCH * 3).swapaxes(1, 2)
        first = sum((smaller // PATCH) ** 2 for smaller in SIZES[: SIZES.index(size)])
        inputs = {
            "patches": patches.reshape(1, side**2, -1).astype(np.float32),
            "places": np.arange(first, first + side**2, dtype=np.int64),
        }
        return Look(np.concatenate(self._session.run(None, inputs)))


def squash(pixels: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    height, width = pixels.shape[:2]
    longest = round(min(height, width) * _WIDEST)
    top, left = max(height - longest, 0) // 2, max(width - longest, 0) // 2
    middle = pixels[top : height - top, left : width - left]
    # One axis at a time: OpenCV averages areas only when no axis grows.
    for target in ((size, middle.shape[0]), (size, size)):
        grows = target[0] * target[1] > middle.shape[0] * middle.shape[1]
        method = cv2.INTER_CUBIC if grows else cv2.INTER_AREA
        middle = np.asarray(cv2.resize(middle, target, interpolation=method), np.uint8)
    return middle

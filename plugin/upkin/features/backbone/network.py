"""Looking at one picture with the backbone."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from upkin.features.backbone.shape import EMBEDDING_SIZE, PATCH, SIZES
from upkin.features.runtime import open_session
from upkin.features.scaling import squash


@dataclass(frozen=True)
class Look:
    tokens: NDArray[np.float32]
    """(blocks, 1 + patches, 384): the class token, then the patches row by row."""

    @property
    def embedding(self) -> NDArray[np.float32]:
        """768 values, not normalised: the last block's class token and mean patch token."""
        last = self.tokens[-1]
        return np.concatenate([last[0], last[1:].mean(axis=0)])

    @property
    def layout(self) -> NDArray[np.float32]:
        """What is in the picture and where: (blocks, `POOLS`, 384), flattened.

        The pools are the class token, the mean patch token, and that mean weighted by a ramp from
        top to bottom and by one from left to right.
        """
        side = math.isqrt(self.tokens.shape[1] - 1)
        ramp = (np.arange(side, dtype=np.float32) + 0.5) * 2 / side - 1
        down, across = np.repeat(ramp, side), np.tile(ramp, side)
        weights = np.stack([np.ones_like(down), down, across])
        means = weights @ self.tokens[:, 1:] / np.float32(side**2)
        return np.concatenate([self.tokens[:, :1], means], axis=1).ravel()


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

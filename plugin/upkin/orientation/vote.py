"""What the SVMs of the vote take: how a picture's features differ between its four turns.

Whatever depends only on what is shown is the same in every turn, and cancels. One look has no such
help, and leans on where things are in the frame. Those cues mislead all four looks alike, so the
vote leaves them out.
"""

import numpy as np
from numpy.typing import NDArray

from upkin.features.backbone.shape import BLOCKS, POOLS, WIDTH


def ballot(views: NDArray[np.float32]) -> NDArray[np.float32]:
    """`views` is (..., 4, values): wavelet statistics and `Look.layout` in each of `TURNS`."""
    statistics = views[..., : -len(BLOCKS) * POOLS * WIDTH]
    embedding = views[..., -POOLS * WIDTH :][..., : 2 * WIDTH]
    level, right, over, left = np.moveaxis(np.concatenate([statistics, embedding], axis=-1), -2, 0)
    tokens = np.s_[..., -2 * WIDTH :]  # the statistics hardly change in a half turn
    contrasts = [level + over - right - left, (level - over)[tokens], (right - left)[tokens]]
    return np.concatenate(contrasts, axis=-1)

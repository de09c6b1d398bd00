"""Edge direction histograms (Wang and Zhang, 2001), the second baseline in Lyu's paper."""

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.features.scaling import Pixels, middle, with_short_side

GRID = 5
DIRECTIONS = 12
_SHORT_SIDE = 128


def edge_directions(pixels: Pixels) -> NDArray[np.float32]:
    """300 values for an RGB picture: (row, column, direction), flattened.

    Direction 0 is a gradient that brightens to the right, 3 one that brightens downwards. The
    paper counts edge pixels into 945 values. Here every pixel votes with the root of its gradient's
    magnitude, the directions are signed, and the result is the root of each bin's share.
    """
    # Not squashed: that would tilt every edge towards the frame's short axis.
    grey = np.asarray(cv2.cvtColor(middle(pixels), cv2.COLOR_RGB2GRAY), np.uint8)
    grey = with_short_side(grey, _SHORT_SIDE)
    magnitude, angle = cv2.cartToPolar(
        cv2.Scharr(grey, cv2.CV_32F, 1, 0), cv2.Scharr(grey, cv2.CV_32F, 0, 1)
    )
    direction = np.rint(angle * (DIRECTIONS / (2 * np.pi))).astype(np.intp) % DIRECTIONS
    row, column = (((np.arange(side) + 0.5) * GRID / side).astype(np.intp) for side in grey.shape)
    bins = (row[:, None] * GRID + column) * DIRECTIONS + direction
    votes = np.bincount(bins.ravel(), np.sqrt(magnitude).ravel(), GRID**2 * DIRECTIONS)
    return np.sqrt(votes / max(votes.mean(), 1e-6)).astype(np.float32)

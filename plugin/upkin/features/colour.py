"""Block colour moments (Vailaya, Zhang and Jain, 1999), the first baseline in Lyu's paper."""

import cv2
import numpy as np
from numpy.typing import NDArray

from upkin.features.scaling import Pixels, squash

GRID = 6
_CELL = 12


def colour_moments(pixels: Pixels) -> NDArray[np.float32]:
    """216 values for an RGB picture: (moment, row, column, L or u or v), flattened.

    The moments are the mean and the root of the deviation, on a 6 × 6 grid. The paper has 288.
    """
    luv = cv2.cvtColor(squash(pixels, GRID * _CELL), cv2.COLOR_RGB2Luv).astype(np.float32)
    cells = luv.reshape(GRID, _CELL, GRID, _CELL, 3).transpose(0, 2, 4, 1, 3).reshape(-1, _CELL**2)
    return np.concatenate([cells.mean(axis=1), np.sqrt(cells.std(axis=1))])

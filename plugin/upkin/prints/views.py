"""What the network is shown. Training and use share these sizes."""

import numpy as np
from numpy.typing import NDArray

GLANCE = 128
"""The side of the square view that tells whether a picture may be a page at all."""
OVERVIEW = 256
"""The side of a square with as many pixels as the view of a whole page."""
CLOSE_UP = 160
"""The side of the square view of one print."""
MARGIN = 24
"""The pixels of a close-up on each side of where the picture is believed to be."""
CORE_INSET = 0.11
"""How far a picture's core lies within its sides, as a share of the shorter."""
MAPS = ("pictures", "cores", "picture", "sheet")
"""The network's maps, at half the size of its view. For a page: all pictures, and their middles,
which never touch. For a close-up: the one picture, and the same with its border."""


def planes(views: NDArray[np.uint8], *, close: bool) -> NDArray[np.float32]:
    """RGB views, (n, height, width, 3), as (n, 4, height, width). The fourth marks a close-up."""
    count, height, width, _ = views.shape
    result = np.zeros((count, 4, height, width), np.float32)
    result[:, :3] = views.transpose(0, 3, 1, 2)
    result[:, :3] -= 116
    result[:, :3] /= 58
    result[:, 3, MARGIN:-MARGIN, MARGIN:-MARGIN] = close
    return result

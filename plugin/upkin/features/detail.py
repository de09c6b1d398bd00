"""Whether a picture shows anything at all."""

import cv2
import numpy as np

from upkin.features.scaling import Pixels, squash

_SIDE = 64  # coarse enough to average grain away
_MARGIN = 10  # leaves out the corners of a print's border or a slide's mount
_GRAIN = 5.0
_JAGGEDNESS = 0.006  # the steps of a slanted edge, against the picture's variance
_FEWEST_CORNERS = 4


def is_featureless(pixels: Pixels) -> bool:
    """True of a blank frame, a smooth gradient, or a frame that is half dark and half light.

    None of these has corners: places where the brightness changes in two directions.
    """
    grey = squash(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8), _SIDE)
    corners = cv2.cornerMinEigenVal(grey.astype(np.float32), blockSize=3)
    inner = corners[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    return int(np.count_nonzero(inner > _GRAIN + _JAGGEDNESS * grey.var())) < _FEWEST_CORNERS

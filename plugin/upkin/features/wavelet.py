"""The 216 natural image statistics of Lyu, "Automatic image orientation determination with natural
image statistics", ACM Multimedia 2005.

Departures from the paper:

- The short side is scaled to 256 first, since a 256-pixel crop of a large photo holds no scene.
- The predictors have a slight ridge and the variances a floor. In a grey photo the other channels
  predict exactly, and the paper's error statistics are 0/0.
- Every value is compressed by sign(x) log(1 + |x|).

Choices that the paper leaves open: the filter is `qmf9`, and the threshold is 1 on a scale of 255.
The horizontal subband has the neighbours of the vertical one. The diagonal subband has the vertical
and the horizontal one where those have the diagonal one and its parent.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from upkin.features.pyramid import Floats, qmf_pyramid
from upkin.features.scaling import Pixels, middle, with_short_side

SIDE = 256
_LEVELS = 4
_THRESHOLD = 1.0
_RIDGE = 1e-4
_VARIANCE_FLOOR = 1e-3
_SMALLEST_PREDICTION = 1e-2
_VERTICAL, _HORIZONTAL, _DIAGONAL = range(3)


def wavelet_statistics(pixels: Pixels) -> Floats:
    """216 values for an RGB picture, (height, width, 3), of any size.

    Reshaped to (2, 3, 3, 3, 4) the axes are: coefficients or prediction errors; level, finest
    first; subband (vertical, horizontal, diagonal); channel; mean, variance, skewness, kurtosis.
    """
    planes = central_square(pixels).transpose(2, 0, 1).astype(np.float32, order="C")
    by_channel = [qmf_pyramid(plane, _LEVELS) for plane in planes]
    levels = [np.stack(bands, axis=1) for bands in zip(*by_channel, strict=True)]
    magnitudes = [np.abs(level) for level in levels]
    sums = [_power_sums(plane.ravel()) for level in levels[:-1] for b in level for plane in b]
    for level, parent in pairwise(magnitudes):
        sums += [_power_sums(errors) for errors in _prediction_errors(level, parent)]
    count, mean, second, third, fourth = np.array(sums, np.float64).T
    variance = second / count
    floored = variance + _VARIANCE_FLOOR
    values = np.stack([mean, variance, third / count / floored**1.5, fourth / count / floored**2])
    return (np.sign(values) * np.log1p(np.abs(values))).T.ravel().astype(np.float32)


def on_its_side(statistics: Floats) -> Floats:
    """The statistics of the same picture after a quarter turn: two subbands change places.

    The filters are symmetric, so a half turn or a mirror only shifts where they are sampled.
    """
    return statistics.reshape(2, 3, 3, -1)[:, :, [_HORIZONTAL, _VERTICAL, _DIAGONAL]].ravel()


def central_square(pixels: Pixels) -> Pixels:
    pixels = with_short_side(middle(pixels), SIDE)
    # On a multiple of 16, or the phase of a small JPEG's blocks would tell the frame's long axis.
    top, left = ((side - SIDE + 16) // 32 * 16 for side in pixels.shape[:2])
    return pixels[top : top + SIDE, left : left + SIDE]


def _prediction_errors(level: Floats, parent: Floats) -> list[Floats]:
    """Equations 1 to 4, for magnitudes of shape (subband, channel, rows, columns)."""
    above = parent.repeat(2, axis=3).repeat(2, axis=2)
    padded = np.pad(level, ((0, 0), (0, 0), (1, 1), (1, 1)), mode="reflect")
    planes = np.empty((10, *level.shape[2:]), np.float32)  # the target, then its nine neighbours
    errors = []
    for band, channel in np.ndindex(3, 3):
        around = padded[band, channel]
        planes[0] = level[band, channel]
        planes[1], planes[2] = around[1:-1, :-2], around[1:-1, 2:]
        planes[3], planes[4] = around[:-2, 1:-1], around[2:, 1:-1]
        planes[5] = above[band, channel]
        if band == _DIAGONAL:
            planes[6], planes[7] = level[_VERTICAL, channel], level[_HORIZONTAL, channel]
        else:
            planes[6], planes[7] = above[_DIAGONAL, channel], level[_DIAGONAL, channel]
        planes[8], planes[9] = level[band, channel - 1], level[band, channel - 2]
        kept = planes.reshape(10, -1).take(np.flatnonzero(planes[0] > _THRESHOLD), axis=1)
        errors.append(_log_errors(kept))
    return errors


def _log_errors(rows: Floats) -> Floats:
    """How far least squares over the other rows misses the first."""
    products = (rows @ rows.T)[1:].astype(np.float64)
    gram = products[:, 1:]
    gram.flat[::10] += _RIDGE * (gram.trace() / 9 + 1)
    weights = np.linalg.solve(gram, products[:, 0]).astype(np.float32)
    return np.log(rows[0] / np.maximum(np.abs(weights @ rows[1:]), _SMALLEST_PREDICTION))


def _power_sums(values: NDArray[np.float32]) -> tuple[float, ...]:
    """The count, the mean, and the sums of the 2nd to 4th powers about the mean."""
    count = max(len(values), 1)
    mean = values.sum() / np.float32(count)
    centred = values - mean
    squares = centred * centred
    return (
        count,
        float(mean),
        *map(float, (centred @ centred, squares @ centred, squares @ squares)),
    )

import numpy as np
import pytest
import skimage.data
from scipy import stats

from upkin.features.pyramid import qmf_pyramid
from upkin.features.wavelet import on_its_side, wavelet_statistics

PHOTO = skimage.data.astronaut()[::2, ::2].copy()
COEFFICIENTS, ERRORS = 0, 1
V, H, D = range(3)


def statistics(pixels):
    return wavelet_statistics(pixels).reshape(2, 3, 3, 3, 4)


def four_moments(values):
    moments = [values.mean(), values.var(), stats.skew(values), stats.kurtosis(values) + 3]
    return np.sign(moments) * np.log1p(np.abs(moments))


@pytest.mark.parametrize("level", range(3))
def test_green_vertical_subband_follows_the_papers_equations(level):
    red, green, blue = (qmf_pyramid(PHOTO[..., c].astype(np.float32), 4) for c in range(3))
    here, parent = np.abs(green[level]), np.abs(green[level + 1])
    y, x = np.nonzero(here[V] > 1)
    around = np.pad(here[V], 1, mode="reflect")
    neighbours = [around[y + 1 + dy, x + 1 + dx] for dy, dx in ((0, -1), (0, 1), (-1, 0), (1, 0))]
    neighbours += [parent[V][y // 2, x // 2], parent[D][y // 2, x // 2], here[D][y, x]]
    neighbours += [np.abs(blue[level][V][y, x]), np.abs(red[level][V][y, x])]
    q, v = np.array(neighbours, np.float64).T, here[V][y, x]
    errors = np.log(v) - np.log(np.abs(q @ np.linalg.lstsq(q, v)[0]))

    ours = statistics(PHOTO)[:, level, V, 1]
    np.testing.assert_allclose(ours[COEFFICIENTS], four_moments(green[level][V].ravel()), atol=1e-3)
    np.testing.assert_allclose(ours[ERRORS], four_moments(errors), atol=0.06)


def test_transposing_swaps_the_vertical_and_horizontal_statistics():
    swapped = statistics(PHOTO.swapaxes(0, 1))[:, :, [H, V, D]]
    np.testing.assert_allclose(swapped, statistics(PHOTO), atol=0.01)


@pytest.mark.parametrize("quarters", [1, 3])
def test_the_statistics_of_a_turned_photo_follow_from_its_own(quarters):
    own, turned = wavelet_statistics(PHOTO), wavelet_statistics(np.rot90(PHOTO, quarters).copy())
    variances = np.s_[1:108:4]
    assert np.abs(own - turned)[variances].max() > 0.4
    np.testing.assert_allclose(on_its_side(own)[variances], turned[variances], atol=0.2)


def test_a_grey_photo_has_calm_error_statistics():
    assert np.abs(statistics(PHOTO[..., [1, 1, 1]])[ERRORS]).max() < 0.05


def test_only_the_central_square_counts():
    wide = np.pad(PHOTO, ((0, 0), (64, 64), (0, 0)), constant_values=200)
    assert np.array_equal(statistics(wide), statistics(PHOTO))

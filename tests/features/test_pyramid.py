import numpy as np
import pyrtools
import pytest

from upkin.features.pyramid import qmf_pyramid


@pytest.mark.parametrize("shape", [(256, 256), (96, 160)])
def test_every_subband_is_that_of_pyrtools(shape):
    plane = np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)
    reference = pyrtools.pyramids.WaveletPyramid(plane, height=4, filter_name="qmf9").pyr_coeffs
    for level, (vertical, horizontal, diagonal) in enumerate(qmf_pyramid(plane, 4)):
        for band, ours in enumerate((horizontal, vertical, diagonal)):
            np.testing.assert_allclose(ours, reference[level, band], atol=2e-3)


def test_vertical_stripes_land_in_the_vertical_subband():
    stripes = np.tile(np.array([0, 200], np.float32), (64, 32))
    vertical, horizontal, diagonal = np.abs(qmf_pyramid(stripes, 1)[0]).mean(axis=(1, 2))
    assert vertical > 100 * max(horizontal, diagonal)

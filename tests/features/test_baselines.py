import numpy as np
import pytest
import skimage.data

from upkin.features.colour import colour_moments
from upkin.features.detail import is_featureless
from upkin.features.edges import edge_directions
from upkin.features.wavelet import wavelet_statistics


def test_colour_moments_say_where_the_light_and_the_texture_are():
    pixels = np.zeros((144, 216, 3), np.uint8)
    pixels[:24] = 255
    pixels[120:, :18] = 255
    means, deviations = colour_moments(pixels).reshape(2, 6, 6, 3)[..., 0]
    assert (means[0] == 255).all() and (means[1:5] == 0).all()
    assert np.argwhere(deviations > 0).tolist() == [[5, 0]]


@pytest.mark.parametrize(("quarters", "direction"), [(0, 0), (1, 3), (2, 6), (3, 9)])
def test_edge_directions_are_signed(quarters, direction):
    ramp = np.broadcast_to(np.arange(128, dtype=np.uint8)[None, :, None], (128, 128, 3))
    cells = edge_directions(np.rot90(ramp, -quarters).copy()).reshape(25, 12)
    assert (cells.argmax(axis=1) == direction).all()


def test_the_frames_shape_does_not_tilt_edge_directions():
    y, x = np.mgrid[:128, :300]
    slope = (128 + 100 * np.sin((x * np.cos(np.pi / 6) + y / 2) / 9)).astype(np.uint8)
    totals = edge_directions(np.dstack([slope] * 3)).reshape(25, 12).sum(axis=0)
    assert set(totals.argsort()[-2:]) == {1, 7}


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (700, 2), (85, 128), (256, 9000)])
@pytest.mark.parametrize("brightest", [0, 255])
def test_any_shape_gives_finite_features(shape, brightest):
    pixels = np.random.default_rng(0).integers(brightest + 1, size=(*shape, 3), dtype=np.uint8)
    for measure, count in (
        (wavelet_statistics, 216),
        (colour_moments, 216),
        (edge_directions, 300),
    ):
        values = measure(pixels)
        assert values.shape == (count,) and values.dtype == np.float32
        assert np.isfinite(values).all()


def test_a_dark_or_simple_photo_is_not_featureless():
    assert not is_featureless(skimage.data.chelsea() // 8)
    assert not is_featureless(skimage.data.rocket())

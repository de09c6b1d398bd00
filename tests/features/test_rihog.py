import cv2
import numpy as np
import pytest
from skimage import data

from upkin.core.orientation import Orientation
from upkin.features.rihog import PATCH, grey_patch, mirrored, rihog

Y, X = np.indices((PATCH, PATCH), np.float32) - (PATCH - 1) / 2


@pytest.fixture(scope="module")
def cat():
    return data.chelsea()


def test_the_papers_descriptor_is_80_values_of_unit_length(cat):
    descriptor = rihog(grey_patch(cat))
    assert descriptor.shape == (80,)
    assert descriptor.min() >= 0
    assert np.linalg.norm(descriptor) == pytest.approx(1)


@pytest.mark.parametrize("orientation", Orientation)
@pytest.mark.parametrize(("rings", "bins"), [(10, 8), (3, 5), (1, 13), (13, 1)])
def test_turns_change_nothing_and_a_mirror_permutes_the_bins(cat, orientation, rings, bins):
    original = rihog(grey_patch(cat), rings, bins)
    shown = rihog(grey_patch(orientation.apply(cat)), rings, bins)
    assert shown.shape == (rings * bins,)
    assert shown == pytest.approx(
        mirrored(original, bins) if orientation.mirrored else original, abs=1e-4
    )


@pytest.mark.parametrize("degrees", [7, 37, 135, 251])
def test_any_rotation_about_the_centre_stays_closer_than_another_photo(cat, degrees):
    square = data.astronaut()
    warp = cv2.getRotationMatrix2D((255.5, 255.5), degrees, 1)
    turned = cv2.warpAffine(square, warp, (512, 512), borderMode=cv2.BORDER_REFLECT)
    original = rihog(grey_patch(square))
    assert original @ rihog(grey_patch(turned)) > 0.995
    assert original @ rihog(grey_patch(cat)) < 0.98


@pytest.mark.parametrize(("slope", "bins"), [(1, [3, 4]), (-1, [0, 7])])
def test_a_cone_fills_the_two_bins_beside_the_radius(slope, bins):
    rings = rihog(128 - slope * np.hypot(X, Y)).reshape(10, 8)
    assert np.square(rings[:, bins]).sum() > 0.999


def test_rings_run_from_the_inside_out():
    rings = rihog(np.float32(255) * (np.hypot(X, Y) < 12.5)).reshape(10, 8)
    assert np.flatnonzero(rings.any(axis=1)).tolist() == [2]


def test_clipping_evens_out_strong_edges():
    radius = np.hypot(X, Y)
    steps = 200 * np.clip(radius - 11, 0, 3) / 3 + 40 * np.clip(radius - 31, 0, 3) / 3
    rings = rihog(steps).reshape(10, 8)
    assert rings[2].max() == pytest.approx(rings[6].max())


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (171, 256)])
def test_one_tone_has_no_gradients(shape):
    assert not rihog(grey_patch(np.full((*shape, 3), 201, np.uint8))).any()

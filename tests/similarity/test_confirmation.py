from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests.similarity.scenes import exposed, framed, page, seen_from, watermarked, with_visitor
from tools.evaluate.copy_makers import COPIES, recompressed
from upkin.core.orientation import Orientation
from upkin.similarity.alignment import Picture, align_frames, align_landmarks
from upkin.similarity.confirmation import confirm, differences
from upkin.similarity.landmarks import find_landmarks
from upkin.similarity.link import Difference

AS_IT_IS = Orientation.NORMAL, Orientation.NORMAL


@pytest.fixture(scope="module")
def photos():
    return [cv2.resize(photo(), (384, 256), interpolation=3) for photo in (data.coffee, data.cat)]


def reduced(pixels):
    height, width = pixels.shape[:2]
    scale = min(1, 256 / min(height, width))
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return Picture(small, width * height)


def prove(first, second):
    a, b = reduced(first), reduced(np.asarray(recompressed(Image.fromarray(second))))
    rough = align_landmarks(find_landmarks(a.pixels), a.size, find_landmarks(b.pixels), b.size)
    return confirm(a, b, [align_frames(a, b), rough])


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("quarter turn", {"turned"}),
        ("mirror", {"mirrored"}),
        ("40% size", {"smaller"}),
        ("strong JPEG", {"resaved"}),
        ("grey", {"grey"}),
        ("toned", {"toned"}),
        ("crop to half", {"cropped"}),
        ("any tilt", {"tilted", "bordered"}),
        ("rescan", {"tilted", "bordered"}),
    ],
)
def test_each_kind_of_copy_is_confirmed_and_named(photos, kind, words):
    for seed, photo in enumerate(photos):
        proof = prove(photo, np.asarray(COPIES[kind](Image.fromarray(photo), Random(seed))))
        found = differences(proof, *AS_IT_IS)
        assert set(found.words) == words if len(words) == 1 else set(found.words) >= words


@pytest.mark.parametrize("way", Orientation)
def test_a_crop_is_found_in_all_eight_orientations(photos, way):
    proof = prove(photos[0], way.apply(photos[0][:200, 90:]))
    found = differences(proof, *AS_IT_IS)
    assert (Difference.MIRRORED in found) == way.mirrored
    assert differences(proof, way, Orientation.NORMAL).words == ("cropped",)
    assert differences(proof, Orientation.NORMAL, way.inverse()).words == ("cropped",)


def test_a_small_part_is_a_crop_only_if_it_has_no_more_pixels_than_a_crop_could():
    view = data.coffee()
    part, trimmed = view[80:320, 150:470], view[:360, 40:]
    reduced_view = cv2.resize(view, (300, 200), interpolation=cv2.INTER_AREA)
    assert differences(prove(view, part), *AS_IT_IS).words == ("cropped",)
    assert prove(reduced_view, part) is prove(part, reduced_view) is None
    assert differences(prove(reduced_view, trimmed), *AS_IT_IS).words == ("cropped", "larger")


def test_a_print_photographed_at_an_angle_is_a_copy_but_a_keystone_without_margin_is_not(photos):
    keystone = np.array([[1, 0.01, 20], [0.01, 1, 15], [6e-5, 5e-5, 1]])
    on_a_table = cv2.warpPerspective(photos[0], keystone, (420, 290), borderValue=(250,) * 3)
    assert "bordered" in differences(prove(photos[0], on_a_table), *AS_IT_IS).words
    assert prove(photos[0], on_a_table[30:250, 30:380]) is None


def test_a_copy_with_burnt_out_highlights_is_toned(photos):
    assert differences(prove(photos[0], exposed(photos[0], 0.9)), *AS_IT_IS).words == ("toned",)


@pytest.mark.parametrize("size", [(1, 1), (9, 7), (24, 16), (2000, 3), (14, 900), (60, 40)])
def test_tiny_and_thin_pictures_are_never_mistaken(photos, size):
    first, second = (cv2.resize(photo, size, interpolation=cv2.INTER_AREA) for photo in photos)
    assert prove(first, second) is None
    assert prove(photos[0], second) is None


def test_a_page_is_a_copy_of_itself():
    assert prove(page(1), page(1))


@pytest.mark.parametrize(
    "make",
    [
        lambda a, b: (with_visitor(a, 100), with_visitor(a, 104)),
        lambda a, b: (exposed(a, -1), exposed(a, 1)),
        lambda a, b: (page(1), page(2)),
        lambda a, b: (framed(a), framed(b)),
        lambda a, b: (watermarked(a), watermarked(b)),
        lambda a, b: (seen_from(a), seen_from(a, pan=0.15)),
        lambda a, b: (seen_from(a), seen_from(a, pan=3)),
        lambda a, b: (seen_from(a), seen_from(a, pan=4, zoom=1.4)),
        lambda a, b: (a[:, :300], a[:, 84:]),
    ],
    ids=["tripod", "bracket", "page", "frame", "mark", "tremble", "pan", "zoom", "two crops"],
)
def test_other_exposures_are_no_copies(photos, make):
    for first, second in (make(*photos), make(*photos[::-1])):
        assert prove(first, second) is None
        assert prove(second, first) is None

import itertools

import numpy as np
import pytest
from PIL import Image, ImageOps

from upkin.core.orientation import TURNS, Orientation

PIXELS = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
PAIRS = list(itertools.product(Orientation, repeat=2))


@pytest.mark.parametrize("orientation", Orientation)
def test_shows_what_pillow_shows(orientation):
    image = Image.fromarray(PIXELS)
    image.getexif()[0x0112] = int(orientation)
    assert np.array_equal(orientation.apply(PIXELS), ImageOps.exif_transpose(image))


def test_composition_is_one_after_the_other():
    for first, second in PAIRS:
        assert np.array_equal(first.then(second).apply(PIXELS), second.apply(first.apply(PIXELS)))


def test_group_laws():
    for a in Orientation:
        assert a.then(Orientation.NORMAL) == Orientation.NORMAL.then(a) == a
        assert a.then(a.inverse()) == a.inverse().then(a) == Orientation.NORMAL
        for b, c in PAIRS:
            assert a.then(b).then(c) == a.then(b.then(c))


def test_turn_to_finds_the_same_top_and_keeps_the_mirror():
    for shown, upright in PAIRS:
        turn = shown.turn_to(upright)
        result = shown.turned(turn)
        assert turn in TURNS
        assert result.mirrored == shown.mirrored
        assert set(result.apply(PIXELS)[0].flat) == set(upright.apply(PIXELS)[0].flat)
        assert result.turn_to(upright) == 0


@pytest.mark.parametrize("value", [0, 9, -1, 65535, None, "", "left"])
def test_a_value_out_of_range_counts_as_1(value):
    assert Orientation.from_exif(value) == Orientation.NORMAL

import numpy as np
import pytest

from tests.album import picture
from tests.similarity.scenes import blank
from upkin.core.orientation import Orientation
from upkin.similarity.alignment import align_landmarks
from upkin.similarity.landmarks import (
    LANDMARKS_SIZE,
    count_landmarks,
    count_votes,
    find_landmarks,
    read_landmarks,
)


def landmarks(*pictures):
    return read_landmarks([find_landmarks(pixels) for pixels in pictures])


def test_landmarks_agree_for_a_copy_in_any_orientation_and_not_for_other_pictures():
    copies = landmarks(*(way.apply(picture(1)[20:, :200]) for way in Orientation))
    others = landmarks(*map(picture, range(2, 10)))
    original = landmarks(*[picture(1)] * 8)
    assert count_votes(original, copies).min() >= 5
    assert count_votes(original, others).max() <= 2


def test_landmarks_place_a_mirrored_crop_within_a_few_pixels():
    crop = Orientation.MIRROR.apply(picture(1)[20:, :200])
    warp = align_landmarks(find_landmarks(picture(1)), (240, 180), find_landmarks(crop), (200, 160))
    assert warp @ [60, 90, 1] == pytest.approx([139, 70, 1], abs=3)


@pytest.mark.parametrize(
    "pixels",
    [blank(128, 0, noise=4), np.zeros((1, 1, 3), np.uint8), np.zeros((2, 9000, 3), np.uint8)],
)
def test_a_blank_frame_of_any_shape_has_none_and_agrees_with_nothing(pixels):
    assert len(find_landmarks(pixels)) == LANDMARKS_SIZE
    none = landmarks(pixels)
    assert count_landmarks(none) == count_votes(none, none) == 0

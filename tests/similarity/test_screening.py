import numpy as np
import pytest

from tests.album import picture
from tests.similarity.scenes import blank
from upkin.similarity.landmarks import find_landmarks, read_landmarks
from upkin.similarity.screening import screen

DARK = blank(5, 0, noise=3)


@pytest.mark.parametrize(
    ("pair", "cosine", "same_folder", "may_be_copies", "scene"),
    [
        ((picture(1), picture(1)[30:, 50:]), 0.5, False, True, True),
        ((picture(1), picture(1)[30:, 50:]), np.nan, False, True, True),
        ((picture(1), picture(2)), 0.7, True, False, False),
        ((picture(1), picture(2)), 0.88, True, False, True),
        ((picture(1), picture(2)), 0.88, False, False, False),
        ((DARK, DARK), 1.0, True, False, False),
    ],
    ids=["overlap", "no embedding", "alike", "another angle", "a look-alike elsewhere", "blank"],
)
def test_what_descriptors_alone_decide(pair, cosine, same_folder, may_be_copies, scene):
    first, second = (read_landmarks([find_landmarks(pixels)]) for pixels in pair)
    found = screen(first, second, np.array([cosine]), np.array([False]), np.array([same_folder]))
    assert (found.may_be_copies[0], found.scene[0] > 0) == (may_be_copies, scene)

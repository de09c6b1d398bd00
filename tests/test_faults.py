"""A few of the kills that `python -m tools.faults` makes by the hundred."""

import sys

import pytest
from PIL import Image
from skimage import data

from tools.faults.trials import SCENARIOS, Trials


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_killed_command_is_finished_by_the_next(name, tmp_path):
    photos = (data.coffee(), data.astronaut(), data.rocket(), data.camera())
    sources = [tmp_path / f"{number}.png" for number in range(len(photos))]
    for pixels, path in zip(photos, sources, strict=True):
        Image.fromarray(pixels).save(path)
    trials = Trials(SCENARIOS[name], sources, tmp_path)
    points = trials.points(3, seed=0)
    assert {point: trials.differences(point) for point in points} == {point: [] for point in points}

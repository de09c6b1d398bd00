import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

from tests.pages import BORDER, scan
from tools.pages.canvas import rectangle
from upkin.core.orientation import Orientation
from upkin.photos.decode import read_photo
from upkin.prints.edges import snap
from upkin.prints.find import WORKING_SIDE, _glance, _look, find_prints
from upkin.prints.geometry import Box, area, cut, size_of
from upkin.prints.upright import turns_of


@pytest.mark.parametrize(
    "ground", [(250, 250, 250), (130, 130, 130), (15, 15, 15), (190, 160, 110)]
)
def test_prints_are_found_in_reading_order_without_their_border(ground):
    page, truth = scan(ground=ground)
    found = find_prints(np.asarray(page))
    assert len(found) == 3
    for outline, corners in zip(found, truth, strict=True):
        assert np.abs(outline.picture - corners).max() < 2


def test_the_sheet_takes_in_the_border():
    page, truth = scan()
    for outline, corners in zip(find_prints(np.asarray(page)), truth, strict=True):
        grown = np.subtract(size_of(outline.sheet), size_of(corners))
        assert grown == pytest.approx([2 * BORDER] * 2, abs=8)


@pytest.mark.parametrize(
    "name", ["astronaut", "coffee", "rocket", "camera", "page", "coins", "brick"]
)
def test_an_ordinary_picture_has_no_print(name):
    pixels = np.atleast_3d(getattr(skimage.data, name)())
    assert find_prints(np.broadcast_to(pixels, (*pixels.shape[:2], 3)).copy()) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (70, 300), (600, 800)])
def test_a_blank_of_any_size_has_no_print(shape):
    assert find_prints(np.full((*shape, 3), 250, np.uint8)) == []


def test_each_real_scan_has_one_print(shared):
    for path in (shared / "photos" / "scans").iterdir():
        pixels = read_photo(path, WORKING_SIDE).pixels
        (outline,) = find_prints(pixels)
        assert 0.5 < area(outline.picture) / pixels[..., 0].size < 0.85, path


def test_edges_correct_a_rough_tilt():
    page, truth = scan()
    exact = Box.around(truth[1])
    rough = Box(exact.origin, exact.angle + np.radians(1.5), exact.reach + np.array([2, -2, 1, 0]))
    assert np.abs(snap(np.asarray(page), rough)[0] - truth[1]).max() < 1


@given(st.floats(-44, 44), st.floats(20, 500), st.floats(20, 500))
def test_a_box_around_a_rectangle_is_that_rectangle(degrees, width, height):
    corners = rectangle((300, 200), width, height, degrees)
    assert Box.around(corners).corners == pytest.approx(corners, abs=0.01)


@pytest.mark.parametrize("orientation", Orientation)
def test_a_straight_cut_changes_no_pixel(orientation):
    pixels = np.random.default_rng(0).integers(0, 65536, (30, 40, 3), np.uint16)
    corners = np.array(orientation.corners([[5, 3], [25, 3], [25, 17], [5, 17]]), float)
    assert np.array_equal(cut(pixels, corners), orientation.apply(pixels[3:17, 5:25]))


def test_a_doubtful_print_follows_its_neighbours_and_a_clear_one_does_not():
    right, doubtful, clear = np.log([[1, 97, 1, 1], [1, 40, 1, 58], [1, 1, 1, 97]]) - np.log(100)
    assert turns_of([doubtful]) == [270]
    assert turns_of([right, right, doubtful, clear]) == [90, 90, 90, 270]
    assert turns_of([]) == []


def test_the_glance_is_a_part_of_the_whole_network():
    for pixels in (np.asarray(scan()[0].resize((128, 128))), skimage.data.astronaut()[::4, ::4]):
        assert _glance(pixels) == pytest.approx(_look(pixels)[1], abs=1e-4)

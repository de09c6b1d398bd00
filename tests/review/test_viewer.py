import io
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.album import picture
from tests.linking.linked import Linked
from tests.review.visitor import bright_edge

CHOSEN = "#viewer [data-chosen]"


@pytest.fixture
def pair(album):
    linked = Linked(album)
    linked.save("large.jpg", picture(1), (2400, 1800))
    linked.save("small.jpg", picture(1), (800, 600))
    assert len(linked.scan()) == 1
    return album


def seen(well):
    return np.array(Image.open(io.BytesIO(well.screenshot())).convert("L").resize((32, 32)), int)


def test_the_enlarged_view_follows_the_keys(album, tab):
    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 2, 90)
    album.scan()
    tab.open("turns")
    tab.press("Space", "a")
    expect(tab.find("#viewer .name")).to_have_text("b.jpg")
    tab.find('#viewer img[src$="/large"][alt="b.jpg"]').wait_for()
    tab.press("Escape")
    expect(tab.card("b.jpg")).to_be_focused()
    expect(tab.card("a.jpg")).to_contain_text("Turned")


def test_everything_in_the_enlarged_view_is_there_for_the_mouse(album, tab):
    for seed, name in enumerate("abc"):
        album.add(f"{name}.jpg", seed, 90)
    album.scan()
    tab.open("turns")
    tab.card("a.jpg").locator(".frame").click()
    viewer = tab.find("#viewer")
    for button, name in (
        ("Accept", "b"),
        ("Leave", "c"),
        ("Previous photo", "b"),
        ("Next photo", "c"),
    ):
        viewer.get_by_role("button", name=button).click()
        expect(viewer.locator(".name")).to_have_text(f"{name}.jpg")
    viewer.get_by_label("Turn right").dblclick()
    tab.settle()
    assert [album.orientation(f"{name}.jpg") for name in "abc"] == [6, None, 8]
    tab.toast.get_by_role("button", name="Undo").click()
    tab.settle()
    assert album.orientation("c.jpg") == 3
    tab.find("#viewer [data-loaded]").wait_for()
    assert bright_edge(viewer.locator("img").screenshot()) == "right"
    viewer.get_by_label("Close").click()
    expect(tab.card("c.jpg")).to_be_focused()


def test_two_files_of_different_sizes_zoom_and_pan_as_one(pair, tab):
    tab.open("groups/copy")
    tab.click("Compare")
    expect(tab.find("#viewer .name")).to_have_text(["large.jpg", "small.jpg"])
    left, right = tab.find("#viewer .well").all()
    views = [seen(left)]
    left.click(position={"x": 200, "y": 250})
    expect(tab.find("#viewer [data-loaded=full]")).to_have_count(2)
    assert left.locator("img").evaluate("image => [image.naturalWidth, image.width]") == [2400] * 2
    views.append(seen(left))
    tab.page.mouse.down()
    tab.page.mouse.move(20, 120)
    tab.page.mouse.up()
    views.append(seen(left))
    tab.press("-", "Shift+ArrowDown")
    views.append(seen(left))
    assert all(abs(a - b).mean() > 10 for a, b in pairwise(views))
    assert abs(seen(left) - seen(right)).mean() < 2


def test_a_flick_keeps_the_place_and_keys_act_on_the_file_in_view(pair, tab):
    tab.open("groups/copy")
    tab.press("Space", "z", "Shift+ArrowRight")
    expect(tab.find(f"{CHOSEN} .name")).to_have_text("large.jpg")
    before = seen(tab.find(f"{CHOSEN} .well"))
    tab.press("f")
    expect(tab.find(f"{CHOSEN} .name")).to_have_text("small.jpg")
    assert abs(seen(tab.find(f"{CHOSEN} .well")) - before).mean() < 2
    tab.press("k")
    expect(tab.find(f"{CHOSEN} .chip")).to_have_text("Keep")
    expect(tab.find("#viewer output")).not_to_have_text("Fit")

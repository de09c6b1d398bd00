import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.pages import likeness, photo, scan
from tests.review.visitor import key_of
from tests.systems import legal
from upkin import Library
from upkin.core.orientation import Orientation
from upkin.core.workers import IN_THIS_PROCESS


@pytest.fixture
def pages(tmp_path):
    """The second is stored on its side, and its EXIF says so."""
    scan()[0].save(tmp_path / "a.jpg", quality=95)
    exif = Image.Exif()
    exif[0x0112] = int(Orientation.TURN_90)
    sideways = scan(ground="tan")[0].rotate(90, expand=True)
    sideways.save(tmp_path / legal("b <i>.jpg"), quality=95, exif=exif)
    Library(jobs=IN_THIS_PROCESS).scan(tmp_path, xmp=True)
    return tmp_path / "a.jpg", tmp_path / legal("b <i>.jpg")


def corners(path):
    return np.array([each.corners for each in Library().page(path).prints])


def middle(element):
    box = element.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def drag(tab, start, way):
    tab.page.mouse.move(*start)
    tab.page.mouse.down()
    tab.page.mouse.move(*np.add(start, way), steps=3)
    tab.page.mouse.up()
    tab.settle()


def test_one_page_or_all_are_accepted_and_undone(pages, tab, tmp_path):
    tab.open()
    tab.go_by("5")
    expect(tab.names).to_have_text(["a.jpg", legal("b <i>.jpg")])
    expect(tab.find(".card polygon")).to_have_count(6)
    expect(tab.find(".card").first).to_contain_text("3 already in the library")
    tab.press("a")
    expect(tab.toast).to_contain_text("Wrote 3 prints.")
    expect(tab.verdicts).to_have_text(["3 prints cut out", "3 prints"])
    assert likeness(tmp_path / "a-print-1.jpg", "astronaut") > 0.98
    tab.press("u")
    expect(tab.verdicts).to_have_text(["3 prints", "3 prints"])
    assert not list(tmp_path.glob("*print*"))
    tab.confirm("Shift+A")
    expect(tab.toast).to_contain_text("Wrote 6 prints.")
    assert len(list(tmp_path.glob("*print*"))) == 6


def test_the_mouse_moves_and_draws_on_a_page_that_is_stored_sideways(pages, tab):
    before = corners(pages[1])
    tab.open(f"pages/of/{key_of(pages[1])}")
    drag(tab, middle(tab.find("#outline-0 circle").first), (20, 0))
    moved = corners(pages[1]) - before
    assert moved[0, 0, 0] == pytest.approx(0, abs=0.2) and moved[0, 0, 1] < -20
    assert not moved[0, 1:].any() and not moved[1:].any()
    box = tab.find("#stage image").bounding_box()
    drag(tab, (box["x"] + 5, box["y"] + box["height"] - 70), (90, 60))
    expect(tab.find(".prints .card")).to_have_count(4)
    expect(tab.find("#print-3")).to_have_attribute("data-current", "")
    tab.find("#print-1").get_by_label("Drop").click()
    expect(tab.find(".outline")).to_have_count(3)
    tab.click("Accept")
    expect(tab.toast).to_contain_text("Wrote 3 prints.")
    width, height = Image.open(Library().page(pages[1]).prints[2].file).size
    assert width / height == pytest.approx(1.5, abs=0.05)


def test_keys_do_all_that_the_mouse_does(pages, tab):
    before = corners(pages[0])
    tab.open("pages")
    tab.go_by("e")
    tab.press("x", "r")
    tab.settle()
    tab.press("c", "c", "Shift+ArrowRight")
    tab.settle()
    moved = corners(pages[0]) - before[1:]
    assert moved[0, 1, 0] > 1 and np.count_nonzero(moved) == 1
    tab.press("+", "a")
    expect(tab.toast).to_contain_text("Wrote 3 prints.")
    turned = Image.open(pages[0].with_name("a-print-1.jpg"))
    assert turned.size == pytest.approx(photo("coffee").size[::-1], abs=4)
    tab.press("Shift+U")
    tab.settle()
    assert np.array_equal(corners(pages[0]), before)


def test_bad_outlines_are_refused_and_a_page_without_any_loses_its_tag(pages, client):
    url, before = f"pages/of/{key_of(pages[0])}/prints", corners(pages[0])
    for body, status in (([[0, 0], [50, 50], [50, 0], [0, 50]], 409), ({}, 400), ([0] * 999, 413)):
        client.post(f"{url}/0/move", json.dumps(body), status, Content_Type="application/json")
    client.post(f"{url}/3/drop", status=409)
    assert np.array_equal(corners(pages[0]), before)
    for _ in before:
        client.post(f"{url}/0/drop")
    Library().scan(pages[0].parent, xmp=True)
    assert [path.with_name(f"{path.name}.xmp").exists() for path in pages] == [False, True]


def test_the_overview_counts_the_pages_to_split(pages, client):
    assert "2 scanned pages to split" in client.get("").text

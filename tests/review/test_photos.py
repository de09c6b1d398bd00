import pytest
from playwright.sync_api import expect

from tests.review.visitor import key_of
from upkin.core.orientation import Orientation


@pytest.fixture
def photo(album):
    path = album.add("Été 1/a.jpg", 1)
    album.add("b.jpg", 1, quality=60)
    album.scan()
    return path


@pytest.mark.parametrize("screen", ["similar", "groups/copy", "similar/{key}"])
def test_an_upright_photo_is_turned_and_mirrored_wherever_it_is_shown(album, photo, tab, screen):
    tab.open(screen.format(key=key_of(photo)))
    tab.tool("a.jpg", "Turn right")
    tab.settle()
    assert (album.orientation("Été 1/a.jpg"), tab.top_of("a.jpg")) == (6, "right")
    tab.press("Shift+M")
    tab.settle()
    mirrored = Orientation.TURN_90.then(Orientation.MIRROR)
    assert (album.orientation("Été 1/a.jpg"), tab.top_of("a.jpg")) == (mirrored, "left")
    tab.press("u", "u")
    tab.settle()
    assert (album.sidecars(), tab.top_of("a.jpg")) == ([], "top")


def test_a_photo_leads_to_its_folder_and_gives_its_path(photo, tab, monkeypatch):
    launched = []
    monkeypatch.setattr("click.launch", lambda path, locate: launched.append((path, locate)))
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.open("similar")
    tab.tool("a.jpg", "Show in folder")
    tab.press("Shift+F")
    tab.settle()
    assert launched == [(str(photo), True)] * 2
    tab.card("a.jpg").click(button="right")
    tab.page.get_by_role("menuitem", name="Copy path").click()
    expect(tab.toast).to_contain_text("Copied")
    assert tab.page.evaluate("navigator.clipboard.readText()") == str(photo)

import threading

import pytest
from playwright.sync_api import expect

from tests.album import CHECK, LEFT, RIGHT, jpeg
from tests.hosts.desktop import wait_for
from tests.metadata.sidecars import xmp
from tests.review.visitor import key_of
from upkin.core.orientation import Orientation
from upkin.library.library import open_library
from upkin.sync.decide import Decider

DARKTABLES = xmp(attributes='darktable:xmp_version="5" darktable:history_end="0"').decode()


def test_the_confident_are_apart_from_the_doubtful_and_shown_turned(album, tab):
    album.add("left.jpg", 1, 270)
    album.add("mirrored.jpg", 2, 90, Orientation.MIRROR_90)
    album.add("doubt.jpg", 3, 180, doubtful=True)
    album.add("fine.jpg", 4)
    album.add("probably fine.jpg", 5, doubtful=True)
    album.scan()
    tab.open()
    expect(tab.names).to_have_text(["left.jpg", "mirrored.jpg"])
    expect(tab.card("left.jpg")).to_contain_text("Turn left")
    assert [tab.top_of("left.jpg"), tab.top_of("mirrored.jpg")] == ["top", "top"]
    tab.go_by("d")
    expect(tab.names).to_have_text(["doubt.jpg"])
    assert tab.top_of("doubt.jpg") == "top"
    assert album.sidecars() == []


def test_every_decision_and_its_undo_by_keyboard(album, tab):
    photos = [album.add(f"{name}.jpg", seed, 90) for seed, name in enumerate("abcd")]
    before = [(photo.read_bytes(), photo.stat().st_mtime_ns) for photo in photos]
    album.scan(xmp=True)
    tab.open()
    tab.press("a", "x", "r")
    assert tab.top_of("c.jpg") == "right"
    assert album.orientation("c.jpg") is None, "a turn is only shown until it is accepted"
    tab.press("Enter")
    expect(tab.find(".verdict.as-saved b")).to_have_text(
        ["Turned", "Dismissed", "Turned", "Turn right"]
    )
    expect(tab.current).to_have_text("d.jpg")
    expect(tab.find(".segments .tally")).to_have_text(["1", "0", "2", "1"])
    assert [album.orientation(f"{name}.jpg") for name in "abcd"] == [6, None, 3, None]
    assert [album.tags(f"{name}.jpg") for name in "abcd"] == [set(), set(), set(), {RIGHT}]
    assert [tab.top_of(f"{name}.jpg") for name in "ac"] == ["top", "right"]

    tab.press("u", "u", "u")
    expect(tab.find(".verdict.as-saved b")).to_have_text(["Turn right"] * 4)
    expect(tab.current).to_have_text("a.jpg")
    assert [album.orientation(f"{name}.jpg") for name in "abcd"] == [None] * 4
    assert [album.tags(f"{name}.jpg") for name in "abcd"] == [{RIGHT}] * 4
    assert before == [(photo.read_bytes(), photo.stat().st_mtime_ns) for photo in photos]


def test_keys_typed_while_the_index_is_busy_are_kept_in_order(album, tab):
    for seed, name in enumerate("abc"):
        album.add(f"{name}.jpg", seed, 90)
    album.scan()
    tab.open()
    with open_library() as watcher, watcher.index.transaction():
        tab.press("a", "a")
        expect(tab.current).to_have_text("c.jpg")
        tab.press("u", "x", "a")
        assert album.sidecars() == []
    expect(tab.find(".verdict.as-saved b")).to_have_text(["Turned", "Dismissed", "Turned"])


def test_a_key_never_decides_on_a_photo_that_is_scrolled_away(album, tab):
    for seed in range(4):
        album.add(f"{seed}.jpg", seed, 90)
    album.scan()
    tab.page.set_viewport_size({"width": 300, "height": 500})
    tab.open()
    tab.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    tab.press("a")
    expect(tab.current).to_have_text("3.jpg")
    tab.press("a")
    expect(tab.card("3.jpg")).to_contain_text("Turned")
    assert album.sidecars() == ["3.jpg.xmp"]


def test_a_decision_by_mouse_outlasts_a_scan_and_is_undone_later(album, tab):
    album.add("a.jpg", 1, 270, doubtful=True)
    album.scan(xmp=True)
    tab.open()
    tab.card("a.jpg").get_by_label("Dismiss").click()
    expect(tab.card("a.jpg")).to_contain_text("Dismissed")
    assert album.scan(xmp=True)["a.jpg"].decided == "dismissed"
    tab.open("turns/dismissed")
    tab.card("a.jpg").get_by_role("button", name="Undo").click()
    expect(tab.card("a.jpg")).to_contain_text("Turn left?")
    assert album.tags("a.jpg") == {CHECK}


def test_the_enlarged_view_follows_the_keys(album, tab):
    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 2, 90)
    album.scan()
    tab.open()
    tab.press("Space", "a")
    expect(tab.find("#viewer .name")).to_have_text("b.jpg")
    tab.find('#viewer img[src$="/large"][alt="b.jpg"]').wait_for()
    tab.press("Escape")
    expect(tab.card("b.jpg")).to_be_focused()
    expect(tab.card("a.jpg")).to_contain_text("Turned")


def test_accept_all_reaches_past_the_page_and_can_be_undone(album, tab, monkeypatch):
    monkeypatch.setattr("upkin.review.turns.PAGE_SIZE", 2)
    for seed in range(5):
        album.add(f"{seed}.jpg", seed, 270)
    album.add("doubt.jpg", 9, 90, doubtful=True)
    album.scan(xmp=True)
    album.sidecar("3.jpg").write_text("<broken")
    tab.open()
    tab.press("l", "Shift+A", "Enter")
    expect(tab.names).to_have_text(["3.jpg"])
    expect(tab.find("#batch")).to_contain_text("Turned 3 photos. 1 photo could not be changed.")
    expect(tab.find("#batch .problem")).to_contain_text("3.jpg.xmp")
    assert [album.orientation(f"{seed}.jpg") for seed in range(5)] == [3, 8, 8, None, 8]
    assert album.orientation("doubt.jpg") is None

    tab.page.get_by_role("button", name="Undo all").click()
    expect(tab.names).to_have_text(["1.jpg", "2.jpg"])
    expect(tab.find("#batch")).to_contain_text("Took back 3 turns.")
    assert [album.orientation(f"{seed}.jpg") for seed in range(5)] == [3, None, None, None, None]
    assert album.tags("4.jpg") == {LEFT}


def test_accept_all_shows_progress_leaves_the_page_free_and_stops(album, tab, monkeypatch):
    for seed in range(4):
        album.add(f"{seed}.jpg", seed, 90)
    album.scan()
    go_on, decide = threading.Event(), Decider.decide

    def slowly(decider, photo, choice):
        if photo.path.name == "1.jpg":
            go_on.wait()
        return decide(decider, photo, choice)

    monkeypatch.setattr(Decider, "decide", slowly)
    tab.open()
    try:
        tab.press("Shift+A", "Enter")
        expect(tab.find("#batch")).to_contain_text("Turning 1 of 4")
        tab.press("End", "x")
        expect(tab.card("3.jpg")).to_contain_text("Dismissed")
        with tab.page.expect_response("**/all/stop"):
            tab.page.get_by_role("button", name="Stop").click()
    finally:
        go_on.set()
    expect(tab.find("#batch")).to_contain_text("Turned 2 photos. Stopped with 2 to go.")
    assert album.sidecars() == ["0.jpg.xmp", "1.jpg.xmp"]


def test_the_arrows_cross_pages_and_decisions_skip_no_photo(album, tab, monkeypatch):
    monkeypatch.setattr("upkin.review.turns.PAGE_SIZE", 2)
    for seed in range(5):
        album.add(f"{seed}.jpg", seed, 90)
    album.scan()
    tab.open()
    tab.press("a", "a")
    tab.go_by("ArrowRight")
    expect(tab.names).to_have_text(["2.jpg", "3.jpg"])
    tab.go_by("n")
    expect(tab.find(".pager")).to_contain_text("3–3 of 3")
    tab.go_by("ArrowLeft")
    expect(tab.current).to_have_text("3.jpg")


def test_what_did_not_happen_is_said(album, tab):
    for seed, name in enumerate(("broken", "edited", "owned")):
        album.add(f"{name}.jpg", seed, 90)
    album.sidecar("broken.jpg").write_text("<broken")
    album.sidecar("owned.jpg").write_text(DARKTABLES)
    album.scan()
    tab.open()
    edited = album.add("edited.jpg", 8)
    tab.press("a", "a", "a")
    expect(tab.card("owned.jpg")).to_contain_text("Waits for darktable")
    expect(tab.card("broken.jpg").locator(".problem")).to_contain_text("broken.jpg.xmp")
    expect(tab.card("edited.jpg").locator(".problem")).to_contain_text("The file has changed")
    expect(tab.find("[data-state=open]")).to_have_count(2)
    assert not album.sidecar(edited.name).exists()
    assert album.text("owned.jpg") == DARKTABLES
    with open_library() as library:
        (change,) = library.index.photos.pending("darktable").values()
    assert change.orientation == Orientation.TURN_90


def test_a_page_whose_server_has_ended_says_so(album, tab, server):
    album.add("a.jpg", 1, 90)
    album.scan()
    tab.open()
    server.__exit__()
    tab.press("a")
    expect(tab.find("#closed")).to_be_visible()
    expect(tab.find("#toast")).to_contain_text("not saved")
    expect(tab.card("a.jpg")).to_have_attribute("data-state", "open")


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_choice_is_absolute_however_often_it_is_sent(album, client, turn):
    photo = album.add("a.jpg", 1, 90, Orientation.MIRROR)
    album.scan()
    suggested = Orientation.MIRROR.turned(90)
    album.turn_by_hand("a.jpg", Orientation.MIRROR_180.value)
    for _ in range(2):
        client.post(f"turns/{key_of(photo)}/{suggested.value}/accept?turn={turn}")
        assert album.orientation("a.jpg") == suggested.turned(turn)


def test_accepting_a_photo_as_it_lies_dismisses_it(album, client):
    photo = album.add("a.jpg", 1, 90)
    album.scan()
    client.post(f"turns/{key_of(photo)}/6/accept?turn=270")
    assert (album.scan()["a.jpg"].decided, album.sidecars()) == ("dismissed", [])


def test_a_dismissal_shows_on_the_identical_file_too(album, client):
    photo = album.add("a.jpg", 1, 90)
    album.add("b.jpg", 1, 90)
    album.scan(xmp=True)
    cards = client.post(f"turns/{key_of(photo)}/6/dismiss")["cards"]
    assert ["Dismissed" in card for card in cards] == [True, True]
    assert RIGHT not in album.tags("b.jpg")


def test_a_page_from_before_the_file_was_replaced_decides_nothing(album, client):
    photo = album.add("a.jpg", 1, 90)
    album.scan()
    outdated = key_of(photo)
    photo.write_bytes(jpeg(2, 270))
    album.scan()
    assert "has changed" in client.post(f"turns/{outdated}/6/accept", status=404)["problem"]
    client.post(f"turns/{key_of(photo)}/6/accept?turn=45", status=400)
    assert album.sidecars() == []


def test_accept_all_tells_the_turns_that_wait_from_those_made(album, client):
    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 2, 90)
    album.sidecar("b.jpg").write_text(DARKTABLES)
    album.scan()
    client.post("turns/all/accept")
    told = "Turned 1 photo. Waiting for darktable: 1."
    wait_for(lambda: told in client.get("status").text, "the end of the turns")

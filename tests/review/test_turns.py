import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.album import CHECK, LEFT, RIGHT, jpeg
from tests.metadata.sidecars import xmp
from tests.review.visitor import key_of
from upkin.core.orientation import Orientation
from upkin.library.storage import open_storage
from upkin.review.jobs import Job

DARKTABLES = xmp(attributes='darktable:xmp_version="5" darktable:history_end="0"').decode()
CONFIDENT = "turns/confident"


def add_sideways(album, names, turn=90, **settings):
    paths = [album.add(f"{name}.jpg", seed, turn) for seed, name in enumerate(names)]
    album.scan(**settings)
    return paths


def orientations(album, names):
    return [album.orientation(f"{name}.jpg") for name in names]


def test_the_confident_are_apart_from_the_doubtful_and_shown_turned(album, tab):
    album.add("left.jpg", 1, 270)
    album.add("mirrored.jpg", 2, 90, Orientation.MIRROR_90)
    album.add("doubt.jpg", 3, 180, doubtful=True)
    album.add("fine.jpg", 4)
    album.add("probably fine.jpg", 5, doubtful=True)
    album.scan()
    tab.open("turns")
    expect(tab.names).to_have_text(["left.jpg", "mirrored.jpg"])
    expect(tab.card("left.jpg")).to_contain_text("Turn left")
    assert [tab.top_of("left.jpg"), tab.top_of("mirrored.jpg")] == ["top", "top"]
    tab.go_by("d")
    expect(tab.names).to_have_text(["doubt.jpg"])
    assert tab.top_of("doubt.jpg") == "top"
    tab.go_by("v")
    expect(tab.names).to_have_text(["probably fine.jpg"])
    assert album.sidecars() == []


def test_every_decision_and_its_undo_by_keyboard(album, tab):
    photos = add_sideways(album, "abcd", xmp=True)
    before = [(photo.read_bytes(), photo.stat().st_mtime_ns) for photo in photos]
    tab.open(CONFIDENT)
    tab.press("a", "x", "r", "a")
    expect(tab.verdicts).to_have_text(["Turned", "Left as it is", "Turned", "Turn right"])
    expect(tab.current).to_have_text("d.jpg")
    expect(tab.find(".segments .tally")).to_have_text(["1", "0", "0", "2", "1"])
    assert orientations(album, "abcd") == [6, None, 3, None]
    assert [album.tags(f"{name}.jpg") for name in "abcd"] == [set(), set(), set(), {RIGHT}]
    assert [tab.top_of(f"{name}.jpg") for name in "ac"] == ["top", "right"]

    tab.press("u", "u", "u")
    expect(tab.verdicts).to_have_text(["Turn right"] * 4)
    expect(tab.current).to_have_text("a.jpg")
    assert orientations(album, "abcd") == [None] * 4
    assert [album.tags(f"{name}.jpg") for name in "abcd"] == [{RIGHT}] * 4
    assert before == [(photo.read_bytes(), photo.stat().st_mtime_ns) for photo in photos]


def test_keys_typed_while_the_index_is_busy_are_kept_in_order(album, tab):
    add_sideways(album, "abc")
    tab.open(CONFIDENT)
    with open_storage() as watcher, watcher.index.transaction():
        tab.press("a", "a")
        expect(tab.current).to_have_text("c.jpg")
        tab.press("u", "x", "a")
        assert album.sidecars() == []
    expect(tab.verdicts).to_have_text(["Turned", "Left as it is", "Turned"])


def test_a_key_never_decides_on_a_photo_that_is_scrolled_away(album, tab):
    add_sideways(album, "0123")
    tab.page.set_viewport_size({"width": 300, "height": 500})
    tab.open(CONFIDENT)
    tab.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    tab.press("a")
    expect(tab.current).to_have_text("3.jpg")
    tab.press("a")
    expect(tab.card("3.jpg")).to_contain_text("Turned")
    assert album.sidecars() == ["3.jpg.xmp"]


def test_a_decision_by_mouse_outlasts_a_scan_and_is_undone_later(album, tab):
    album.add("a.jpg", 1, 270, doubtful=True)
    album.scan(xmp=True)
    tab.open("turns")
    tab.click("Leave")
    expect(tab.verdicts).to_have_text(["Left as it is"])
    assert album.scan(xmp=True)["a.jpg"].decided == "dismissed"
    tab.open("turns/dismissed")
    tab.click("Undo")
    expect(tab.verdicts).to_have_text(["Turn left?"])
    assert album.tags("a.jpg") == {CHECK}


@pytest.mark.parametrize(("button", "verdict"), [("Accept", "Turned"), ("Leave", "Left as it is")])
def test_a_double_click_decides_once(album, tab, button, verdict):
    add_sideways(album, "a")
    tab.open(CONFIDENT)
    tab.card("a.jpg").get_by_role("button", name=button).hover()
    for count in (1, 2):
        tab.page.mouse.down(click_count=count)
        tab.page.mouse.up(click_count=count)
        tab.settle()
    expect(tab.verdicts).to_have_text([verdict])


def test_enter_and_space_do_not_repeat_the_last_click(album, tab):
    add_sideways(album, "ab")
    tab.open(CONFIDENT)
    tab.tool("a.jpg", "Turn right")
    tab.settle()
    tab.click("Light or dark")
    tab.press("Space")
    expect(tab.find("#viewer .name")).to_have_text("a.jpg")
    tab.press("Escape", "ArrowRight", "Enter")
    expect(tab.verdicts).to_have_text(["Turned", "Turned"])
    assert orientations(album, "ab") == [3, 6]
    expect(tab.find("html")).to_have_attribute("data-scheme", "dark")


def test_delete_decides_nothing_about_a_turn(album, tab):
    add_sideways(album, "a")
    tab.open(CONFIDENT)
    tab.press("Delete")
    expect(tab.toast).to_contain_text("No key deletes a photo")
    expect(tab.verdicts).to_have_text(["Turn right"])


def test_accept_all_reaches_past_the_page_and_can_be_undone(album, tab, monkeypatch):
    monkeypatch.setattr("upkin.review.turns.PAGE_SIZE", 2)
    album.add("doubt.jpg", 9, 90, doubtful=True)
    add_sideways(album, "01234", 270, xmp=True)
    album.sidecar("3.jpg").write_text("<broken")
    tab.open(CONFIDENT)
    tab.press("l")
    tab.confirm("Shift+A")
    expect(tab.names).to_have_text(["3.jpg"])
    expect(tab.report).to_contain_text("Turned 3 photos. 1 photo could not be changed.")
    expect(tab.report.locator("li")).to_contain_text("3.jpg.xmp")
    assert orientations(album, [*"01234", "doubt"]) == [3, 8, 8, None, 8, None]

    tab.report.get_by_role("button", name="Undo").click()
    expect(tab.names).to_have_text(["1.jpg", "2.jpg"])
    assert orientations(album, "01234") == [3, None, None, None, None]
    assert album.tags("4.jpg") == {LEFT}


def test_a_second_accept_all_leaves_the_first_to_be_undone(album, tab):
    add_sideways(album, "ab")
    tab.open(CONFIDENT)
    tab.confirm("Shift+A")
    expect(tab.toast).to_contain_text("Turned 2 photos.")
    album.add("c.jpg", 7, 90)
    album.scan()
    expect(tab.names).to_have_text(["c.jpg"])
    tab.confirm("Shift+A")
    expect(tab.toast).to_contain_text("Turned 1 photo.")
    tab.press("u")
    expect(tab.names).to_have_text(["c.jpg"])
    assert orientations(album, "abc") == [6, 6, None]
    tab.press("u")
    expect(tab.names).to_have_text(["a.jpg", "b.jpg", "c.jpg"])
    assert album.sidecars() == []


def test_accept_all_shows_progress_leaves_the_page_free_and_stops(album, tab, monkeypatch):
    monkeypatch.setattr("upkin.api.deciding._AT_ONCE", 1)
    add_sideways(album, "0123")
    go_on, advance = threading.Event(), Job.advance

    def slowly(job, steps=1):
        advance(job, steps)
        if job.done == 1:
            go_on.wait()

    monkeypatch.setattr(Job, "advance", slowly)
    tab.open(CONFIDENT)
    try:
        tab.confirm("Shift+A")
        expect(tab.find(".job")).to_contain_text("1 of 4")
        tab.press("End", "x")
        expect(tab.card("3.jpg")).to_contain_text("Left as it is")
        tab.click("Stop")
        expect(tab.find(".job")).to_contain_text("Stopping")
    finally:
        go_on.set()
    expect(tab.toast).to_contain_text("Stopped with 2 to go.")
    assert album.sidecars() == ["0.jpg.xmp", "1.jpg.xmp"]
    tab.toast.get_by_role("button", name="Undo").click()
    expect(tab.names).to_have_text(["0.jpg", "1.jpg", "2.jpg"])


def test_a_message_leaves_and_does_not_come_back(album, tab, client):
    add_sideways(album, "a")
    tab.page.clock.install()
    tab.open(CONFIDENT)
    tab.confirm("Shift+A")
    expect(tab.toast).to_contain_text("Turned 1 photo.")
    tab.page.clock.fast_forward(11_000)
    expect(tab.toast).to_be_hidden()
    assert client.post("jobs/outcomes") == []


def test_the_keyboard_goes_on_past_the_end_of_a_page(album, tab, monkeypatch):
    monkeypatch.setattr("upkin.review.turns.PAGE_SIZE", 2)
    add_sideways(album, "0123456")
    tab.open(CONFIDENT)
    tab.press("a", "a", "x", "a", "a")
    expect(tab.current).to_have_text("5.jpg")
    tab.settle()
    assert orientations(album, "0123456") == [6, 6, None, 6, 6, None, None]
    tab.press("Space", "ArrowRight")
    expect(tab.find("#viewer .name")).to_have_text("6.jpg")
    tab.press("Escape")
    expect(tab.find(".pager")).to_contain_text("2–2 of 2")
    tab.press("ArrowLeft")
    expect(tab.current).to_have_text("6.jpg")
    expect(tab.names).to_have_text(["5.jpg", "6.jpg"])


def test_a_page_of_doubts_is_corrected_and_then_accepted_at_once(album, tab, monkeypatch):
    monkeypatch.setattr("upkin.review.turns.PAGE_SIZE", 3)
    for seed in range(4):
        album.add(f"{seed}.jpg", seed, doubtful=True)
    album.scan()
    tab.open("turns/upright")
    tab.press("ArrowRight", "r", "Shift+A")
    expect(tab.names).to_have_text(["3.jpg"])
    assert album.sidecars() == ["1.jpg.xmp"]
    assert album.scan()["2.jpg"].decided == "dismissed"


def test_turning_one_of_two_identical_files_turns_both(album, tab):
    for name in ("a.jpg", "backup/b.jpg"):
        album.add(name, 1, 90)
    album.scan()
    tab.open(CONFIDENT)
    tab.press("r")
    expect(tab.verdicts).to_have_text(["Turned", "Turned"])
    assert orientations(album, ["a", "backup/b"]) == [3, 3]
    tab.press("u")
    expect(tab.verdicts).to_have_text(["Turn right", "Turn right"])
    assert album.sidecars() == []


def test_a_photo_whose_turn_was_removed_outside_is_still_in_a_list(album, tab):
    add_sideways(album, "a")
    tab.open(CONFIDENT)
    tab.press("a")
    tab.settle()
    album.sidecar("a.jpg").unlink()
    album.scan()
    tab.open("turns/dismissed")
    expect(tab.verdicts).to_have_text(["Decided elsewhere"])
    tab.press("u", "a")
    expect(tab.verdicts).to_have_text(["Turned"])
    assert album.orientation("a.jpg") == 6


def test_what_did_not_happen_is_said(album, tab):
    album.sidecar("broken.jpg").write_text("<broken")
    album.sidecar("owned.jpg").write_text(DARKTABLES, "utf-8")
    add_sideways(album, ("broken", "edited", "owned"))
    tab.open(CONFIDENT)
    edited = album.add("edited.jpg", 8)
    tab.press("a")
    expect(tab.report).to_contain_text("broken.jpg.xmp")
    tab.press("a")
    # A message that starts with a path leaves it as it is.
    expect(tab.report.locator("li")).to_contain_text(f"{edited}: ", use_inner_text=True)
    tab.press("a", "Escape")
    expect(tab.verdicts).to_have_text(["Turn right", "Turn right", "Waits for darktable"])
    expect(tab.report).to_be_hidden()
    assert not album.sidecar(edited.name).exists()
    assert album.text("owned.jpg") == DARKTABLES
    with open_storage() as library:
        (change,) = library.index.photos.pending("darktable").values()
    assert change.orientation == Orientation.TURN_90


def test_a_page_whose_server_has_ended_says_so(album, tab, server):
    add_sideways(album, "a")
    tab.open(CONFIDENT)
    server.__exit__()
    tab.press("a")
    expect(tab.find("#closed")).to_be_visible()
    expect(tab.toast).to_contain_text("not saved")
    expect(tab.card("a.jpg")).to_have_attribute("data-state", "open")


@pytest.mark.parametrize("wanted", [Orientation.NORMAL, *map(Orientation, (4, 5, 6, 7))])
def test_a_choice_is_absolute_however_often_it_is_sent(album, client, wanted):
    photo = album.add("a.jpg", 1, 90, Orientation.MIRROR)
    album.scan()
    album.turn_by_hand("a.jpg", Orientation.MIRROR_180.value)
    for _ in range(2):
        client.post(f"photos/show?as={key_of(photo)}:{wanted.value}")
        assert album.orientation("a.jpg") == wanted


def test_accepting_a_photo_as_it_lies_dismisses_it_and_the_identical_file(album, client):
    photo = album.add("a.jpg", 1, 90)
    album.add("b.jpg", 1, 90)
    album.scan(xmp=True)
    client.post(f"photos/show?as={key_of(photo)}:1")
    assert len(client.paths("turns/dismissed")) == 2
    assert RIGHT not in album.tags("b.jpg")
    assert (album.scan()["a.jpg"].decided, album.orientation("a.jpg")) == ("dismissed", None)


def test_a_page_from_before_the_file_was_replaced_decides_nothing(album, client):
    (photo,) = add_sideways(album, "a")
    outdated = key_of(photo)
    photo.write_bytes(jpeg(2, 270))
    album.scan()
    assert "has changed" in client.post(f"photos/show?as={outdated}:6", status=404)["problem"]
    for odd in (f"as={key_of(photo)}:9", f"as={key_of(photo)}", ""):
        client.post(f"photos/show?{odd}", status=400)
    assert album.sidecars() == []


def test_accept_all_tells_the_turns_that_wait_from_those_made(album, client):
    album.sidecar("b.jpg").write_text(DARKTABLES, "utf-8")
    add_sideways(album, "ab")
    assert client.finish("turns/all")["message"] == "Turned 1 photo. Waiting for darktable: 1."


def test_turns_are_written_into_the_files_and_taken_out_again(album, tab):
    (photo,) = add_sideways(album, "a")
    before = photo.read_bytes()
    tab.open(CONFIDENT)
    tab.press("a")
    tab.settle()
    tab.open("turns/turned")
    tab.confirm("w")
    expect(tab.toast).to_contain_text("Wrote 1 turn into the files.")
    assert Image.open(photo).getexif()[0x0112] == 6
    expect(tab.find("[aria-keyshortcuts=W]")).to_have_count(0)
    tab.press("Control+z")
    expect(tab.find("[aria-keyshortcuts=W]")).to_have_count(1)
    assert photo.read_bytes() == before

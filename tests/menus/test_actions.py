"""The menu entries' command, from its arguments to what the user is told."""

import pytest

from tests.album import RIGHT
from tests.hosts.account import NOTIFIER
from tests.hosts.desktop import wait_for
from upkin import Library


@pytest.fixture
def menu(account, album):
    account.stand_in("geeqie")
    account.upkin("install", "geeqie", "--folder", album.folder)

    def choose(action, *names, host="geeqie"):
        before = len(account.calls(NOTIFIER))
        done = account.upkin("action", action, "--host", host, *(album.folder / n for n in names))
        return done.status, " ".join(account.calls(NOTIFIER)[before:])

    return choose


def test_a_turn_and_its_undo_speak_for_themselves(album, menu):
    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 2, 90)
    album.scan()
    assert menu("turn-upright", "a.jpg") == (0, "")
    assert (album.orientation("a.jpg"), album.tags("b.jpg")) == (6, {RIGHT})
    assert menu("undo-turn", "a.jpg", "b.jpg") == (0, "")
    assert album.sidecars() == ["b.jpg.xmp"]
    assert "Nothing to undo" in menu("undo-turn", "a.jpg")[1]
    assert menu("turn-upright", "a.jpg") == (0, ""), "picked out alone, it turns all the same"
    assert album.orientation("a.jpg") == 6


def test_what_is_left_as_it_is_is_neither_turned_nor_spare_until_that_is_undone(album, menu):
    def roles():
        return Library().groups()[0].roles

    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 1, 90, quality=60)
    album.scan()
    assert roles() == ["keep", "spare"]
    assert "neither" in menu("leave-as-it-is", "b.jpg")[1]
    assert (RIGHT in album.tags("b.jpg"), roles()) == (False, ["keep", "version"])
    Library().undo_run()
    assert (RIGHT in album.tags("b.jpg"), roles()) == (True, ["keep", "spare"])


def test_show_copies_lists_the_keeper_first_or_says_that_there_is_none(account, album, menu):
    photos = [album.add("z.jpg", 1), album.add("copy.jpg", 1, quality=60), album.add("a.jpg", 2)]
    album.scan()
    assert "no copy of a.jpg" in menu("show-copies", "a.jpg")[1]
    assert menu("show-copies", "copy.jpg") == (0, "")
    call = wait_for(lambda: account.calls("geeqie")[1:], "the call")[0]
    with open(call.partition("=")[2]) as collection:
        assert collection.read().splitlines()[1:-1] == [f'"{photo}"' for photo in photos[:2]]


def test_spares_are_set_aside_when_the_entry_is_chosen_again_but_not_by_a_double_click(
    album, menu, monkeypatch
):
    album.add("a.jpg", 1)
    spare = album.add("b.jpg", 1, quality=60)
    album.scan()
    assert "No selected photo is a spare" in menu("set-aside", "a.jpg")[1]
    monkeypatch.setattr("upkin.menus.desktop._SOONEST", 99)
    for _ in range(2):
        assert "once more" in menu("set-aside", "a.jpg", "b.jpg")[1]
    assert spare.exists()
    monkeypatch.setattr("upkin.menus.desktop._SOONEST", -1)
    assert "Set 1 spare copy" in menu("set-aside", "a.jpg", "b.jpg")[1]
    assert not spare.exists()


def test_split_says_when_there_is_nothing_to_cut(album, menu):
    album.add("a.jpg", 1)
    assert "no prints" in menu("split", "a.jpg")[1]
    (album.folder / "empty.jpg").touch()
    status, told = menu("split", "empty.jpg")
    assert (status, "empty.jpg" in told) == (2, True)


def test_open_upkin_needs_no_selection(menu, monkeypatch):
    opened = []
    monkeypatch.setattr("upkin.review.launch.open_review", lambda **what: opened.append(what))
    assert menu("open-upkin") == (0, "")
    assert [any(what.values()) for what in opened] == [False]


def test_a_doubtful_photo_turns_only_when_it_is_picked_alone(album, menu):
    album.add("sure.jpg", 1, 90)
    album.add("doubtful.jpg", 2, 270, doubtful=True)
    assert (
        "Turned 1 of 2 photos. Upkin is in doubt about 1."
        in menu("turn-upright", "sure.jpg", "doubtful.jpg")[1]
    )
    assert album.orientation("doubtful.jpg") is None
    menu("turn-upright", "doubtful.jpg")
    assert album.orientation("doubtful.jpg") == 8


@pytest.mark.parametrize(
    ("action", "name", "told"),
    [
        ("turn-upright", "empty.jpg", "empty.jpg"),
        ("turn-upright", "gone.jpg", "Cannot open"),
        ("turn-upright", "notes.txt", "not a photo"),
        ("find-similar", "empty.jpg", "empty.jpg"),
        ("renamed-since", "a.jpg", "upkin install geeqie"),
    ],
)
def test_a_failure_is_never_silent(album, menu, action, name, told):
    album.add("a.jpg", 1)
    album.scan()
    (album.folder / "empty.jpg").touch()
    (album.folder / "notes.txt").touch()
    status, notification = menu(action, name)
    assert (status, told in notification) == (2, True)


def test_geeqie_gets_a_collection_and_digikam_the_review_page(account, album, menu, monkeypatch):
    photos = [album.add("z.jpg", 1), album.add("copy.jpg", 1, quality=60), album.add("a.jpg", 2)]
    album.scan()
    assert menu("find-similar", "z.jpg", "a.jpg") == (0, "")
    call = wait_for(lambda: account.calls("geeqie")[1:], "the call")[0]
    with open(call.partition("=")[2]) as collection:
        assert collection.read().splitlines()[1:-1] == [f'"{photo}"' for photo in photos]

    opened = []
    monkeypatch.setattr(
        "upkin.review.launch.open_review", lambda similar_to: opened.append(similar_to)
    )
    assert menu("find-similar", "z.jpg", host="digikam") == (0, "")
    assert opened == photos[:1]
    monkeypatch.setattr(
        "upkin.review.launch.open_review", lambda copies_of: opened.append(copies_of)
    )
    assert menu("show-copies", "copy.jpg", host="digikam") == (0, "")
    assert opened == photos[:2]

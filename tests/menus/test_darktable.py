"""Upkin's side of each request, against a stand-in for darktable and its script."""

import shutil
from types import SimpleNamespace

import pytest

from tests.album import CHECK, LEFT, RIGHT
from tests.hosts.darktable.stand_in import ANTICLOCKWISE, AS_EXIF, CLOCKWISE, StandIn
from upkin import Library
from upkin.core.errors import UpkinError
from upkin.core.locations import settings_file
from upkin.core.settings import load_settings
from upkin.hosts.darktable import mailbox
from upkin.sync.rules import Ask


@pytest.fixture
def darktable(album, monkeypatch):
    monkeypatch.setattr("os.nice", lambda increment: 0, raising=False)
    darktable = StandIn()

    def imported(name, seed, turn=0, **how):
        path = album.add(name, seed, turn, **how)
        return darktable.add(path), path

    darktable.imported = imported
    return darktable


def said(replies):
    return " ".join(text for (text,) in replies.get("message", []) + replies.get("failure", []))


def test_only_imported_photos_are_read_and_none_gets_a_sidecar(album, darktable):
    (sideways, _), (upright, _) = darktable.imported("a.jpg", 1, 90), darktable.imported("b.jpg", 2)
    album.add("not imported.jpg", 3, 90)
    album.add("below/c.jpg", 4, 90)
    exported, _ = darktable.imported("darktable_exported/a.jpg", 1, 90)
    replies = darktable.run("start", settings={"xmp": "TRUE"})
    assert [darktable.tags(each) for each in (sideways, upright, exported)] == [
        {RIGHT},
        set(),
        set(),
    ]
    assert album.engine.judged == 2
    assert ["Reading photos", "100"] in replies["progress"]
    assert not said(replies)
    assert album.sidecars() == []
    assert not mailbox.flag().exists()
    assert set(darktable.run("start")) == {"setting", "turn-tags"}
    assert album.engine.judged == 2


def test_a_detached_tag_stays_away(album, darktable):
    image, _ = darktable.imported("a.jpg", 1, 90)
    darktable.run("refresh")
    darktable.detach(image, RIGHT)
    darktable.run("refresh")
    album.model = "better"
    replies = darktable.run("start")
    assert darktable.tags(image) == set()
    assert replies["unused"] == [[RIGHT]]


def test_a_turn_made_before_or_after_upkin_came_is_final(album, darktable):
    before, after = darktable.imported("a.jpg", 1, 90), darktable.imported("b.jpg", 2, 90)
    darktable.step(before[0], ANTICLOCKWISE)
    darktable.run("start")
    assert (darktable.tags(before[0]), darktable.tags(after[0])) == (set(), {RIGHT})
    darktable.step(after[0], ANTICLOCKWISE)
    darktable.run("refresh")
    assert darktable.tags(after[0]) == set()
    assert "your choice stands" in said(darktable.run("apply", before, after))
    assert darktable.flips(before[0]) == darktable.flips(after[0]) == [ANTICLOCKWISE]


def test_a_turn_is_made_once_and_can_be_undone(darktable):
    image, _ = photo = darktable.imported("a.jpg", 1, 90)
    assert said(darktable.run("apply", photo)) == "Turned 1 photo."
    assert (
        said(darktable.run("apply", photo))
        == "Nothing was turned. Upkin sees nothing else to turn."
    )
    assert said(darktable.run("undo", photo)) == "Turned 1 photo back."
    assert said(darktable.run("undo", photo)).startswith("Nothing to undo")
    darktable.run("start")
    assert (darktable.flips(image), darktable.tags(image)) == ([CLOCKWISE, AS_EXIF], set())


def test_an_undone_turn_is_made_again_for_a_photo_selected_alone(darktable):
    first, second = darktable.imported("a.jpg", 1, 90), darktable.imported("b.jpg", 2, 90)
    darktable.run("apply", first, second)
    darktable.run("undo", first, second)
    assert "Select one alone" in said(darktable.run("apply", first, second))
    assert said(darktable.run("apply", first)) == "Turned 1 photo."
    assert darktable.flips(first[0]) == [CLOCKWISE, AS_EXIF, CLOCKWISE]
    assert {run.source for run in Library().history()} == {"darktable"}


def test_a_cropped_photo_is_turned_only_when_it_is_selected_alone(darktable):
    cropped, other = darktable.imported("a.jpg", 1, 90), darktable.imported("b.jpg", 2, 90)
    darktable.step(cropped[0], "00", operation="crop")
    assert "Turned 1 of 2 photos. Turning would move the crop" in said(
        darktable.run("apply", cropped, other)
    )
    assert darktable.flips(cropped[0]) == []
    darktable.run("apply", cropped)
    assert darktable.flips(cropped[0]) == [CLOCKWISE]


@pytest.mark.parametrize("grouped_by_the_user", [False, True])
def test_a_scene_is_grouped_with_its_raw_files_unless_the_user_was_first(
    darktable, monkeypatch, grouped_by_the_user
):
    first, best, other = (darktable.imported(f"{n}.jpg", n) for n in (1, 2, 3))
    raw = darktable.add(first[1].with_suffix(".dng"))
    darktable.set(other[0] if grouped_by_the_user else raw, f"group={first[0]}")
    scene = SimpleNamespace(paths=[str(first[1]), str(best[1])], best=str(best[1]))
    monkeypatch.setattr(Library, "groups", lambda *_, kind: [scene])
    told = said(darktable.run("group", first))
    on_top = darktable.sql("SELECT id FROM images WHERE group_id = ?", best[0])
    assert len(on_top) == (1 if grouped_by_the_user else 3)
    assert ("grouped otherwise" if grouped_by_the_user else "Grouped 1 scene") in told


def test_spares_are_set_aside_only_once_that_very_plan_is_confirmed(darktable):
    (keeper, _), spare = darktable.imported("a.jpg", 1), darktable.imported("b.jpg", 1, quality=60)
    darktable.run("start")
    darktable.set(spare[0], "rating=5")
    ((question, plan),) = darktable.run("tidy", spare)["question"]
    assert question.startswith("Set 1 spare copy")
    assert "question" in darktable.run("tidy", spare, confirmed="another plan")
    assert spare[1].exists()
    darktable.run("tidy", spare, confirmed=plan)
    assert not spare[1].exists()
    assert darktable.sql("SELECT id, flags FROM images") == [(keeper, 5)]


def test_a_doubtful_turn_is_made_only_for_a_photo_selected_alone(darktable):
    doubtful = darktable.imported("a.jpg", 1, 90, doubtful=True)
    assert "in doubt" in said(darktable.run("apply", doubtful, darktable.imported("b.jpg", 2)))
    assert (darktable.flips(doubtful[0]), darktable.tags(doubtful[0])) == ([], {CHECK})
    darktable.run("apply", doubtful)
    assert (darktable.flips(doubtful[0]), darktable.tags(doubtful[0])) == ([CLOCKWISE], set())


def test_another_commands_turns_arrive_unless_the_user_was_quicker(album, darktable):
    (ours, _), (theirs, _) = (darktable.imported(f"{n}.jpg", n, 270) for n in (1, 2))
    assert album.scan(request=Ask.APPLY)["1.jpg"].pending == "darktable"
    assert mailbox.flag().exists()
    darktable.step(theirs, CLOCKWISE)
    darktable.run("refresh")
    assert (darktable.flips(ours), darktable.flips(theirs)) == ([ANTICLOCKWISE], [CLOCKWISE])
    assert not any(record.pending for record in album.scan().values())


def test_turns_wait_while_the_darkroom_is_open(darktable):
    image, _ = photo = darktable.imported("a.jpg", 1, 90)
    darktable.in_darkroom = True
    assert "will be turned" in said(darktable.run("apply", photo))
    darktable.run("refresh")
    assert not mailbox.flag().exists()
    darktable.in_darkroom = False
    darktable.run("refresh")
    assert darktable.flips(image) == [CLOCKWISE]


def test_a_duplicate_is_not_turned_and_loses_the_tag_that_it_inherited(darktable):
    _, path = photo = darktable.imported("a.jpg", 1, 270)
    darktable.run("start")
    duplicate = darktable.add(path, version=1)
    darktable.attach(duplicate, LEFT)
    with pytest.raises(UpkinError, match="duplicates"):
        darktable.run("apply", (duplicate, path))
    darktable.run("apply", photo)
    assert (darktable.flips(duplicate), darktable.tags(duplicate)) == ([], set())


def test_a_selection_from_another_library_is_refused(darktable):
    image, path = darktable.imported("a.jpg", 1, 90)
    with pytest.raises(UpkinError):
        darktable.run("apply", (image + 1, path))
    assert "--library" in said(darktable.replies)
    assert darktable.flips(image) == []


def test_an_unplugged_drive_is_silent_and_a_deleted_copy_takes_its_twins_tag(album, darktable):
    kept, _ = darktable.imported("home/a.jpg", 1)
    copy, path = darktable.imported("drive/a.jpg", 1, quality=70)
    darktable.run("start")
    (tag,) = darktable.tags(kept)
    assert tag.startswith("Upkin|Copies|")
    shutil.rmtree(path.parent)
    assert set(darktable.run("start")) == {"setting", "turn-tags"}
    darktable.sql("DELETE FROM images WHERE id = ?", copy)
    darktable.run("refresh")
    assert darktable.tags(kept) == set()


def test_bad_files_are_reported_together_and_once(darktable):
    for name in ("a.jpg", "b.jpg"):
        darktable.imported(name, 1)[1].write_bytes(b"\xff\xd8\xff")
    good, _ = darktable.imported("c.jpg", 2, 90)
    (failure,) = darktable.run("start")["failure"]
    assert "a.jpg" in failure[0] and "1 more" in failure[0]
    assert darktable.tags(good) == {RIGHT}
    assert "failure" not in darktable.run("start")


def say_while_reading(album, word, before=lambda: None):
    """Has the script say a word while the first photo is being judged."""
    judge, ask = album.engine.judge, mailbox.folder() / "test.ask"

    def first(pixels, *more):
        album.engine.judge = judge
        before()
        with ask.open("ab") as file:
            file.write(mailbox.join_line(word))
        return judge(pixels)

    album.engine.judge = first


@pytest.mark.parametrize(("word", "resumed_by"), [("cancel", "catch-up"), ("quit", "refresh")])
def test_a_job_that_is_stopped_keeps_its_work(album, darktable, word, resumed_by):
    images = [darktable.imported(f"{n}.jpg", n, 90)[0] for n in range(3)]
    say_while_reading(album, word)
    darktable.run("start")
    if word == "cancel":
        darktable.run("refresh")
    assert album.engine.judged == 1
    darktable.run(resumed_by)
    assert album.engine.judged == 3
    assert [darktable.tags(image) for image in images] == [{RIGHT}] * 3


def test_a_cancelled_turn_of_many_photos_does_not_go_on_later(album, darktable):
    photos = [darktable.imported(f"{n}.jpg", n, 90) for n in range(6)]
    say_while_reading(album, "cancel")
    darktable.run("apply", *photos)
    darktable.run("catch-up")
    assert [darktable.tags(image) for image, _ in photos[4:]] == [{RIGHT}] * 2


def test_a_photo_that_cannot_be_turned_is_named(darktable):
    gone, (image, path) = darktable.imported("gone.jpg", 1), darktable.imported("a.exr", 2)
    gone[1].unlink()
    good = darktable.imported("good.jpg", 3, 90)
    with pytest.raises(UpkinError, match=r"gone\.jpg: it is not there"):
        darktable.run("apply", gone, good)
    assert darktable.flips(good[0]) == [CLOCKWISE]
    with pytest.raises(UpkinError, match=r"a\.exr is not a photo"):
        darktable.run("apply", (image, path))


def test_an_import_goes_ahead_of_a_backlog(album, darktable, monkeypatch):
    monkeypatch.setattr("upkin.menus.darktable.catch_up._BATCH", 1)
    for n in range(3):
        darktable.imported(f"old/{n}.jpg", n, 90)
    say_while_reading(album, "imported", lambda: darktable.imported("new/x.jpg", 9, 90))
    names = [fields[2] for fields in darktable.run("start")["change"]]
    assert names == ["0.jpg", "x.jpg", "1.jpg", "2.jpg"]


def test_matches_are_ranked_and_say_which_are_not_in_darktable(album, darktable):
    query, (copy, _) = darktable.imported("a.jpg", 1), darktable.imported("b.jpg", 1, 90)
    album.add("elsewhere/c.jpg", 2)
    album.scan()
    replies = darktable.run("similar", query)
    (first, second) = replies["match"]
    assert first[0] == str(copy) and first[1].startswith("1. b.jpg · copy")
    assert second[0] == "" and "not in darktable's library" in second[2]
    assert replies["matches"] == [[str(query[0]), "Similar to a.jpg"]]


def test_preferences_and_the_settings_file_follow_each_other(darktable):
    settings_file().write_text("matches = 30  # mine\n")
    image, _ = darktable.imported("a.jpg", 1, 90)
    replies = darktable.run("refresh", settings={"auto_turn": "TRUE"})
    assert dict(replies["setting"]).items() >= {"matches": "30", "auto_turn": "TRUE"}.items()
    assert load_settings().auto_turn and "# mine" in settings_file().read_text()
    assert darktable.flips(image) == [CLOCKWISE]


def test_a_mistake_in_the_settings_is_shown_in_darktable(darktable):
    settings_file().write_text("matchs = 3\n")
    with pytest.raises(UpkinError):
        darktable.run("start")
    assert "Did you mean `matches`?" in said(darktable.replies)


def test_turns_follow_photos_that_swap_names_behind_darktables_back(album, darktable):
    photos = [darktable.imported(f"{n}.jpg", n, turn) for n, turn in enumerate((90, 270, 0))]
    darktable.run("start")
    darktable.run("apply", *photos)
    album.rename_all({"0.jpg": "1.jpg", "1.jpg": "2.jpg", "2.jpg": "0.jpg"})
    darktable.run("catch-up")
    flips = [darktable.flips(image)[-1] for image, _ in photos]
    assert flips == [AS_EXIF, CLOCKWISE, ANTICLOCKWISE]
    darktable.run("undo", *photos)
    assert [darktable.flips(image)[-1] for image, _ in photos] == [AS_EXIF] * 3

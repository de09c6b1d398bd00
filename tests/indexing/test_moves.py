"""Turns and decisions stay with their photo, whatever is done to names, and reach no other."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.album import LEFT, RIGHT, foreign_sidecar, picture
from upkin.library.index import discard_index
from upkin.library.storage import open_storage
from upkin.sync.rules import Ask

either_way = pytest.mark.parametrize("sidecars", [True, False], ids=["with sidecars", "bare"])
CAPTION = '<dc:description xmlns:dc="http://purl.org/dc/elements/1.1/">{}</dc:description>'


def decided(album, *names, **how):
    return {name: record.decided for name, record in album.scan(*names, **how).items()}


def orientations(album):
    return {name[:-4]: album.orientation(name[:-4]) for name in album.sidecars()}


def caption(album, name, text):
    """As the user does in a gallery."""
    described = f'<rdf:Description rdf:about="">{CAPTION.format(text)}</rdf:Description>'
    album.sidecar(name).write_text(album.text(name).replace("</rdf:RDF>", f"{described}</rdf:RDF>"))


def undo_all(album):
    album.scan(request=Ask.UNDO)
    assert album.sidecars() == []


@either_way
@pytest.mark.parametrize("turns", [(90,) * 6, (90, 180, 270) * 2], ids=["alike", "unlike"])
@pytest.mark.parametrize("last", ["p6.jpg", "p0.jpg"], ids=["chain", "cycle"])
@pytest.mark.parametrize("edited", [False, True], ids=["as they were", "edited"])
def test_renumbered_photos_keep_their_turns(album, sidecars, turns, last, edited):
    for number, turn in enumerate(turns):
        album.add(f"p{number}.jpg", number, turn)
    album.scan(request=Ask.APPLY)
    before = orientations(album)
    names = {f"p{number}.jpg": f"p{number + 1}.jpg" for number in range(5)} | {"p5.jpg": last}
    for name in names if edited else ():
        album.edit_metadata(name)
    album.rename_all(names, with_sidecars=sidecars)

    assert decided(album) == dict.fromkeys(names.values(), "applied")
    assert orientations(album) == {new: before[old] for old, new in names.items()}
    assert album.engine.judged == (12 if edited else 6)
    undo_all(album)


@either_way
def test_two_photos_swap_names(album, sidecars):
    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 2, 270)
    album.scan(xmp=True)
    album.scan("a.jpg", request=Ask.APPLY)
    album.rename_all({"a.jpg": "b.jpg", "b.jpg": "a.jpg"}, with_sidecars=sidecars)
    assert decided(album, xmp=True) == {"a.jpg": None, "b.jpg": "applied"}
    assert orientations(album) == {"a.jpg": None, "b.jpg": 6}
    assert (album.tags("a.jpg"), album.tags("b.jpg")) == ({LEFT}, set())


def test_files_of_one_size_and_time_swap_names(album):
    for seed, name in enumerate(("a.bmp", "b.bmp")):
        Image.fromarray(np.rot90(picture(seed))).save(album.folder / name)
        os.utime(album.folder / name, (1e9, 1e9))
    album.scan()
    album.scan("a.bmp", request=Ask.DISMISS)
    album.rename_all({"a.bmp": "b.bmp", "b.bmp": "a.bmp"})
    assert decided(album) == {"a.bmp": None, "b.bmp": "dismissed"}


def test_identical_files_swap_names_with_their_sidecars(album):
    album.add("a.jpg", 1, 90)
    album.copy("a.jpg", "b.jpg")
    album.scan()
    album.scan("a.jpg", request=Ask.APPLY)
    album.rename_all({"a.jpg": "b.jpg", "b.jpg": "a.jpg"})
    assert decided(album) == {"a.jpg": None, "b.jpg": "applied"}
    undo_all(album)


@either_way
def test_a_scan_of_one_file_works_out_the_chain_that_it_is_in(album, sidecars):
    for number, turn in enumerate((90, 180, 270)):
        album.add(f"{number}.jpg", number, turn)
    album.scan(request=Ask.APPLY)
    album.rename_all({f"{n}.jpg": f"{n + 1}.jpg" for n in range(3)}, with_sidecars=sidecars)
    album.scan("2.jpg", request=Ask.UNDO)
    assert decided(album) == {"1.jpg": "applied", "2.jpg": "dismissed", "3.jpg": "applied"}
    assert orientations(album) == {"1.jpg": 6, "3.jpg": 8}


def test_frames_of_a_burst_are_not_taken_for_each_other(album):
    for frame in range(3):
        pixels = picture(1)
        pixels[90:93, 100 + 9 * frame : 103 + 9 * frame] = 255
        Image.fromarray(np.rot90(pixels)).save(album.folder / f"{frame}.jpg", quality=92)
    album.scan()
    album.scan("0.jpg", request=Ask.DISMISS)
    album.scan("1.jpg", request=Ask.APPLY)
    for frame in range(3):
        album.edit_metadata(f"{frame}.jpg")
    album.rename_all({f"{n}.jpg": f"{(n + 1) % 3}.jpg" for n in range(3)}, with_sidecars=False)
    assert decided(album) == {"0.jpg": None, "1.jpg": "dismissed", "2.jpg": "applied"}


@pytest.mark.parametrize("index_is_lost", [False, True])
@pytest.mark.parametrize("new", ["a.jpg", "elsewhere/b.jpg"])
def test_a_dismissal_outlasts_an_edit_of_the_metadata_and_a_move(album, home, new, index_is_lost):
    album.add("a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.scan(request=Ask.UNDO)
    album.edit_metadata("a.jpg")
    album.move("a.jpg", new)
    if index_is_lost:
        discard_index(home)
    assert decided(album, xmp=True) == {new: "dismissed"}
    assert album.sidecars() == []


@either_way
@pytest.mark.parametrize("index_is_lost", [False, True])
def test_an_edited_photo_is_known_where_only_its_new_folder_is_scanned(
    album, home, sidecars, index_is_lost
):
    album.add("old/a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.edit_metadata("old/a.jpg")
    album.move("old/a.jpg", "new/b.jpg", with_sidecar=sidecars)
    if index_is_lost:
        discard_index(home)
    assert decided(album, "new") == {"new/b.jpg": "applied"}
    assert orientations(album) == {"new/b.jpg": 6}
    undo_all(album)


def test_a_photo_that_is_saved_again_and_moved_is_known_by_its_name_and_looks(album):
    album.add("a.jpg", 1, 90)
    album.scan(request=Ask.DISMISS)
    (album.folder / "a.jpg").unlink()
    album.add("new/a.jpg", 1, 90, quality=60)
    assert decided(album) == {"new/a.jpg": "dismissed"}


def test_not_the_same_outlasts_an_edit_and_a_move_of_both(album):
    album.add("a.jpg", 1)
    album.add("b.jpg", 1, quality=70)
    album.scan()
    with open_storage() as library:
        first, second = (library.index.photos.get(photo).analysis.content for photo in (1, 2))
        library.journal.keep_apart(first, [second])
    for name in ("a.jpg", "b.jpg"):
        album.edit_metadata(name)
        album.move(name, f"new/x{name}")
    album.scan(xmp=True)
    assert album.sidecars() == []


@pytest.mark.parametrize("scan_between", [True, False])
def test_a_photo_that_takes_an_old_name_is_neither_turned_nor_captioned(album, scan_between):
    album.add("a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    caption(album, "a.jpg", "Grandmother")
    album.move("a.jpg", "b.jpg", with_sidecar=False)
    if scan_between:
        album.scan()
    album.add("a.jpg", 2)
    assert decided(album) == {"a.jpg": None, "b.jpg": "applied"}
    assert orientations(album) == {"b.jpg": 6}
    assert "Grandmother" in album.text("b.jpg")


def test_a_sidecar_that_is_none_of_ours_stays_where_it_is(album):
    album.add("a.jpg", 1)
    album.sidecar("a.jpg").write_text(foreign_sidecar())
    album.scan(xmp=True)
    album.move("a.jpg", "b.jpg", with_sidecar=False)
    album.scan(xmp=True)
    assert album.sidecars() == ["a.jpg.xmp"]


def test_a_turn_waits_for_a_photo_that_left_and_whose_name_was_taken(album, tmp_path):
    album.add("a.jpg", 1, 90)
    album.sidecar("a.jpg").write_text(foreign_sidecar())
    album.scan(request=Ask.APPLY)
    (album.folder / "a.jpg").rename(tmp_path / "outside.jpg")
    album.scan()
    album.add("a.jpg", 2)
    assert decided(album) == {"a.jpg": None}
    assert album.text("a.jpg") == foreign_sidecar()
    (tmp_path / "outside.jpg").rename(album.folder / "back.jpg")
    assert decided(album) == {"a.jpg": None, "back.jpg": "applied"}
    assert album.orientation("back.jpg") == 6


def test_a_newcomer_keeps_the_sidecar_that_it_brings(album):
    album.add("a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.add("a.jpg", 2, 90)
    album.sidecar("a.jpg").write_text(foreign_sidecar(6))
    assert decided(album) == {"a.jpg": None}
    assert album.text("a.jpg") == foreign_sidecar(6)


def test_a_turn_by_hand_before_a_move_is_noticed(album):
    album.add("a.jpg", 1, 90)
    album.scan(xmp=True)
    album.turn_by_hand("a.jpg", 8)
    album.move("a.jpg", "b.jpg")
    assert decided(album, xmp=True) == {"b.jpg": "turned"}


def test_auto_turn_does_not_take_a_moved_or_edited_photo_for_a_new_one(album):
    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 2, 90)
    album.scan()
    album.move("a.jpg", "c.jpg")
    album.edit_metadata("b.jpg")
    assert decided(album, auto_turn=True) == {"b.jpg": None, "c.jpg": None}


def test_a_dry_run_follows_moves_and_leaves_sidecars_to_the_next_scan(album):
    album.add("a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.move("a.jpg", "b.jpg", with_sidecar=False)
    assert decided(album, dry_run=True) == {"b.jpg": "applied"}
    assert orientations(album) == {"a.jpg": 6}
    assert decided(album) == {"b.jpg": "applied"}
    assert orientations(album) == {"b.jpg": 6}


@pytest.fixture(params=["folder gone", "folder empty", "real drive"])
def drive(request, album, drives, tmp_path):
    """Plugs `drive/` in and out."""
    folder, shelf = album.folder / "drive", tmp_path / "shelf"
    shelf.mkdir()

    def plug(is_in):
        if request.param == "real drive":
            drives.share(shelf, folder) if is_in else drives.unplug(folder)
        elif is_in:
            if folder.exists():
                folder.rmdir()
            shelf.rename(folder)
        else:
            folder.rename(shelf)
            if request.param == "folder empty":
                folder.mkdir()

    plug(True)
    return plug


@either_way
def test_a_copy_does_not_take_the_turn_of_a_photo_whose_drive_is_away(
    album, drive, tmp_path, sidecars
):
    album.add("drive/a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.copy("drive/a.jpg", "backup/a.jpg", with_sidecar=sidecars)
    drive(False)
    album.scan()
    assert album.orientation("backup/a.jpg") == (6 if sidecars else None)
    drive(True)
    assert decided(album)["drive/a.jpg"] == "applied"
    album.scan("drive", request=Ask.UNDO)
    assert album.orientation("drive/a.jpg") is None
    assert album.orientation("backup/a.jpg") == (6 if sidecars else None)
    assert album.engine.judged == 1


def test_turns_can_be_undone_in_a_library_that_was_copied_to_a_new_disk(album):
    album.add("old/a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    shutil.copytree(album.folder / "old", album.folder / "new")
    shutil.rmtree(album.folder / "old")
    assert decided(album) == {"new/a.jpg": "applied"}
    undo_all(album)


def test_another_card_with_the_same_folder_does_not_cost_the_first_its_turn(album, tmp_path):
    album.add("card/a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.copy("card/a.jpg", "imported/a.jpg", with_sidecar=False)
    (album.folder / "card").rename(tmp_path / "first")
    album.add("card/a.jpg", 2)
    album.scan()
    shutil.rmtree(album.folder / "card")
    (tmp_path / "first").rename(album.folder / "card")
    album.scan("card", request=Ask.UNDO)
    assert album.orientation("card/a.jpg") is None


def test_a_backup_of_the_old_bytes_does_not_take_the_turn_of_an_edited_photo(album):
    album.add("photos/a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.copy("photos/a.jpg", "backup/a.jpg", with_sidecar=False)
    album.edit_metadata("photos/a.jpg")
    assert decided(album, "backup") == {"backup/a.jpg": None}
    assert decided(album) == {"backup/a.jpg": None, "photos/a.jpg": "applied"}
    assert orientations(album) == {"photos/a.jpg": 6}


def test_a_turn_that_waits_for_darktable_follows_its_photo(album, shared):
    history = (shared / "formats/sidecars/darktable/nop.xmp").read_bytes()
    album.add("a.jpg", 1, 90)
    album.sidecar("a.jpg").write_bytes(history)
    assert album.scan(request=Ask.APPLY)["a.jpg"].pending == "darktable"
    album.move("a.jpg", "b.jpg")
    album.add("a.jpg", 2, 90)
    records = album.scan(xmp=True)
    assert (records["b.jpg"].decided, records["b.jpg"].pending) == ("applied", "darktable")
    assert (records["a.jpg"].decided, album.tags("a.jpg")) == (None, {RIGHT})


def test_identical_files_are_analysed_once(album):
    for seed in range(3):
        album.add(f"photos/{seed}.jpg", seed, 90)
        album.copy(f"photos/{seed}.jpg", f"photos/{seed} again.jpg")
    album.scan()
    shutil.copytree(album.folder / "photos", album.folder / "backup")
    assert {record.turn for record in album.scan().values()} == {90}
    assert album.engine.judged == 3
    album.model = "better"
    assert len(album.scan()) == 12
    assert album.engine.judged == 6


def test_a_sidecar_is_found_at_the_name_between_two_renames(album):
    album.add("a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.move("a.jpg", "b.jpg")
    album.move("b.jpg", "c.jpg", with_sidecar=False)
    album.add("b.jpg", 2)
    assert decided(album) == {"b.jpg": None, "c.jpg": "applied"}
    assert orientations(album) == {"c.jpg": 6}


def test_a_new_index_does_not_give_a_deleted_photos_turn_to_its_backup(album, home):
    album.add("a.jpg", 1, 90)
    album.copy("a.jpg", "backup/a.jpg")
    album.scan()
    album.scan("a.jpg", request=Ask.APPLY)
    (album.folder / "a.jpg").unlink()
    album.scan()
    discard_index(home)
    assert decided(album) == {"backup/a.jpg": None}


def test_a_file_that_is_moved_touched_copied_or_named_is_not_decoded_again(album, monkeypatch):
    for seed in range(3):
        album.add(f"{seed}.jpg", seed, 90)
    album.scan()
    album.move("0.jpg", "moved.jpg")
    os.utime(album.folder / "1.jpg", (1, 1))
    album.copy("2.jpg", "backup/2.jpg")
    monkeypatch.setattr("upkin.indexing.intake.analyse", pytest.fail)
    assert len(album.scan()) == 4
    assert album.scan("2.jpg", request=Ask.APPLY)["2.jpg"].decided == "applied"


def test_a_new_copy_of_a_backup_does_not_get_the_turn_of_a_photo_deleted_earlier(album):
    album.add("a.jpg", 1, 90)
    album.copy("a.jpg", "backup/a.jpg")
    album.scan()
    album.scan("a.jpg", request=Ask.APPLY)
    (album.folder / "a.jpg").unlink()
    album.scan()
    album.copy("backup/a.jpg", "mail.jpg")
    assert decided(album) == {"backup/a.jpg": None, "mail.jpg": None}

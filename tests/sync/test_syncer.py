import errno
import os
import re

import pytest

from tests.album import CHECK, LEFT, RIGHT, UPSIDE_DOWN, foreign_sidecar, jpeg
from tests.systems import windows_lacks
from upkin.core.orientation import Orientation
from upkin.metadata.sidecar import Sidecar, open_sidecar
from upkin.sync.rules import Ask, TurnBy


def test_only_photos_with_something_to_report_get_a_sidecar(album):
    for seed, turn in enumerate((0, 90, 180, 270)):
        album.add(f"{turn}.jpg", seed, turn)
    album.add("doubt.jpg", 5, 90, doubtful=True)
    album.add("fine.jpg", 6, doubtful=True)
    album.scan()
    assert album.sidecars() == []
    album.scan(xmp=True)
    assert {name: album.tags(name[:-4]) for name in album.sidecars()} == {
        "90.jpg.xmp": {RIGHT},
        "180.jpg.xmp": {UPSIDE_DOWN},
        "270.jpg.xmp": {LEFT},
        "doubt.jpg.xmp": {CHECK},
    }
    stamp = album.sidecar("90.jpg").stat().st_mtime_ns
    assert not any(record.changed for record in album.scan(xmp=True).values())
    assert album.sidecar("90.jpg").stat().st_mtime_ns == stamp


def test_a_dry_run_counts_and_writes_nothing(album):
    album.add("a.jpg", 1, 90)
    assert album.scan(xmp=True, dry_run=True)["a.jpg"].changed == ("tags",)
    assert album.scan(request=Ask.APPLY, dry_run=True)["a.jpg"].changed == ("turn",)
    assert album.verdict("a.jpg") == ("turn", 90)
    assert album.sidecars() == []
    album.scan(request=Ask.APPLY)
    assert album.scan(request=Ask.UNDO, dry_run=True)["a.jpg"].changed == ("turn",)
    assert album.scan()["a.jpg"].decided == "applied"


@pytest.mark.parametrize("exif", Orientation)
def test_a_turn_composes_is_made_once_and_is_undone(album, exif):
    photos = {turn: album.add(f"{turn}.jpg", turn, turn, exif) for turn in (90, 180, 270)}
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in photos.values()}
    album.scan(xmp=True)
    for _ in range(2):
        assert {r.status for r in album.scan(request=Ask.APPLY).values()} == {"upright"}
        for turn in photos:
            assert album.orientation(f"{turn}.jpg") == exif.turned(turn)
            assert album.tags(f"{turn}.jpg") == set()
    album.scan(request=Ask.UNDO)
    assert {record.decided for record in album.scan(xmp=True).values()} == {"dismissed"}
    assert album.sidecars() == []
    assert before == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in before}


@pytest.mark.parametrize("orientation", [None, 1, 3, 9])
def test_undo_restores_a_foreign_sidecar(album, orientation):
    album.add("a.jpg", 1, 90)
    album.sidecar("a.jpg").write_text(foreign_sidecar(orientation))
    album.scan(xmp=True)
    album.scan(request=Ask.APPLY)
    assert album.orientation("a.jpg") == 6
    album.scan(request=Ask.UNDO)
    assert album.text("a.jpg") == foreign_sidecar(orientation)


def test_apply_leaves_doubtful_photos_to_the_user(album):
    album.add("a.jpg", 1, 90, doubtful=True)
    album.scan(request=Ask.APPLY)
    assert album.sidecars() == []
    album.scan(request=Ask.ACCEPT)
    assert album.orientation("a.jpg") == 6


def test_turning_another_way_twice_is_undone_in_one_step(album):
    album.add("a.jpg", 1, 90)
    album.scan(request=TurnBy(180))
    album.scan(request=TurnBy(90))
    assert album.orientation("a.jpg") == 8
    assert album.verdict("a.jpg", xmp=True) == ("upright", 0)
    album.scan(request=Ask.REOPEN, xmp=True)
    assert (album.orientation("a.jpg"), album.tags("a.jpg")) in [(None, {RIGHT}), (1, {RIGHT})]


def test_a_sidecar_shared_with_a_raw_file_gets_no_orientation(album):
    album.add("a.jpg", 1, 90)
    (album.folder / "a.dng").write_bytes(b"raw")
    (album.folder / "a.xmp").write_text(foreign_sidecar())
    album.scan("a.jpg", request=Ask.APPLY)
    assert (album.folder / "a.xmp").read_text() == foreign_sidecar()
    assert album.orientation("a.jpg") == 6
    assert "Rating" in album.text("a.jpg")


@pytest.mark.parametrize("how", ["keyword", "file"])
def test_a_removed_tag_stays_away_until_reset(album, how):
    album.add("a.jpg", 1, 90)
    album.scan(xmp=True)
    if how == "keyword":
        album.remove_tag("a.jpg", RIGHT)
    else:
        album.sidecar("a.jpg").unlink()
    album.scan(xmp=True)
    album.move("a.jpg", "b.jpg")
    album.model = "second"
    assert album.verdict("b.jpg", xmp=True) == ("upright", 0)
    album.scan(request=Ask.APPLY)
    assert album.sidecars() == []
    assert album.verdict("b.jpg", request=Ask.RESET) == ("turn", 90)
    album.scan(xmp=True)
    assert album.tags("b.jpg") == {RIGHT}


def test_a_removal_is_noticed_even_if_the_photo_leaves_its_sidecar_first(album):
    album.add("a.jpg", 1, 90)
    album.scan(xmp=True)
    album.remove_tag("a.jpg", RIGHT)
    album.move("a.jpg", "b.jpg", with_sidecar=False)
    assert album.scan(xmp=True)["b.jpg"].decided == "dismissed"


def test_the_users_own_turn_is_final_even_where_we_disagree(album):
    album.add("a.jpg", 1, 90)
    album.scan(xmp=True)
    album.turn_by_hand("a.jpg", 8)
    assert album.verdict("a.jpg", xmp=True) == ("upright", 0)
    for request in (Ask.APPLY, Ask.UNDO):
        album.scan(request=request)
        assert (album.orientation("a.jpg"), album.tags("a.jpg")) == (8, set())
    assert album.verdict("a.jpg", request=Ask.RESET) == ("turn", 180)


def test_undo_leaves_a_turn_that_the_user_made_after_ours(album):
    album.add("a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.turn_by_hand("a.jpg", 3)
    album.scan(request=Ask.UNDO)
    assert album.orientation("a.jpg") == 3


@pytest.mark.parametrize("with_sidecar", [True, False])
def test_tags_and_turns_follow_a_moved_photo(album, with_sidecar):
    album.add("tagged.jpg", 1, 90)
    album.add("turned.jpg", 2, 180)
    album.scan(xmp=True)
    album.scan("turned.jpg", request=Ask.APPLY)
    for name in ("tagged.jpg", "turned.jpg"):
        album.move(name, f"new/{name}", with_sidecar=with_sidecar)
    album.scan(xmp=True)
    assert album.sidecars() == ["new/tagged.jpg.xmp", "new/turned.jpg.xmp"]
    assert (album.tags("new/tagged.jpg"), album.orientation("new/turned.jpg")) == ({RIGHT}, 3)
    album.scan(request=Ask.UNDO)
    assert album.sidecars() == ["new/tagged.jpg.xmp"]


def test_a_deleted_photo_leaves_no_litter_and_takes_nothing_foreign(album):
    photos = [album.add("ours.jpg", 1, 90), album.add("theirs.jpg", 2, 90)]
    album.sidecar("theirs.jpg").write_text(foreign_sidecar())
    album.scan(xmp=True)
    for photo in photos:
        photo.unlink()
    album.scan(xmp=True)
    assert album.sidecars() == ["theirs.jpg.xmp"]
    album.add("ours.jpg", 1, 90)
    album.scan(xmp=True)
    assert album.tags("ours.jpg") == {RIGHT}


def test_decisions_and_turns_outlive_saving_the_file_again(album):
    album.add("applied.jpg", 1, 90)
    album.add("dismissed.jpg", 2, 90)
    album.scan("applied.jpg", request=Ask.APPLY)
    album.scan("dismissed.jpg", request=Ask.DISMISS)
    album.add("applied.jpg", 1, 90, quality=60)
    album.add("dismissed.jpg", 2, 90, quality=60)
    assert [record.decided for record in album.scan(xmp=True).values()] == ["applied", "dismissed"]
    album.scan(request=Ask.UNDO)
    assert album.sidecars() == []


@pytest.mark.parametrize("seed", [1, 2], ids=["turned for good", "another photo"])
def test_our_turn_is_taken_back_when_it_no_longer_fits_the_pixels(album, seed):
    album.add("a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    album.add("a.jpg", seed)
    assert album.verdict("a.jpg") == ("upright", 0)
    assert album.sidecars() == []


def test_a_new_photo_under_an_old_name_inherits_no_dismissal(album):
    album.add("a.jpg", 1, 90)
    album.scan(xmp=True)
    album.sidecar("a.jpg").unlink()
    album.add("a.jpg", 2, 270)
    album.scan(xmp=True)
    assert album.tags("a.jpg") == {LEFT}


def test_changing_the_files_own_orientation_is_the_users_turn(album):
    album.add("a.jpg", 1)
    album.scan()
    album.add("a.jpg", 1, 270, exif=6)
    assert album.scan()["a.jpg"].decided == "turned"


def test_auto_turn_applies_confident_verdicts_to_new_photos_only(album):
    album.add("old.jpg", 1, 90)
    album.scan()
    album.add("new.jpg", 2, 90)
    album.add("doubt.jpg", 3, 90, doubtful=True)
    album.add("set.jpg", 4)
    album.sidecar("set.jpg").write_text(foreign_sidecar(3))
    album.scan(auto_turn=True)
    assert album.sidecars() == ["new.jpg.xmp", "set.jpg.xmp"]
    assert (album.orientation("new.jpg"), album.orientation("set.jpg")) == (6, 3)


def test_copies_are_tagged_and_list_each_other(album):
    album.add("a.jpg", 1)
    album.add("mail/b.jpg", 1, quality=70)
    album.scan(xmp=True)
    (tag,) = album.tags("a.jpg")
    assert re.fullmatch(r"Upkin\|Copies\|Copies \d+", tag)
    assert album.tags("mail/b.jpg") - {"Upkin|Spare copy"} == {tag}
    assert open_sidecar(album.folder / "mail/b.jpg").fields.links == ("../a.jpg",)
    album.move("mail/b.jpg", "mail/c.jpg")
    album.scan("mail", xmp=True)
    assert open_sidecar(album.folder / "a.jpg").fields.links == ("mail/c.jpg",)
    album.remove_tag("a.jpg", tag)
    album.scan(xmp=True)
    assert (album.tags("a.jpg"), album.tags("mail/c.jpg") & {tag}) == (set(), {tag})
    (album.folder / "a.jpg").unlink()
    album.scan(xmp=True)
    assert album.sidecars() == []


def test_no_sidecar_goes_to_a_folder_that_was_never_scanned_for_sidecars(album):
    album.add("archive/a.jpg", 1)
    album.add("inbox/b.jpg", 1)
    album.scan("archive")
    album.scan("inbox", xmp=True)
    assert album.sidecars() == ["inbox/b.jpg.xmp"]


def test_a_broken_sidecar_is_reported_and_left_alone(album):
    album.add("a.jpg", 1, 90)
    album.scan(xmp=True)
    whole = album.text("a.jpg")
    album.sidecar("a.jpg").write_text(whole[:200])
    for request in (None, Ask.APPLY):
        assert "a.jpg.xmp" in album.scan(xmp=True, request=request)["a.jpg"].sidecar_error
    assert album.text("a.jpg") == whole[:200]
    album.sidecar("a.jpg").write_text(whole)
    assert album.verdict("a.jpg", xmp=True) == ("turn", 90)


@windows_lacks("folder that is read-only by its mode")
def test_a_turn_that_a_read_only_folder_refused_does_not_happen_later(album):
    album.add("a.jpg", 1, 90)
    album.folder.chmod(0o555)
    assert "read-only" in album.scan(request=Ask.APPLY)["a.jpg"].sidecar_error
    album.folder.chmod(0o755)
    assert album.verdict("a.jpg") == ("turn", 90)
    assert album.sidecars() == []


def test_a_full_disk_leaves_the_sidecar_whole_and_silences_nothing(album, monkeypatch):
    album.add("a.jpg", 1, 90)
    album.sidecar("a.jpg").write_text(foreign_sidecar())
    album.scan()

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space" in album.scan(xmp=True)["a.jpg"].sidecar_error
    assert sorted(os.listdir(album.folder)) == ["a.jpg", "a.jpg.xmp"]
    assert album.text("a.jpg") == foreign_sidecar()
    album.scan(xmp=True)
    assert album.tags("a.jpg") == {RIGHT}


@pytest.mark.parametrize("orientation", [None, 8])
def test_what_a_host_saves_while_we_write_is_kept(album, monkeypatch, orientation):
    album.add("a.jpg", 1, 90)
    album.scan()
    write = Sidecar.write

    def racing(sidecar, fields, quiet):
        monkeypatch.setattr(Sidecar, "write", write)
        album.sidecar("a.jpg").write_text(foreign_sidecar(orientation))
        write(sidecar, fields)

    monkeypatch.setattr(Sidecar, "write", racing)
    album.scan(request=Ask.APPLY)
    assert "Rating" in album.text("a.jpg")
    assert album.orientation("a.jpg") == (orientation or 6)


def test_darktables_sidecars_stay_byte_for_byte(album, shared):
    sidecars = sorted((shared / "formats/sidecars/darktable").iterdir())
    for seed, sidecar in enumerate(sidecars):
        (album.folder / f"{sidecar.stem}.jpg").write_bytes(jpeg(seed, 90))
        album.sidecar(f"{sidecar.stem}.jpg").write_bytes(sidecar.read_bytes())
    records = album.scan(xmp=True, request=Ask.APPLY)
    assert (records["nop.jpg"].status, records["nop.jpg"].pending) == ("turn", "darktable")
    assert records["orientation-180.jpg"].decided == "turned"
    assert album.scan(request=Ask.UNDO)["nop.jpg"].pending is None
    for sidecar in sidecars:
        assert album.sidecar(f"{sidecar.stem}.jpg").read_bytes() == sidecar.read_bytes()

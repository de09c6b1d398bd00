"""Scans of real drives: ones that ignore letter case, are mounted twice, are full or read-only."""

import errno
import os
import shutil

import pytest

from tests.album import RIGHT
from tests.linking.linked import Linked
from upkin import Library
from upkin.core.errors import UpkinError
from upkin.library.storage import open_storage
from upkin.sync.rules import Ask


def respell(album, old, new):
    album.move(old, "meanwhile", with_sidecar=False)
    album.move("meanwhile", new, with_sidecar=False)


def similar(path):
    return [(os.path.basename(match.path), match.kind) for match in Library().similar(path, 9)]


def present(album):
    with open_storage() as library:
        return {Linked(album).name(photo) for photo in library.index.photos.select("present")}


@pytest.mark.parametrize(
    ("old", "new", "photo"),
    [
        ("roll/été.jpg", "roll/été.JPG", "roll/été.JPG"),
        ("roll/été.jpg", "roll/Été.jpg", "roll/Été.jpg"),
        ("roll", "Roll", "Roll/été.jpg"),
    ],
)
def test_a_change_of_letter_case_is_a_rename_and_makes_no_copy(album, drives, old, new, photo):
    drives.exfat(album.folder)
    album.add("roll/été.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    respell(album, old, new)

    assert album.scan(xmp=True)[photo].decided == "applied"
    assert (Linked(album).groups(), present(album), album.engine.judged) == ({}, {photo}, 1)
    album.scan(request=Ask.UNDO)
    assert album.orientation(photo) is None


def test_a_photo_that_is_edited_and_respelled_leaves_one_record(album, drives):
    drives.exfat(album.folder)
    album.add("a.jpg", 1)
    album.scan()
    respell(album, "a.jpg", "A.jpg")
    album.add("A.jpg", 1, quality=70)
    assert (Linked(album).scan(), present(album)) == ({}, {"A.jpg"})


def test_a_path_typed_in_another_case_names_the_same_photos(album, drives):
    drives.exfat(album.folder)
    album.add("Roll/a.jpg", 1)
    album.add("Roll/b.jpg", 2)
    album.scan()
    assert set(album.scan("ROLL")) == {"Roll/a.jpg", "Roll/b.jpg"}
    assert set(album.scan("roll/A.JPG")) == {"Roll/a.jpg"}
    assert Linked(album).groups() == {}
    assert similar(album.folder / "roll/A.jpg") == [("b.jpg", "alike")]


def test_names_that_differ_in_case_are_two_files_where_the_drive_says_so(album, drives):
    drives.memory(album.folder)
    shutil.copy2(album.add("a.jpg", 1), album.folder / "A.JPG")
    assert Linked(album).scan() == {1: {"a.jpg", "A.JPG"}}
    assert set(album.scan("a.jpg")) == {"a.jpg"}


def test_a_share_that_is_mounted_twice_makes_no_copies(album, drives):
    photo = album.add("far/a.jpg", 1)
    album.add("far/b.jpg", 2)
    for mount in ("one", "two"):
        drives.share(album.folder / "far", album.folder / mount)
    assert Linked(album).scan() == {}
    assert similar(album.folder / "one/a.jpg") == [("b.jpg", "alike")]

    drives.memory(album.folder / "backup")
    shutil.copy2(photo, album.folder / "backup")
    assert Linked(album).scan() == {1: {"far/a.jpg", "backup/a.jpg"}}


def test_a_backup_from_one_exfat_disk_to_another_is_a_copy(album, drives):
    for disk in ("one", "two"):
        drives.exfat(album.folder / disk)
    shutil.copy2(album.add("one/a.jpg", 1), album.folder / "two")
    assert Linked(album).scan() == {1: {"one/a.jpg", "two/a.jpg"}}


@pytest.mark.parametrize(
    ("options", "cause"), [("ro", "read-only"), ("size=64k", "No space left on device")]
)
def test_a_turn_that_cannot_be_written_leaves_the_sidecar_whole(album, drives, options, cause):
    drives.memory(album.folder, "64k")
    album.add("a.jpg", 1, 90)
    album.scan(xmp=True)
    before = album.text("a.jpg")
    with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
        (album.folder / "filler").write_bytes(bytes(1 << 17))
    drives.remount(album.folder, options)

    assert cause in album.scan(request=Ask.APPLY)["a.jpg"].sidecar_error
    assert album.text("a.jpg") == before
    assert {path.name for path in album.folder.iterdir()} == {"a.jpg", "a.jpg.xmp", "filler"}
    drives.remount(album.folder, "rw,size=1m")
    assert album.verdict("a.jpg", xmp=True) == ("turn", 90)
    assert album.tags("a.jpg") == {RIGHT}


def test_a_scan_that_fills_the_disk_of_the_index_is_finished_by_the_next(album, drives, home):
    drives.memory(home, "32k")
    for name, seed in (("a.jpg", 1), ("b.jpg", 1), ("c.jpg", 2)):
        album.add(name, seed, 90)
    for size in range(64, 4096, 32):
        try:
            album.scan(xmp=True)
            break
        except UpkinError as error:
            assert "has room" in str(error)
            drives.remount(home, f"size={size}k")
    assert size > 64
    assert Linked(album).groups() == {1: {"a.jpg", "b.jpg"}}
    assert all(RIGHT in album.tags(name) for name in ("a.jpg", "b.jpg", "c.jpg"))

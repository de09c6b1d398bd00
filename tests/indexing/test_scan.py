import os
import shutil
import sqlite3
from collections import Counter

import pytest

import upkin
from tests.album import Heard, foreign_sidecar, jpeg
from tests.systems import NO_SUCH_FILE, needs_symlinks, windows_lacks
from upkin import Library
from upkin.core.errors import IndexDamagedError, UpkinError
from upkin.core.orientation import TURNS, Orientation
from upkin.library.storage import open_storage
from upkin.sync.rules import Ask


def indexed(path):
    with open_storage() as library:
        return library.index.photos.at(path)


def groups(kind="copy"):
    with open_storage() as library:
        return library.index.links.count_groups(kind)


def test_the_turn_is_from_how_the_photo_is_shown(album):
    cases = [(exif, turn) for exif in Orientation for turn in TURNS]
    for seed, (exif, turn) in enumerate(cases):
        album.add(f"{exif}-{turn}.jpg", seed, turn, exif)
    records = album.scan()
    for exif, turn in cases:
        record = records[f"{exif}-{turn}.jpg"]
        assert (record.status, record.turn) == ("turn" if turn else "upright", turn)
    assert album.sidecars() == []


def test_a_sidecar_that_makes_the_photo_upright(album):
    album.add("a.jpg", 1, 90)
    album.sidecar("a.jpg").write_text(foreign_sidecar(6))
    assert album.verdict("a.jpg", xmp=True) == ("upright", 0)
    assert album.text("a.jpg") == foreign_sidecar(6)


def test_the_longer_sidecar_name_wins(album):
    album.add("a.jpg", 1, 90)
    (album.folder / "a.xmp").write_text(foreign_sidecar(3))
    album.sidecar("a.jpg").write_text(foreign_sidecar(6))
    assert album.verdict("a.jpg") == ("upright", 0)


def test_an_unsure_photo_keeps_its_guess_and_the_first_stage(album):
    album.add("a.jpg", 1, 270, exif=6, doubtful=True)
    for _ in range(2):
        record = album.scan()["a.jpg"]
        assert (record.status, record.turn, record.sideways) == ("unsure", 270, 1.0)


def test_a_rescan_reads_only_what_is_new_or_changed(album):
    for seed in range(4):
        album.add(f"{seed}.jpg", seed, 90)
    first = album.scan()
    assert album.scan() == first
    os.utime(album.folder / "0.jpg", (1, 1))
    album.add("1.jpg", 11)
    album.add("new.jpg", 12)
    records = album.scan()
    assert album.engine.judged == 4 + 2
    assert len(records) == 5
    assert records["1.jpg"].status == "upright"


def test_a_moved_photo_keeps_its_record_and_a_deleted_one_leaves(album):
    moved, deleted = album.add("a.jpg", 1, 90), album.add("old/b.jpg", 2)
    album.scan()
    before = indexed(moved).id
    album.move("a.jpg", "new/renamed.JPG")
    shutil.rmtree(deleted.parent)
    assert list(album.scan()) == ["new/renamed.JPG"]
    assert indexed(album.folder / "new/renamed.JPG").id == before
    assert not indexed(deleted).present
    assert album.engine.judged == 2


def test_many_moves_at_once_are_all_recognised(album, monkeypatch):
    monkeypatch.setattr("upkin.indexing.intake._BATCH", 2)
    for seed in range(7):
        album.add(f"old/{seed}.jpg", seed)
    album.scan()
    (album.folder / "old").rename(album.folder / "new")
    album.add("new/3b.jpg", 30)
    assert len(album.scan()) == 8
    assert album.engine.judged == 8


def test_a_folder_with_a_longer_name_is_not_below_the_root(album):
    outside = album.add("roll 2/a.jpg", 1)
    album.add("roll/b.jpg", 2)
    album.scan()
    assert list(album.scan("roll")) == ["roll/b.jpg"]
    assert indexed(outside).present


def test_a_new_model_analyses_again_and_keeps_decisions(album):
    album.add("dismissed.jpg", 1, 90)
    album.add("open.jpg", 2, 90)
    album.scan("dismissed.jpg", request=Ask.DISMISS)
    album.scan()
    album.model = "second"
    records = album.scan()
    assert album.engine.judged == 4
    assert (records["dismissed.jpg"].status, records["open.jpg"].status) == ("upright", "turn")


def test_thumbnail_and_trash_folders_and_other_files_are_passed_over(album):
    for name in ("@eaDir/a.jpg", ".thumbnails/b.jpg", "#recycle/c.jpg", "darktable_exported/d.jpg"):
        album.add(name, 1, 90)
    for name in ("._a.jpg", "film.mp4", "notes.txt", "jpg"):
        (album.folder / name).write_bytes(b"\0\5\26\7")
    album.add("a.jpg", 2)
    assert list(album.scan(xmp=True)) == ["a.jpg"]
    assert album.heard.problems == album.heard.notes == album.sidecars() == []


def test_a_photo_that_is_excluded_later_leaves_the_results(album):
    photo = album.add("private/a.jpg", 1)
    album.scan()
    assert album.scan(exclude=("Private",)) == {}
    assert not indexed(photo).present


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (jpeg(1)[:4000], "ends early"), (b"text" * 99, "")]
)
def test_a_bad_file_is_one_error_and_is_read_again_only_when_it_changes(
    album, monkeypatch, data, cause
):
    (album.folder / "0.jpg").write_bytes(data)
    album.add("1.jpg", 1)
    first = album.scan()
    assert [record.status for record in first.values()] == ["error", "upright"]
    assert first["0.jpg"].error and cause in first["0.jpg"].error
    with monkeypatch.context() as patch:
        patch.setattr("upkin.photos.decode.read_photo", lambda path: pytest.fail("read again"))
        assert album.scan() == first
    album.add("0.jpg", 2, 180)
    assert album.verdict("0.jpg") == ("turn", 180)


@windows_lacks("pipes among files")
def test_loops_links_pipes_and_overlapping_roots_do_no_harm(album):
    photo = album.add("in/a.jpg", 1)
    (album.folder / "in/loop").symlink_to(album.folder)
    (album.folder / "alias").symlink_to(album.folder / "in")
    (album.folder / "self.jpg").symlink_to("self.jpg")
    (album.folder / "dangling.jpg").symlink_to("nowhere.jpg")
    (album.folder / "soft.jpg").symlink_to(photo)
    os.link(photo, album.folder / "hard.jpg")
    os.mkfifo(album.folder / "pipe.jpg")
    os.mkfifo(album.folder / "hard.jpg.xmp")
    records = album.scan("in", ".", "alias", "in/a.jpg", xmp=True)
    assert sorted(records) == ["hard.jpg", "in/a.jpg", "soft.jpg"]
    assert {record.status for record in records.values()} == {"upright"}
    assert groups() == 0


@needs_symlinks
def test_a_link_to_a_folder_elsewhere_is_mentioned(album, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (album.folder / "link").symlink_to(tmp_path / "elsewhere")
    album.scan()
    assert "was not followed" in album.heard.notes[0]


def test_an_unreadable_folder_is_reported_and_the_rest_is_done(album, monkeypatch):
    album.add("locked/a.jpg", 1)
    album.add("open/b.jpg", 2)
    scandir = os.scandir

    def refusing(path):  # permissions do not hold root back
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert list(album.scan()) == ["open/b.jpg"]
    assert album.heard.problems == [
        f"{album.folder / 'locked'}: cannot list the folder: Permission denied"
    ]


def test_a_missing_root_is_refused(album):
    with pytest.raises(UpkinError, match=NO_SUCH_FILE):
        album.scan("typo")


def test_orient_stores_nothing(album, home):
    album.add("a.jpg", 1, 90)
    album.sidecar("a.jpg").write_text(foreign_sidecar(3))
    Library().orient(album.folder, progress=(heard := Heard()))
    assert [(record.status, record.turn) for record in heard.records] == [("turn", 270)]
    assert list(home.iterdir()) == []


def test_a_damaged_index_is_rebuilt_with_the_decisions(album, home):
    album.add("applied.jpg", 1, 90)
    album.add("dismissed.jpg", 2, 90)
    album.scan("applied.jpg", request=Ask.APPLY)
    album.scan("dismissed.jpg", request=Ask.DISMISS)
    with open(home / "index.db", "r+b") as index:
        index.seek(4096)
        index.write(b"\xff" * 40_000)
    with pytest.raises(IndexDamagedError):
        album.scan()
    assert {record.decided for record in album.scan().values()} == {"applied", "dismissed"}
    album.scan(request=Ask.UNDO)
    assert album.sidecars() == []


@pytest.mark.parametrize("name", ["index.db", "journal.db"])
def test_a_newer_format_is_refused_untouched(album, home, name):
    album.scan()
    connection = sqlite3.connect(home / name)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    before = (home / name).read_bytes()
    with pytest.raises(UpkinError, match="newer Upkin"):
        album.scan()
    assert (home / name).read_bytes() == before


class Summing(Heard):
    def __init__(self):
        super().__init__()
        self.statuses = Counter()

    def sum_up(self, statuses):
        self.statuses.update(statuses)
        return True


def rescan(album, **settings):
    """The statuses of the photos in quiet folders, and the names of all others."""
    upkin.Library(**settings).scan(album.folder, progress=(heard := Summing()))
    return heard.statuses, sorted(os.path.basename(record.path) for record in heard.records)


def test_a_rescan_reads_no_record_of_a_folder_with_nothing_new(album, monkeypatch):
    album.add("a.jpg", 1, 90)
    album.add("b.jpg", 2)
    first = album.scan(xmp=True)
    assert album.scan(xmp=True) == {name: r._replace(changed=()) for name, r in first.items()}
    monkeypatch.setattr("upkin.library.photos.Photos.in_folder", pytest.fail)
    assert rescan(album, xmp=True) == ({"turn": 1, "upright": 1}, [])


@pytest.mark.parametrize("change", ["photo", "sidecar", "record", "setting", "model", "error"])
def test_a_quiet_folder_is_looked_at_again_after_any_change(album, change):
    album.add("a.jpg", 1, 90)
    album.scan()
    assert rescan(album) == ({"turn": 1}, [])
    match change:
        case "photo":
            album.edit_metadata("a.jpg")
        case "sidecar":
            album.turn_by_hand("a.jpg", 6)
        case "record":
            album.scan(request=Ask.DISMISS)
        case "model":
            album.model = "second"
        case "error":
            (album.folder / "a.jpg").write_bytes(b"text" * 99)
            album.scan()
            album.scan()
    assert rescan(album, xmp=change == "setting") == ({}, ["a.jpg"])

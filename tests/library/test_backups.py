import os
import sqlite3
import time
from contextlib import closing

import pytest

import upkin
from upkin.core.errors import UpkinError
from upkin.library import backups
from upkin.sync.rules import Ask


def ruin_the_middle(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


HARM = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"ruined" * 999),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "ruined inside": ruin_the_middle,
}


@pytest.fixture
def album(album):
    album.add("applied.jpg", 1, 90)
    album.add("dismissed.jpg", 2, 90)
    album.add("copy.jpg", 2, 90, quality=70)
    album.scan()
    album.scan("applied.jpg", request=Ask.APPLY)
    album.scan("dismissed.jpg", request=Ask.DISMISS)
    return album


@pytest.mark.parametrize("harm", HARM)
@pytest.mark.parametrize("small", [backups.SMALL, 0], ids=["small", "large"])
def test_a_harmed_journal_is_restored_with_a_message(album, home, caplog, monkeypatch, harm, small):
    monkeypatch.setattr(backups, "SMALL", small)
    HARM[harm](home / "journal.db")
    records = upkin.Library().undo(album.folder)
    assert "restored from its backup" in caplog.text
    assert sorted(record.decided or "" for record in records) == ["", "dismissed", "dismissed"]
    assert album.sidecars() == []
    assert (home / "journal.db.damaged").exists() == (harm not in ("deleted", "emptied"))


def test_a_damaged_backup_is_passed_over(album, home):
    (home / "journal.db.backup-2").write_bytes((home / "journal.db.backup-1").read_bytes())
    for name in ("journal.db", "journal.db.backup-1"):
        ruin_the_middle(home / name)
    album.scan(request=Ask.UNDO)
    assert album.sidecars() == []


def test_without_a_backup_a_damaged_journal_is_left_and_searches_still_work(album, home):
    (home / "journal.db.backup-1").unlink()
    (home / "journal.db").write_bytes(b"ruined" * 999)
    library = upkin.Library()
    assert len(library.groups()) == 1
    assert library.similar(album.folder / "copy.jpg")
    with pytest.raises(UpkinError, match="holds your decisions"):
        album.scan(request=Ask.UNDO)
    assert (home / "journal.db").read_bytes() == b"ruined" * 999


def test_without_a_backup_an_empty_journal_does_not_pass_in_silence(album, home, caplog):
    (home / "journal.db.backup-1").unlink()
    (home / "journal.db").write_bytes(b"")
    album.scan()
    assert "has no backup" in caplog.text


def test_the_last_backup_of_each_of_seven_days_is_kept(album, home):
    for day in range(9):
        os.utime(home / "journal.db.backup-1", (time.time() - 100_000,) * 2)
        album.add(f"{day}.jpg", 10 + day, 90)
        album.scan(f"{day}.jpg", request=Ask.APPLY)
    turns = []
    for path in sorted(home.glob("journal.db.backup-*")):
        with closing(sqlite3.connect(path)) as connection:
            turns += connection.execute("SELECT count(*) FROM turns").fetchone()
    assert turns == [10, 9, 8, 7, 6, 5, 4]


def test_a_scan_that_changes_nothing_makes_no_backup(album, home):
    made = (home / "journal.db.backup-1").stat().st_mtime_ns
    album.scan()
    assert (home / "journal.db.backup-1").stat().st_mtime_ns == made


def test_a_damaged_index_that_cannot_be_discarded_names_the_remedy(album, home, monkeypatch):
    def in_use(folder):
        raise PermissionError(13, "Sharing violation")

    (home / "index.db").write_bytes(b"ruined" * 999)
    monkeypatch.setattr("upkin.library.storage.discard_index", in_use)
    with pytest.raises(UpkinError, match=r"Sharing violation\. Stop the watcher"):
        album.scan()

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from tests.album import RIGHT
from tests.hosts.desktop import AWKWARD_FOLDER
from tests.systems import WINDOWS, legal, windows_lacks
from upkin.core.errors import UpkinError
from upkin.hosts import database
from upkin.hosts.digikam import collections
from upkin.hosts.digikam.tables import setting
from upkin.hosts.registry import galleries, watched_folders


def test_a_turn_in_the_database_counts_before_upkin_is_installed(album, digikam):
    digikam.add(album.add(f"{AWKWARD_FOLDER}/turned.jpg", 1, 90), orientation=6)
    digikam.add(album.add("left.jpg", 2, 90))
    album.add(legal(b"\xff/\xfe.jpg"), 3)
    records = album.scan(xmp=True)
    assert records[f"{AWKWARD_FOLDER}/turned.jpg"][1:3] == ("upright", 0)
    assert album.sidecars() == ["left.jpg.xmp"]


@pytest.fixture
def tagged(account, album, digikam):
    """A photo whose tag we have seen in digiKam."""
    image = digikam.add(album.add("a.jpg", 1, 90))
    account.upkin("install", "digikam")
    album.scan()
    assert digikam.leaves(image) == {"Right"}


@pytest.mark.usefixtures("tagged")
def test_a_tag_removed_in_the_database_stays_away(album, digikam):
    digikam.run("DELETE FROM ImageTags")
    assert album.scan()["a.jpg"].decided == "dismissed"
    assert album.sidecars() == []


@pytest.mark.usefixtures("tagged")
@pytest.mark.parametrize("cleared_by_a_rescan", [True, False])
def test_a_tag_that_digikam_drops_by_itself_comes_back(album, digikam, cleared_by_a_rescan):
    if cleared_by_a_rescan:
        digikam.configure("Rescan File If Modified=true", "Clear Metadata If Rescan=true")
        album.scan()
        digikam.run("UPDATE Images SET modificationDate = '2001-01-01T00:00:00'")
    else:
        digikam.run("UPDATE Settings SET value = 'new' WHERE keyword = 'databaseUUID'")
    digikam.run("DELETE FROM ImageTags")
    assert album.scan()["a.jpg"].decided is None
    assert album.tags("a.jpg") == {RIGHT}
    assert digikam.leaves(1) == {"Right"}


def test_a_decomposed_name_is_found_under_digikams_composed_one(account, album, digikam):
    image = digikam.add(album.add("Zu\u0308rich/cafe\u0301.jpg", 1, 90))
    digikam.run("UPDATE Images SET name = 'caf\xe9.jpg'")
    digikam.run("UPDATE Albums SET relativePath = '/Z\xfcrich'")
    account.upkin("install", "digikam")
    album.scan()
    assert digikam.leaves(image) == {"Right"}
    digikam.run("DELETE FROM ImageTags")
    assert [record.decided for record in album.scan().values()] == ["dismissed"]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_digikam_commits_in_the_middle_of_our_read(digikam, journal):
    digikam.run(f"PRAGMA journal_mode = {journal}")
    digikam.run("INSERT INTO Settings VALUES ('count', '1')")

    def twice(connection):
        rows = connection.execute("SELECT * FROM Settings")
        rows.fetchone()  # an ordinary reader now holds a lock, and the stand-in does not wait
        first = setting(connection, "count")
        if first == "1":
            digikam.run("UPDATE Settings SET value = '2' WHERE keyword = 'count'")
        return first

    assert (
        database.Database("digiKam", digikam.path).read(twice)
        == {"delete": "2", "wal": "1"}[journal]
    )


def test_an_open_transaction_is_neither_seen_nor_waited_for(digikam, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE", 0)
    digikam.database.executescript("PRAGMA synchronous = FULL; PRAGMA cache_size = 10; BEGIN")
    digikam.run("UPDATE Settings SET value = '99'")
    assert (
        database.Database("digiKam", digikam.path).read(lambda db: setting(db, "DBVersion")) == "15"
    )
    digikam.run("INSERT INTO Settings VALUES ('spills to the file', zeroblob(999999))")
    with pytest.raises(UpkinError, match="half written"):
        database.Database("digiKam", digikam.path).read(lambda db: setting(db, "DBVersion"))


def test_reading_a_closed_database_leaves_no_file_behind(album, digikam):
    digikam.add(album.add("a.jpg", 1))
    digikam.run("PRAGMA journal_mode = wal")
    digikam.database.close()
    assert list(galleries()[0].records(str(album.folder))) == ["a.jpg"]
    assert list(digikam.path.parent.glob("digikam4*")) == [digikam.path]


def test_a_database_that_cannot_be_read_is_said_so(album, digikam):
    digikam.path.write_text("rubbish" * 999)
    os.utime(digikam.path, (0, 0))
    with pytest.raises(UpkinError, match="Cannot read digiKam's database"):
        galleries()[0].records(str(album.folder))


@pytest.mark.parametrize("devices_are_listed", [True, False])
@windows_lacks("table of mounts")
def test_a_collection_is_found_on_its_volume_and_not_on_a_backup(
    account, album, digikam, monkeypatch, tmp_path, devices_are_listed
):
    digikam.add(album.add("a.jpg", 1))
    account.upkin("install", "digikam")
    digikam.run(
        "UPDATE AlbumRoots SET identifier = 'volumeid:?uuid=ab-12', specificPath = '/album'"
    )
    (tmp_path / "backup/album").mkdir(parents=True)
    (mounts := tmp_path / "mounts").write_text(f"/dev/b {tmp_path}/backup x\n/dev/a {tmp_path} x\n")
    monkeypatch.setattr(collections, "_MOUNTS", mounts)
    monkeypatch.setattr(collections, "_DEVICES", tmp_path)
    if devices_are_listed:
        (tmp_path / "by-uuid").mkdir()
        (tmp_path / "by-uuid/AB-12").symlink_to("/dev/a")
    assert watched_folders() == [album.folder]
    mounts.write_text(f"/dev/b {tmp_path}/backup x\n")
    assert watched_folders() == []


@windows_lacks("table of mounts")
def test_a_whole_backup_is_told_from_the_collection_or_neither_is_taken(
    account, album, digikam, monkeypatch, tmp_path
):
    digikam.add(album.add("a.jpg", 1))
    account.upkin("install", "digikam")
    identifier = f"volumeid:?uuid=AB-12&fileuuid={'7' * 36}"
    digikam.run("UPDATE AlbumRoots SET identifier = ?, specificPath = '/album'", identifier)
    shutil.copytree(album.folder, tmp_path / "backup/album")
    monkeypatch.setattr(
        collections, "_mounts", lambda: [("", f"{tmp_path}/backup"), ("", str(tmp_path))]
    )
    monkeypatch.setattr(collections, "_DEVICES", tmp_path)
    assert watched_folders() == []

    with monkeypatch.context() as patch:
        patch.setattr(collections, "sys", SimpleNamespace(platform="darwin"))
        plist = "<plist><dict><key>VolumeUUID</key><string>$id</string></dict></plist>"
        account.stand_in(
            "diskutil", f'case "$3" in *backup) id=1;; *) id=ab-12;; esac; echo "{plist}"'
        )
        assert watched_folders() == [album.folder]

    (album.folder / ".dtrash").mkdir()
    (album.folder / ".dtrash/digikam.uuid").write_text("7" * 36)
    assert watched_folders() == [album.folder]


def test_on_windows_a_volume_is_known_by_its_serial_number(monkeypatch, tmp_path):
    monkeypatch.setattr(collections, "sys", SimpleNamespace(platform="win32"))
    serial = tmp_path.stat().st_dev & 0xFFFFFFFF
    assert collections._is_the_volume("", str(tmp_path), {"uuid": f"{serial:08X}"}) is True
    assert collections._is_the_volume("", str(tmp_path), {"uuid": f"{serial + 1:x}"}) is False


def test_a_database_on_a_share_opens(tmp_path):
    assert "//" not in database.address(PureWindowsPath(r"\\nas\photos\digikam4.db"), "mode=ro")
    (folder := tmp_path / legal("a?b#c%20 é")).mkdir()
    with closing(sqlite3.connect(folder / "x.db")) as connection:
        connection.execute("CREATE TABLE one AS SELECT 1")
    lead = "//?/" if WINDOWS else "/"  # two slashes, as a share has
    shared = database.Database("digiKam", Path(f"{lead}{folder}/x.db"))
    assert shared.read(lambda db: db.execute("SELECT * FROM one").fetchall()) == [(1,)]


def test_a_network_share_and_a_collection_added_later_are_watched(account, album, digikam):
    account.upkin("install", "digikam")
    share = f"networkshareid:?mountpath=/elsewhere&mountpath={account.home}"
    digikam.run("INSERT INTO AlbumRoots VALUES (2, ?, '/')", share)
    assert watched_folders() == [album.folder, account.home]


def test_with_mysql_the_settings_are_left_to_the_user(account, digikam):
    text = "[Database Settings]\nDatabase Type=QMYSQL\nDatabase Name=digikam\n"
    digikam.settings.write_text(text)
    said = account.upkin("install", "digikam").said
    assert "cannot read a MySQL database" in said
    assert "--folder FOLDER" in said
    assert digikam.settings.read_text() == text

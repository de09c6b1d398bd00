"""Tags and turns on their way into the database. The real digiKam is in test_application.py."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, nullcontext

import numpy as np
import pytest

import upkin
from tests.album import RIGHT, foreign_sidecar
from tests.systems import windows_lacks
from upkin.cli.output import describe
from upkin.core.errors import GalleryBusyError
from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.hosts.digikam import changes, kconfig, peer
from upkin.sync.rules import Ask

REREADING = ("Use XMP Sidecar For Reading=true", "Rescan File If Modified=true")
SET_BY_THE_FIRST_RELEASE = {
    "Metadata Settings/Use XMP Sidecar For Reading": "true",
    "Metadata Settings/Rescan File If Modified": "true",
    "Metadata Settings/Metadata Writing Mode": "2",
    "Album Settings/Album Monitoring": "true",
}


@pytest.fixture
def installed(account, digikam):
    account.upkin("install", "digikam")
    return digikam


@pytest.fixture
def turned(album, installed):
    image = installed.add(album.add("a.jpg", 1, 90), rating=5, orientation=1)
    album.scan(request=Ask.APPLY)
    assert (installed.orientation(image), album.orientation("a.jpg")) == (6, 6)
    return image


def test_install_changes_no_setting_and_the_backup_outlives_a_purge(account, album, digikam, home):
    digikam.add(album.add("a.jpg", 1, 90), rating=5)
    settings = digikam.settings.read_bytes()
    said = account.upkin("install", "digikam").said
    assert digikam.settings.read_bytes() == settings
    (backup,) = home.glob("digikam-backups/*")
    assert str(backup) in said
    album.scan()
    assert str(backup) in account.upkin("uninstall", "digikam").said
    assert str(backup) in account.upkin("purge", "--yes", "--undo-turns").said
    assert digikam.run("SELECT * FROM Tags") == []
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT rating FROM ImageInformation").fetchall() == [(5,)]


def test_tags_come_and_go_and_leave_the_users_own_alone(album, installed):
    first, second = (installed.add(album.add(f"{n}.jpg", n, 90)) for n in (1, 2))
    installed.tag(first, "Sides|Right")
    assert not any(record.pending for record in album.scan().values())
    assert len(installed.run("SELECT * FROM ImageTags")) == 3
    album.scan("1.jpg", request=Ask.APPLY)
    assert len(installed.run("SELECT * FROM ImageTags")) == 2
    album.scan(request=Ask.APPLY)
    assert installed.run("SELECT name FROM Tags ORDER BY name") == [("Right",), ("Sides",)]
    assert (installed.leaves(first), installed.leaves(second)) == ({"Right"}, set())


def test_tags_under_an_earlier_root_make_way_for_the_renamed_ones(album, installed, monkeypatch):
    installed.add(album.add("a.jpg", 1, 90))
    album.scan()
    tags = load_manifest().tags
    for role, name in vars(tags).items():
        monkeypatch.setitem(vars(tags), role, name.replace("Upkin", "Fotos"))
    assert album.scan()["a.jpg"].decided is None
    assert installed.run("SELECT name FROM Tags") == [("Fotos",), ("Turn",), ("Right",)]


def test_an_undo_leaves_the_database_as_it_was(album, installed, turned):
    assert album.scan(request=Ask.UNDO)["a.jpg"].decided == "dismissed"
    assert installed.run("SELECT rating, orientation FROM ImageInformation") == [(5, 1)]
    assert installed.run("SELECT * FROM ImageProperties") == album.sidecars() == []
    assert album.scan()["a.jpg"].decided == "dismissed"


def test_orient_and_the_log_say_what_a_scan_says_of_a_turn(album, installed, turned):
    (record,) = upkin.Library().orient(album.folder)
    assert record.decided == album.scan()["a.jpg"].decided == "applied"
    assert describe(record).startswith("turned")
    installed.run("UPDATE ImageInformation SET orientation = 3")
    assert upkin.Library().orient(album.folder)[0].decided == "turned"


def test_a_photo_that_digikam_finds_later_gets_its_turn_then(album, installed):
    photo = album.add("a.jpg", 1, 90)
    album.scan(request=Ask.APPLY)
    image = installed.add(photo, orientation=1)
    assert album.scan()["a.jpg"].decided == "applied"
    assert installed.orientation(image) == 6


@pytest.mark.parametrize(("own", "in_sidecar"), [(1, None), (3, 3)])
def test_the_users_turn_after_ours_stands_in_both_records(
    album, installed, turned, own, in_sidecar
):
    installed.run("UPDATE ImageInformation SET orientation = ?", own)
    for _ in range(2):
        assert album.scan()["a.jpg"].decided == "turned"
        assert (installed.orientation(turned), album.orientation("a.jpg")) == (own, in_sidecar)


def test_pixels_that_digikam_has_turned_are_not_turned_again(album, installed, turned):
    album.add("a.jpg", 1)
    installed.run("UPDATE ImageInformation SET orientation = 1")
    assert album.verdict("a.jpg") == ("upright", 0)
    assert (installed.orientation(turned), album.orientation("a.jpg")) == (1, None)


def test_changes_wait_for_a_digikam_that_cannot_be_told(account, album, installed, turned, caplog):
    with account.running("digikam"):
        album.scan(request=Ask.UNDO)
        assert album.scan()["a.jpg"].pending == "digikam"
        assert installed.orientation(turned) == 6
    assert "wait for digiKam" in caplog.text
    album.scan()
    assert installed.orientation(turned) == 1


def test_a_locked_database_delays_the_tags_and_no_more(album, installed, monkeypatch):
    monkeypatch.setattr(peer, "_PATIENCE", 0)
    image = installed.add(album.add("a.jpg", 1, 90))
    installed.run("BEGIN IMMEDIATE")
    assert album.verdict("a.jpg") == ("turn", 90)
    installed.run("COMMIT")
    album.scan()
    assert installed.leaves(image) == {"Right"}


@windows_lacks("way to tell a running digiKam")
def test_nothing_is_committed_under_a_transaction_that_has_begun_to_read(digikam, monkeypatch):
    digikam.run("PRAGMA journal_mode = wal")
    digikam.database.close()
    monkeypatch.setattr(peer, "_PATIENCE", 0)
    monkeypatch.setattr(peer, "bus_of", lambda process: nullcontext("a bus"))
    monkeypatch.setattr(peer, "_tell", lambda *_: None)
    editing = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None);"
        "db.execute('BEGIN'); db.execute('SELECT * FROM Tags').fetchall(); input('reading\\n');"
        "db.execute('DELETE FROM Settings'); db.execute('COMMIT'); input('done\\n')"
    )

    def write():
        with peer.writing(digikam.path, "a process") as writer:
            writer.run("INSERT INTO Tags VALUES (NULL, 0, 'ours')")

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", editing, digikam.path], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(GalleryBusyError):
            write()
        other.stdin.write("\n")
        assert other.stdout.readline() == "done\n"
        write()
        other.stdin.write("\n")


@pytest.mark.parametrize("old", [Orientation.NORMAL, Orientation.TURN_90, Orientation.MIRROR_270])
@pytest.mark.parametrize("new", Orientation)
def test_a_face_stays_on_its_face(album, digikam, old, new):
    def region(orientation):
        rows, columns = np.nonzero(orientation.apply(stored))
        size = f'width="{np.ptp(columns) + 1}" height="{np.ptp(rows) + 1}"'
        return f'<rect x="{columns.min()}" y="{rows.min()}" {size}/>'

    stored = np.zeros((240, 180), bool)
    stored[10:40, 20:70] = True
    digikam.run("INSERT INTO ImageInformation VALUES (1, 0, NULL, ?, 180, 240, NULL)", int(old))
    digikam.run("INSERT INTO ImageTagProperties VALUES (1, 1, 'tagRegion', ?)", region(old))
    changes.turn(peer.Peer(digikam.database, live=False), 1, new, Orientation.NORMAL)
    assert digikam.run("SELECT value FROM ImageTagProperties") == [(region(new),)]


@pytest.mark.parametrize("has_sidecar", [False, True])
def test_a_digikam_that_the_user_has_set_to_reread_notices_no_sidecar_of_ours(
    album, digikam, has_sidecar
):
    def noticed():
        return max(file.stat().st_mtime_ns for file in album.folder.iterdir())

    digikam.configure(*REREADING)
    os.utime(photo := album.add("a.jpg", 1, 90), (0, 1e9))
    if has_sidecar:
        album.sidecar("a.jpg").write_text(foreign_sidecar())
        os.utime(album.sidecar("a.jpg"), (0, 1.1e9))
    image, before = digikam.add(photo, rating=5), noticed()
    album.scan(xmp=True)
    assert (album.tags("a.jpg"), digikam.leaves(image), noticed()) == ({RIGHT}, {"Right"}, before)
    album.scan(request=Ask.APPLY)
    assert (digikam.orientation(image), noticed()) == (6, before)
    album.scan(request=Ask.UNDO)
    assert (digikam.orientation(image), noticed()) == (1, before)


def test_a_purge_takes_tags_and_turns_out_of_the_database_too(account, album, installed):
    for n in (1, 2):
        installed.add(album.add(f"{n}.jpg", n, 90, exif=3), orientation=3)
    album.scan()
    album.scan("1.jpg", request=Ask.APPLY)
    assert installed.run("SELECT orientation FROM ImageInformation") == [(8,), (3,)]
    assert account.upkin("purge", "--undo-turns", "--yes").status == 0
    assert installed.run("SELECT orientation FROM ImageInformation") == [(3,), (3,)]
    assert installed.run("SELECT * FROM Tags") == album.sidecars() == []
    assert set(account.files()) == {installed.path, installed.settings}


def install_as_the_first_release_did(digikam, home):
    text, edits = digikam.settings.read_text(), []
    digikam.settings.with_name("digikamrc.upkin-backup").write_text(text)
    for key, value in SET_BY_THE_FIRST_RELEASE.items():
        if (before := kconfig.read(text, key)) != value:
            edits.append(
                {"path": str(digikam.settings), "key": key, "value": value, "before": before}
            )
            text = kconfig.write(text, key, value)
    digikam.settings.write_text(text)
    (home / "hosts/digikam").mkdir(parents=True)
    (home / "hosts/digikam/digikam4.db").write_text("from before the first reread")
    record = {
        "host": "digikam",
        "config": str(digikam.settings.parent),
        "command": [sys.executable, "-P", "-m", "upkin"],
        "edits": edits,
        "library": None,
    }
    empty = {key: [] for key in ("folders", "files", "created")}
    (home / "hosts/digikam.json").write_text(json.dumps(record | empty))


def test_any_command_repairs_the_first_releases_install_once_digikam_is_closed(
    account, digikam, home
):
    own = digikam.settings.read_text()
    install_as_the_first_release_did(digikam, home)
    with account.running("digikam"):
        upkin.Library()
        assert digikam.settings.read_text() != own
    upkin.Library()
    assert digikam.settings.read_text() == own
    assert not list(account.config.glob("*backup"))
    (backup,) = home.glob("digikam-backups/*")
    assert backup.read_text() == "from before the first reread"
    assert "ok    digiKam is set up" in account.upkin("doctor").said


def test_the_repair_sets_off_no_rescan_where_the_user_had_rescans_on(album, digikam, home):
    digikam.configure("Rescan File If Modified=true")
    install_as_the_first_release_did(digikam, home)
    os.utime(photo := album.add("a.jpg", 1), (0, 1e9))
    digikam.add(photo)
    without_sidecar = digikam.run("SELECT modificationDate FROM Images")
    album.sidecar("a.jpg").write_text(foreign_sidecar())
    digikam.look_at(photo)
    upkin.Library()
    assert digikam.run("SELECT modificationDate FROM Images") == without_sidecar


def test_whoever_has_since_had_digikam_write_sidecars_goes_on_reading_them(digikam, home):
    install_as_the_first_release_did(digikam, home)
    digikam.settings.write_text(digikam.settings.read_text().replace("Mode=2", "Mode=1"))
    upkin.Library()
    left = [kconfig.read(digikam.settings.read_text(), key) for key in SET_BY_THE_FIRST_RELEASE]
    assert left == ["true", None, "1", None]


def test_a_turn_that_digikam_got_by_rereading_can_still_be_undone(album, installed, turned):
    installed.run("DELETE FROM ImageProperties")
    album.scan(request=Ask.UNDO)
    assert (installed.orientation(turned), album.sidecars()) == (1, [])

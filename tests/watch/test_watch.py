"""The watcher on real files, with watchdog's real observer and shortened waits."""

import errno
import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.album import LEFT, RIGHT, Heard, foreign_sidecar, jpeg
from tests.systems import WINDOWS, WINE, windows_lacks
from upkin import Library
from upkin.core.errors import UpkinError
from upkin.core.locations import bundled
from upkin.core.manifest import load_manifest
from upkin.core.settings import save_settings
from upkin.indexing.scan import Stages
from upkin.indexing.survey import Findings, Survey
from upkin.library.index import discard_index
from upkin.library.storage import open_storage
from upkin.library.watcher_lock import watcher_is_running
from upkin.photos.walk import Listing
from upkin.sync.rules import Ask
from upkin.watch import events
from upkin.watch.run import watch
from upkin.watch.timing import Timing

NEVER = 9999
QUICK = Timing(settle=0.1, patience=NEVER, tick=0.1, rescan=NEVER, polled_rescan=NEVER)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Running(Heard):
    def __init__(self, album, folders, timing):
        super().__init__()
        self.album, self.stop, self.markers = album, threading.Event(), 0
        self.thread = threading.Thread(
            target=watch,
            args=(Library(xmp=True), folders, self),
            kwargs={"timing": replace(QUICK, **timing), "stop": self.stop},
        )
        self.thread.start()
        eventually(lambda: self.notes)
        self.catch_up()

    @property
    def verdicts(self):
        named = [(Path(record.path).name, record.status) for record in self.records]
        return [verdict for verdict in named if not verdict[0].startswith("marker")]

    def catch_up(self):
        """Wait until all that has happened so far has been heard: a later photo has."""
        for _ in range(2):
            self.markers += 1
            marker = self.album.add(f"marker{self.markers}.jpg", 1000 + self.markers)
            eventually(lambda: any(record.path == str(marker) for record in self.records))  # noqa: B023


@pytest.fixture
def start(album):
    running = []

    def start(folders=None, **timing):
        running.append(Running(album, [album.folder] if folders is None else folders, timing))
        return running[-1]

    yield start
    for watcher in running:
        watcher.stop.set()
        watcher.thread.join()


def present():
    with open_storage() as library:
        photos = library.index.photos.select("present")
    return {photo.path.name for photo in photos if not photo.path.name.startswith("marker")}


def test_it_catches_up_then_follows_files_and_ignores_its_own_writes(album, start):
    album.add("known.jpg", 1)
    album.scan()
    album.add("missed.jpg", 2, 90)
    watcher = start()
    album.add("new.jpg", 3, 270)
    eventually(lambda: album.tags("new.jpg") == {LEFT})
    album.add("new.jpg", 4)
    eventually(lambda: album.sidecars() == ["missed.jpg.xmp"])
    album.move("missed.jpg", "renamed.jpg", with_sidecar=False)
    (album.folder / "known.jpg").unlink()
    eventually(lambda: album.sidecars() == ["renamed.jpg.xmp"])
    watcher.catch_up()
    assert watcher.verdicts == [("missed.jpg", "turn"), ("new.jpg", "turn"), ("new.jpg", "upright")]
    assert present() == {"renamed.jpg", "new.jpg"}


def test_whole_folders_moved_in_renamed_and_moved_out(album, start, tmp_path):
    (tmp_path / "roll/deep").mkdir(parents=True)
    (tmp_path / "roll/deep/a.jpg").write_bytes(jpeg(1, 90))
    watcher = start()
    (tmp_path / "roll").rename(album.folder / "roll")
    eventually(lambda: album.tags("roll/deep/a.jpg") == {RIGHT})
    (album.folder / "roll").rename(album.folder / "film")
    album.add("film/deep/b.jpg", 2, 90)
    eventually(lambda: album.tags("film/deep/b.jpg") == {RIGHT})
    watcher.catch_up()
    assert sorted(watcher.verdicts) == [("a.jpg", "turn"), ("b.jpg", "turn")]
    (album.folder / "film").rename(tmp_path / "gone")
    eventually(lambda: not present())


def test_a_photo_that_moves_between_its_analysis_and_its_report_is_reported(
    album, start, monkeypatch
):
    watcher, conclude = start(), Stages.conclude

    def move_first(stages, added):
        if added.path.name == "a.jpg":
            album.move("a.jpg", "b.jpg", with_sidecar=False)
        return conclude(stages, added)

    monkeypatch.setattr(Stages, "conclude", move_first)
    album.add("a.jpg", 1, 90)
    eventually(lambda: album.sidecars() == ["b.jpg.xmp"])
    watcher.catch_up()
    assert watcher.verdicts == [("b.jpg", "turn")]


@pytest.mark.parametrize("with_sidecars", [True, False])
def test_a_batch_of_renames_larger_than_a_chunk_keeps_every_turn(
    album, start, monkeypatch, with_sidecars
):
    monkeypatch.setattr("upkin.watch.watcher._CHUNK", 2)
    for number in range(5):
        album.add(f"{number}.jpg", number, (90, 180, 270)[number % 3])
    album.scan(request=Ask.APPLY)
    expected = {f"{number + 1}.jpg": album.orientation(f"{number}.jpg") for number in range(5)}
    watcher = start(settle=0.5)
    album.edit_metadata("2.jpg")
    for number in reversed(range(5)):
        album.move(f"{number}.jpg", f"{number + 1}.jpg", with_sidecar=with_sidecars)
    album.add("0.jpg", 9)
    eventually(lambda: ("0.jpg", "upright") in watcher.verdicts)
    watcher.catch_up()
    assert {name[:-4]: album.orientation(name[:-4]) for name in album.sidecars()} == expected
    album.scan(request=Ask.UNDO)
    assert album.sidecars() == []


def test_copies_are_tagged_as_they_arrive(album, start):
    album.add("a.jpg", 1)
    start()
    album.add("b.jpg", 1, quality=70)
    eventually(lambda: album.tags("a.jpg") and album.tags("a.jpg") <= album.tags("b.jpg"))


def test_a_foreign_sidecar_counts_and_survives(album, start):
    watcher = start()
    for seed, orientation in enumerate((6, None)):
        album.sidecar(f"{seed}.jpg").write_text(foreign_sidecar(orientation))
        album.add(f"{seed}.jpg", seed, 90)
    eventually(lambda: album.tags("1.jpg") == {RIGHT})
    assert sorted(watcher.verdicts)[0] == ("0.jpg", "upright")
    assert album.text("0.jpg") == foreign_sidecar(6)
    assert 'xmp:Rating="4"' in album.text("1.jpg")


def test_a_tag_removed_while_watching_stays_away(album, start):
    album.add("a.jpg", 1, 90)
    watcher = start()
    eventually(lambda: album.tags("a.jpg"))
    album.sidecar("a.jpg").unlink()
    eventually(lambda: any(record.decided == "dismissed" for record in watcher.revisions))
    album.scan(xmp=True)
    assert album.sidecars() == []


@pytest.mark.parametrize("written", [0, 1, 300, 6000])
def test_half_a_file_is_waited_for_in_silence(album, start, written):
    watcher = start()
    data = jpeg(1, 90)
    with open(album.folder / "a.jpg", "wb", buffering=0) as file:
        file.write(data[:written])
        watcher.catch_up()
        assert watcher.verdicts == []
        file.write(data[written:])
    watcher.catch_up()
    assert watcher.verdicts == [("a.jpg", "turn")]


def test_a_file_that_stays_short_becomes_one_error(album, start):
    watcher = start(patience=0.5, rescan=0)
    (album.folder / "a.jpg").write_bytes(jpeg(1)[:6000])
    eventually(lambda: watcher.verdicts)
    watcher.catch_up()
    assert watcher.verdicts == [("a.jpg", "error")]


def test_a_network_mount_is_polled(album, start, monkeypatch):
    mount = SimpleNamespace(mountpoint=str(album.folder), fstype="nfs4", opts="rw")
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [mount])
    monkeypatch.setattr(events.Events, "dispatch", lambda *_: None)
    start()
    photo = album.add("new/deep/a.jpg", 1, 90)
    eventually(lambda: album.tags("new/deep/a.jpg") == {RIGHT})
    shutil.rmtree(photo.parent)
    eventually(lambda: not present())


def test_lost_events_are_made_up_for_by_a_rescan(album, start, monkeypatch):
    monkeypatch.setattr(events.Events, "dispatch", lambda *_: None)
    monkeypatch.setattr("upkin.watch.timing.Rest._LONGEST", 0)
    start(rescan=0.2)
    album.add("a.jpg", 1, 90)
    eventually(lambda: album.tags("a.jpg") == {RIGHT})


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unmounted_folder_is_not_forgotten(album, start, tmp_path, mount_point_stays):
    album.add("roll/a.jpg", 1, 90)
    watcher = start()
    eventually(lambda: album.tags("roll/a.jpg"))
    judged = album.engine.judged
    album.folder.rename(tmp_path / "unplugged")
    if mount_point_stays:
        album.folder.mkdir()
    eventually(lambda: not present())
    if mount_point_stays and WINDOWS:  # which renames nothing over a folder
        album.folder.rename(tmp_path / "mount point")
    (tmp_path / "unplugged").rename(album.folder)
    eventually(lambda: present() == {"a.jpg"})
    assert album.engine.judged == judged
    watcher.catch_up()
    assert (watcher.verdicts, album.tags("roll/a.jpg")) == ([("a.jpg", "turn")], {RIGHT})


def test_a_folder_that_was_away_between_two_ticks_is_found_again(
    album, start, tmp_path, monkeypatch
):
    album.add("roll/a.jpg", 1)
    start()
    eventually(present)
    look, meanwhile = Survey.folder, []

    def look_while_away(self, folder):
        monkeypatch.setattr(Survey, "folder", look)
        album.folder.rename(tmp_path / "unplugged")
        findings = look(self, folder)
        (tmp_path / "unplugged").rename(album.folder)
        meanwhile.append(present())
        return findings

    monkeypatch.setattr(Survey, "folder", look_while_away)
    (tmp_path / "other.xmp").touch()
    (tmp_path / "other.xmp").rename(album.folder / "roll/other.xmp")
    eventually(lambda: meanwhile == [set()])
    eventually(lambda: present() == {"a.jpg"})


def test_a_folder_that_is_mounted_during_a_rescan_gets_another(album, start, tmp_path, monkeypatch):
    walk, finished = Survey.tree, threading.Event()

    def long_walk(self, root):
        monkeypatch.setattr(Survey, "tree", walk)
        yield from walk(self, root)
        while not finished.wait(0.01):
            yield Findings(Listing(str(root)))

    monkeypatch.setattr(Survey, "tree", long_walk)
    watcher = start()
    album.folder.rename(tmp_path / "unplugged")
    eventually(lambda: "is not there" in watcher.notes[-1])
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk/a.jpg").write_bytes(jpeg(1))
    (tmp_path / "disk").rename(album.folder)
    time.sleep(5 * QUICK.tick)
    finished.set()
    eventually(lambda: present() == {"a.jpg"})


@pytest.mark.skipif(WINE, reason="Wine keeps a deleted folder for as long as it is watched")
def test_a_folder_that_is_deleted_and_made_again_at_once_is_still_heard(album, start):
    start()
    shutil.rmtree(album.folder)
    album.folder.mkdir()  # ext4 gives it the inode of the old one
    time.sleep(5 * QUICK.tick)
    album.add("a.jpg", 1, 90)
    eventually(lambda: album.tags("a.jpg") == {RIGHT})


@pytest.mark.parametrize("mount_point", [".", "card"])
def test_a_drive_that_is_swapped_at_once_is_still_heard(album, start, drives, mount_point):
    drives.memory(album.folder / mount_point)
    start(tick=1)
    drives.unplug(album.folder / mount_point)
    drives.memory(album.folder / mount_point)
    time.sleep(2)
    album.add(f"{mount_point}/a.jpg", 1, 90)
    eventually(lambda: album.tags(f"{mount_point}/a.jpg") == {RIGHT})


def test_a_share_comes_and_goes_below_the_folder(album, start, drives, tmp_path):
    (far := tmp_path / "far").mkdir()
    (far / "a.jpg").write_bytes(jpeg(1))
    (album.folder / "nas").mkdir()
    watcher = start()
    drives.share(far, album.folder / "nas")
    eventually(lambda: present() == {"a.jpg"})
    watcher.catch_up()
    (far / "b.jpg").write_bytes(jpeg(2))
    eventually(lambda: present() == {"a.jpg", "b.jpg"})
    drives.unplug(album.folder / "nas")
    eventually(lambda: not present())


def test_changes_of_letter_case_leave_one_record(album, start, drives):
    drives.exfat(album.folder)
    album.add("roll/a.jpg", 1)
    start()
    album.add("roll/b.jpg", 2).rename(album.folder / "roll/meanwhile")
    (album.folder / "roll/meanwhile").rename(album.folder / "roll/B.JPG")
    eventually(lambda: present() == {"a.jpg", "B.JPG"})
    (album.folder / "roll/a.jpg").rename(album.folder / "roll/meanwhile")
    (album.folder / "roll/meanwhile").rename(album.folder / "roll/A.JPG")
    eventually(lambda: present() == {"A.JPG", "B.JPG"})
    assert album.sidecars() == []


@pytest.mark.parametrize("at_start", [True, False])
@windows_lacks("inotify")
def test_at_the_inotify_limit_it_warns_once_and_polls(album, start, monkeypatch, at_start):
    inotify = pytest.importorskip("watchdog.observers.inotify_c")
    add = inotify.InotifyFD.add_callback

    def limited(self, path, *rest):
        if b"roll" in path:
            raise OSError(errno.ENOSPC, "inotify watch limit reached")
        return add(self, path, *rest)

    monkeypatch.setattr(inotify.InotifyFD, "add_callback", limited)
    if at_start:
        (album.folder / "roll").mkdir()
    watcher = start()
    (album.folder / "roll").mkdir(exist_ok=True)
    watcher.catch_up()
    album.add("roll/a.jpg", 1, 90)
    eventually(lambda: album.tags("roll/a.jpg") == {RIGHT})
    assert sum("inotify watch limit" in note for note in watcher.notes) == 1


def test_thumbnails_and_trash_are_ignored(album, start):
    watcher = start(patience=0)
    for name in ("@eaDir/a.jpg", ".thumbnails/b.jpg", "#recycle/deep/c.jpg"):
        album.add(name, 1, 90)
    (album.folder / "._a.jpg").write_bytes(b"\0\5\26\7")
    watcher.catch_up()
    assert watcher.verdicts == watcher.problems == album.sidecars() == []


def test_a_new_arrival_goes_ahead_of_the_backlog(album, start, monkeypatch):
    monkeypatch.setattr("upkin.watch.watcher._CHUNK", 1)
    for seed in range(30):
        album.add(f"backlog{seed}.jpg", seed)
    judge = album.engine.judge

    def slowly(pixels, *more):
        if album.engine.judged == 0:
            album.add("z arrival.jpg", 99)
        if not any(album.folder.glob("marker2*")):
            time.sleep(0.2)
        return judge(pixels)

    monkeypatch.setattr(album.engine, "judge", slowly)
    watcher = start()
    eventually(lambda: len(watcher.verdicts) == 31)
    assert watcher.verdicts.index(("z arrival.jpg", "upright")) < 29


def test_a_second_watcher_says_that_one_is_running(album, start):
    assert not watcher_is_running()
    start()
    assert watcher_is_running()
    with pytest.raises(UpkinError, match="already running"):
        Library().watch(album.folder)


def test_it_follows_the_settings_and_outlasts_a_mistake_in_them(album, start, home, tmp_path):
    save_settings({"folders": [str(album.folder)]})
    watcher = start([])
    (tmp_path / "second").mkdir()
    (tmp_path / "second/a.jpg").write_bytes(jpeg(1))
    save_settings({"folders": [str(album.folder), str(tmp_path / "second")]})
    eventually(lambda: watcher.verdicts == [("a.jpg", "upright")])
    (home / "settings.toml").write_text("folders = oops")
    eventually(lambda: watcher.problems)
    watcher.catch_up()


def test_it_follows_a_tag_that_is_renamed_in_the_manifest(
    album, start, tmp_path, monkeypatch, request
):
    request.addfinalizer(load_manifest.cache_clear)
    album.add("a.jpg", 1, 90)
    start()
    eventually(lambda: album.tags("a.jpg") == {RIGHT})
    renamed = bundled("manifest.json").read_text().replace(RIGHT, "Upkin|Turn|Rechts")
    (tmp_path / "manifest.json").write_text(renamed)
    monkeypatch.setattr("upkin.core.manifest.bundled", lambda name: tmp_path / name)
    eventually(lambda: album.tags("a.jpg") == {"Upkin|Turn|Rechts"})


@windows_lacks("way to delete a database that is open")
def test_it_starts_a_new_index_when_the_old_one_is_discarded(album, start, home):
    album.add("a.jpg", 1)
    watcher = start()
    watcher.catch_up()
    discard_index(home)
    eventually(lambda: len(watcher.verdicts) == 2)
    assert present() == {"a.jpg"}


def test_without_a_folder_it_says_how_to_name_one():
    with pytest.raises(UpkinError, match="No folder to watch"):
        Library().watch()

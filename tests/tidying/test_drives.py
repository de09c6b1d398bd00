"""Tidying on real mounts."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import upkin
from tests.album import foreign_sidecar
from tests.tidying.conftest import Shelf


@pytest.mark.parametrize("kind", ["exfat", "share"])
def test_drives_that_cannot_rename_exclusively(album, drives, tmp_path, kind):
    (tmp_path / "server").mkdir()
    drives.exfat(album.folder) if kind == "exfat" else drives.share(
        tmp_path / "server", album.folder
    )
    shelf = Shelf(album)
    album.sidecar("Backup/a.jpg").write_text(foreign_sidecar())
    before, done = shelf.tree(), shelf.tidy()
    assert [spare.reason for spare in done.stayed] == []
    assert sorted(os.listdir(shelf.aside.parent)) == ["a.jpg", "a.jpg.xmp"]
    shelf.library.undo_run(done.run)
    assert shelf.tree() == before


def test_a_drive_below_the_path_gets_its_own_aside_folder(shelf, drives):
    shelf.spare.unlink()
    drives.memory(shelf.spare.parent)
    shelf.copy(shelf.keeper, "Backup/2020/a.jpg")
    (spare,) = shelf.tidy().spares
    assert spare.moved_to == str(shelf.folder / "Backup/.upkin-aside/2020/a.jpg")


def test_on_a_full_disk_only_a_spare_with_something_to_hand_on_stays(album, drives):
    drives.memory(album.folder, "1m")
    shelf = Shelf(album)
    album.sidecar("Backup/a.jpg").write_text(foreign_sidecar())
    plain = shelf.copy(shelf.keeper, "Backup/b.jpg")
    shelf.scan()
    with contextlib.suppress(OSError):
        (album.folder / "filler").write_bytes(bytes(2_000_000))
    done = shelf.tidy()
    assert [spare.path for spare in done.moved] == [str(plain)]
    assert "No space left" in done.stayed[0].reason
    assert os.listdir(shelf.keeper.parent) == ["a.jpg"]


def test_two_commands_at_once_move_each_spare_once(shelf):
    for number in range(6):
        shelf.copy(shelf.keeper, f"Backup/{number}.jpg")
    shelf.scan()
    with ThreadPoolExecutor(2) as threads:
        runs = list(threads.map(lambda _: upkin.Library().set_aside(shelf.folder), range(2)))
    assert sorted(len(run.spares) for run in runs) == [0, 7]
    assert shelf.keeper.exists()

"""Emptying: only to the trash, and only while the keeper is still there."""

import os

import pytest

from tests.album import foreign_sidecar, jpeg
from tests.photos.samples import run
from tests.systems import needs_symlinks
from tests.tidying.test_tidy import rewrite_unnoticed


def test_files_go_to_the_trash_with_their_sidecars(shelf, trash):
    shelf.album.sidecar("Backup/a.jpg").write_text(foreign_sidecar())
    done = shelf.tidy()
    plan = shelf.library.empty_aside(dry_run=True)
    assert os.listdir(trash) == []
    assert shelf.library.empty_aside() == plan
    assert sorted(os.listdir(trash)) == ["0 a.jpg", "1 a.jpg.xmp"]
    assert not (shelf.folder / ".upkin-aside").exists()
    assert shelf.library.aside() == (0, 0)
    (record,) = shelf.library.undo_run(done.run)
    assert "trash" in record.skipped
    assert "Rating>4" in shelf.album.text("Photos/a.jpg")


@pytest.mark.parametrize(
    "fate",
    [
        "deleted",
        "replaced",
        "recompressed",
        "decayed",
        pytest.param("linked", marks=needs_symlinks),
    ],
)
def test_the_keeper_is_checked_once_more(shelf, trash, fate):
    done = shelf.tidy()
    if fate == "decayed":
        rewrite_unnoticed(shelf.keeper, shelf.keeper.read_bytes()[:-900])
    else:
        shelf.keeper.unlink()
    if fate == "replaced":
        shelf.keeper.write_bytes(jpeg(2))
    if fate == "recompressed":
        shelf.keeper.write_bytes(jpeg(1, quality=40))
    if fate == "linked":
        shelf.keeper.symlink_to(shelf.aside)
    (spare,) = shelf.library.empty_aside().spares
    assert (spare.moved_to, "keeper" in spare.reason, os.listdir(trash)) == (None, True, [])
    shelf.library.undo_run(done.run)
    assert shelf.spare.read_bytes() == jpeg(1)


@pytest.mark.parametrize("fate", ["renamed", "keyworded", "set aside in its turn"])
def test_a_keeper_is_followed(shelf, trash, fate):
    shelf.tidy()
    if fate == "renamed":
        shelf.keeper.rename(shelf.keeper.with_stem("holiday"))
    elif fate == "keyworded":
        run("exiftool", "-q", "-overwrite_original", "-Subject=boat", shelf.keeper)
    else:
        better = shelf.copy(shelf.keeper, "Best/a.jpg")
        shelf.library.scan(shelf.folder)
        shelf.library.keep(better)
        assert shelf.library.tidy(shelf.folder).moved
    assert shelf.library.empty_aside().stayed == []
    assert shelf.library.aside() == (0, 0)


def test_a_keeper_that_has_been_stripped_since_keeps_its_spare(shelf, trash):
    run("exiftool", "-q", "-overwrite_original", "-Title=Summer", shelf.keeper)
    shelf.copy(shelf.keeper, "Backup/a.jpg")
    shelf.tidy()
    run("exiftool", "-q", "-overwrite_original", "-all=", shelf.keeper)
    assert shelf.library.empty_aside().stayed[0].reason == "its keeper has lost its title"


def test_a_file_that_has_changed_while_aside_is_left(shelf, trash):
    shelf.tidy()
    shelf.aside.write_bytes(jpeg(2))
    assert (shelf.library.empty_aside().moved, os.listdir(trash)) == ([], [])


def test_where_there_is_no_trash_it_says_so_and_leaves_them(shelf, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("upkin.tidying.trash.send2trash", refuse)
    shelf.tidy()
    (spare,) = shelf.library.empty_aside().spares
    assert ("no trash" in spare.reason, spare.failed, shelf.aside.exists()) == (True, True, True)
    assert shelf.library.aside().files == 1


def test_files_on_an_unplugged_drive_are_not_forgotten(shelf, trash):
    shelf.tidy()
    away = shelf.folder.rename(shelf.folder.with_name("away"))
    shelf.folder.mkdir()
    assert "out of reach" in shelf.library.empty_aside().spares[0].reason
    shelf.folder.rmdir()
    away.rename(shelf.folder)
    assert len(shelf.library.empty_aside().moved) == 1


def test_purge_never_removes_what_was_set_aside(shelf, monkeypatch, tmp_path):
    monkeypatch.setattr("upkin.setup.purge.cache_folder", lambda: tmp_path / "cache")
    shelf.album.sidecar("Backup/a.jpg").write_text(foreign_sidecar())
    shelf.scan(xmp=True)
    shelf.tidy()
    aside = {name: data for name, data in shelf.tree().items() if name.startswith(".upkin-aside")}
    assert shelf.library.purge(keep_turns=False)
    assert aside.items() <= shelf.tree().items()

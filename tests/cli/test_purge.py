import os
import shutil

import pytest

from tests.album import foreign_sidecar
from tests.cli.command import upkin
from tests.systems import move_cache
from upkin import Library
from upkin.core.locations import cache_folder
from upkin.sync.rules import Ask


@pytest.fixture
def used(album, home, tmp_path, monkeypatch):
    """A library that Upkin has written to in every way, and a cache of the test's own."""
    move_cache(monkeypatch, tmp_path / "cache")
    (cache_folder() / "backbone").mkdir(parents=True)
    (home / "the user's notes.txt").touch()
    (home / "settings.toml").write_text('engine = "classic"')  # so that nothing is downloaded
    for seed, name in enumerate(("tagged.jpg", "turned.jpg", "rated.jpg", "old/moved.jpg")):
        album.add(name, seed, 90)
    album.add("copy.jpg", 0, quality=70)
    album.sidecar("rated.jpg").write_text(foreign_sidecar())
    album.scan(xmp=True)
    album.scan("turned.jpg", "rated.jpg", request=Ask.APPLY)
    (album.folder / "old").rename(album.folder / "new")
    album.scan()
    upkin("install", "darktable", "--config-dir", tmp_path / "darktable")
    return album


def test_purge_leaves_only_what_was_there(used, home, tmp_path):
    upkin("purge", "--undo-turns", "--yes")
    assert used.sidecars() == ["rated.jpg.xmp"]
    assert used.text("rated.jpg") == foreign_sidecar()
    assert os.listdir(home) == ["the user's notes.txt"]
    assert not cache_folder().exists()
    assert not (tmp_path / "darktable").exists()


def test_purge_takes_the_turns_that_it_undoes_out_of_the_files(used):
    before = {path: path.read_bytes() for path in used.folder.glob("*.jpg")}
    Library().embed_turns()
    assert sum(path.read_bytes() != data for path, data in before.items()) == 2
    upkin("purge", "--undo-turns", "--yes")
    assert {path: path.read_bytes() for path in before} == before


def test_purge_asks_first_and_can_keep_the_turns(used):
    assert "Keep the 2 turns" in upkin("purge", input="y\ny\n").stderr
    assert used.sidecars() == ["rated.jpg.xmp", "turned.jpg.xmp"]
    for name in ("rated.jpg", "turned.jpg"):
        assert used.orientation(name) == 6
        assert "upkin" not in used.text(name).lower()


@pytest.mark.parametrize("answers", ["", "y\n\n"])
def test_without_a_yes_nothing_is_removed(used, answers):
    before = used.sidecars()
    assert "Nothing was removed" in upkin("purge", input=answers, status=2).stderr
    assert used.sidecars() == before


def test_the_journal_stays_until_every_sidecar_is_clean(used, home):
    used.sidecar("turned.jpg").chmod(0o444)
    assert "read-only" in upkin("purge", "--undo-turns", "--yes", status=1).stderr
    used.sidecar("turned.jpg").chmod(0o644)
    upkin("purge", "--undo-turns", "--yes")
    assert used.sidecars() == ["rated.jpg.xmp"]


@pytest.mark.parametrize("old", ["new", "new/moved.jpg", "turned.jpg"])
def test_the_journal_stays_while_a_tag_or_a_turn_is_out_of_reach(used, home, old):
    used.move(old, f"elsewhere/{old}")
    assert old.split("/")[0] in upkin("purge", "--undo-turns", "--yes", status=1).stderr
    assert (home / "journal.db").exists()
    assert {record.decided for record in used.scan().values()} <= {None, "applied"}
    upkin("purge", "--undo-turns", "--yes")
    assert used.sidecars() == ["rated.jpg.xmp"]
    assert not (home / "journal.db").exists()


def test_what_is_gone_for_good_can_be_given_up(used, home):
    shutil.rmtree(used.folder / "new")
    assert "--force" in upkin("purge", "--keep-turns", "--yes", status=1).stderr
    upkin("purge", "--keep-turns", "--yes", "--force")
    assert not (home / "journal.db").exists()

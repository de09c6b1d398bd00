"""`upkin tidy` as a command, with the real trash of a home folder of its own."""

import os
import shutil
import sys

import pytest
from skimage import data

from tests.cli.command import lines, save_turned, upkin


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    keeper = save_turned(data.coffee(), tmp_path.resolve() / "photos/a.jpg")
    shutil.copy(keeper, keeper.with_stem("a (1)"))
    upkin("scan", keeper.parent, "--engine", "wavelet")
    return keeper.parent


def test_it_shows_its_plan_and_without_a_terminal_needs_yes(photos):
    refused = upkin("tidy", photos, status=2, input="y\n")
    assert "a (1).jpg" in refused.stdout
    assert "Would set 1 spare (" in refused.stderr and "--yes" in refused.stderr
    (planned,) = lines("tidy", photos, "--dry-run")
    assert sorted(os.listdir(photos)) == ["a (1).jpg", "a.jpg"]
    assert lines("tidy", photos, "--yes") == [planned]
    assert [planned[name] for name in ("path", "keeper", "moved_to")] == [
        str(photos / name) for name in ("a (1).jpg", "a.jpg", ".upkin-aside/a (1).jpg")
    ]
    assert [record["path"] for record in lines("undo", "--last")] == [planned["path"]]
    assert sorted(os.listdir(photos)) == ["a (1).jpg", "a.jpg"]


def test_an_undo_says_that_it_puts_the_spare_back(photos):
    upkin("tidy", photos, "--yes")
    assert upkin("undo", "--last").stdout == f"put back     {photos / 'a (1).jpg'}\n"


def test_a_spare_that_is_scanned_where_it_waits_does_not_become_the_keeper(photos):
    upkin("tidy", photos, "--yes")
    (photos / "Backup").mkdir()
    (photos / "a.jpg").rename(photos / "Backup/a.jpg")
    upkin("scan", photos, "--engine", "wavelet")
    upkin("scan", photos / ".upkin-aside", "--engine", "wavelet")
    assert [group["best"] for group in lines("groups")] == [str(photos / "Backup/a.jpg")]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pty, and a trash that can be moved")
def test_in_a_terminal_it_asks_and_emptying_reaches_the_trash(photos):
    keyboard, terminal = os.openpty()
    for answer, left in (b"n\n", "a (1).jpg"), (b"y\n", ".upkin-aside"):
        os.write(keyboard, answer)
        assert "Go ahead?" in upkin("tidy", photos, stdin=terminal).stderr
        assert sorted(os.listdir(photos)) == [left, "a.jpg"]
    os.close(keyboard)
    os.close(terminal)
    upkin("tidy", "--empty", "--yes")
    assert os.listdir(photos) == ["a.jpg"]
    assert os.listdir(f"{os.environ['XDG_DATA_HOME']}/Trash/files") == ["a (1).jpg"]

import errno
import os

import pytest

from tests.systems import windows_lacks
from upkin.core.atomic import replacing, unless_changed, write_atomically


@windows_lacks("POSIX permissions")
def test_permissions_and_links_are_kept(tmp_path):
    (real := tmp_path / "real").write_bytes(b"old")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o640,
    )


def test_a_write_that_is_called_off_leaves_nothing(tmp_path):
    (target := tmp_path / ("x" * 255)).write_bytes(b"old")
    with pytest.raises(ZeroDivisionError):
        write_atomically(target, b"new", before_replace=lambda: 1 / 0)
    assert (os.listdir(tmp_path), target.read_bytes()) == ([target.name], b"old")


@pytest.fixture
def refusals(monkeypatch):
    """Two, as Windows gives them while a reader has the file open."""
    monkeypatch.setattr("upkin.core.atomic._RETRIES", 2)
    refusals, replace = [PermissionError(13, "in use")] * 2, os.replace

    def busy(*names):
        if refusals:
            raise refusals.pop()
        replace(*names)

    monkeypatch.setattr(os, "replace", busy)
    return refusals


def test_a_write_waits_for_a_reader_and_checks_again_each_time(tmp_path, refusals):
    checks = []
    write_atomically(tmp_path / "a", b"new", before_replace=lambda: checks.append(len(refusals)))
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("a", b"new")]
    assert checks == [2, 1, 0]


def test_a_reader_that_stays_is_given_up_on(tmp_path, refusals):
    refusals *= 2
    with pytest.raises(PermissionError), replacing(tmp_path / "a") as temporary:
        temporary.touch()
    assert (len(refusals), os.listdir(tmp_path)) == (1, [])


def test_a_write_stands_when_the_drive_turns_read_only_just_after_it(tmp_path, monkeypatch):
    def refuse(path, missing_ok=False):
        raise OSError(errno.EROFS, "Read-only file system")

    (target := tmp_path / "a.xmp").write_bytes(b"old")
    with monkeypatch.context() as patch, unless_changed(target, b"old"):
        write_atomically(target, b"new")
        patch.setattr(type(target), "unlink", refuse)
    assert target.read_bytes() == b"new"
    with unless_changed(target, b"new"):
        write_atomically(target, b"newer")
    assert list(tmp_path.iterdir()) == [target]

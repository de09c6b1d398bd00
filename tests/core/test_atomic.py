import os

import pytest

from upkin.core.atomic import write_atomically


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


def test_a_write_waits_for_a_reader_that_windows_will_not_replace_under(tmp_path, monkeypatch):
    monkeypatch.setattr("upkin.core.atomic._ATTEMPTS", 3)
    refusals, replace = [PermissionError(13, "in use")] * 2, os.replace

    def busy(*names):
        if refusals:
            raise refusals.pop()
        replace(*names)

    monkeypatch.setattr(os, "replace", busy)
    write_atomically(tmp_path / "a", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("a", b"new")]

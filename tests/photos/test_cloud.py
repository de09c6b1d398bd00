"""Placeholders are told by their attributes, which only the system can set, so these fake them."""

from types import SimpleNamespace

import pytest

from tests.cli.command import upkin
from upkin.core.errors import UnreachableError
from upkin.photos import cloud
from upkin.photos.content import content_key


@pytest.mark.parametrize(
    ("status", "online"),
    [
        ({"st_file_attributes": 0x400020}, True),  # OneDrive: online only
        ({"st_file_attributes": 0x1000}, True),  # offline storage
        ({"st_file_attributes": 0x80420}, False),  # OneDrive: always on this device
        ({"st_flags": 0x40000060}, True),  # macOS: dataless
        ({"st_flags": 0x20}, False),  # macOS: compressed
        ({}, False),
    ],
)
def test_a_placeholder_is_told_by_its_attributes(status, online):
    assert cloud.is_placeholder(SimpleNamespace(**status)) == online


def test_a_placeholder_is_counted_and_never_opened_and_keeps_its_turn(album, account, monkeypatch):
    album.add("here.jpg", 1)
    evicted = album.add("evicted.jpg", 2, 90)
    account.upkin("apply", album.folder)
    online = album.add("online.jpg", 3)
    sizes = {path.stat().st_size for path in (evicted, online)}
    judged = album.engine.judged
    with monkeypatch.context() as patch:
        patch.setattr(cloud, "POSSIBLE", True)
        patch.setattr(cloud, "is_placeholder", lambda status: status.st_size in sizes)
        said = account.upkin("scan", "--xmp", album.folder)
        assert (said.status, "2 photos kept only in the cloud" in said.said) == (0, True)
        assert album.engine.judged == judged
        with pytest.raises(UnreachableError, match="only in the cloud"):
            content_key(online)
    assert album.scan()["evicted.jpg"].decided == "applied"


def test_pictures_in_other_formats_are_counted(tmp_path):
    for name in ("a.xcf", "b.XCF", "c.exr", "notes.txt"):
        (tmp_path / name).write_text("whatever")
    assert "does not read: 2 .xcf, 1 .exr." in upkin("scan", tmp_path).stderr

import io
import os
import stat

import numpy as np
import pytest
from PIL import Image

from tests.review.visitor import bright_edge, key_of
from tests.systems import WINDOWS
from upkin import Library
from upkin.core.orientation import Orientation
from upkin.core.workers import Workers
from upkin.library.storage import open_storage
from upkin.photos.thumbnail import ThumbnailJob, make_thumbnail

REAL_MAP = Workers.map


@pytest.fixture
def library():
    with open_storage() as opened:
        yield opened


def test_thumbnails_are_for_their_owner_alone_and_outlast_an_unplugged_drive(
    album, client, library
):
    photo = album.add("a.jpg", 1, exif=6)
    album.scan()
    url = f"photos/{key_of(photo)}/6/small"
    umask = os.umask(0)
    try:
        first = client.get(url).data
    finally:
        os.umask(umask)
    assert bright_edge(first) == "top"
    (cached,) = (library.index.derived / "thumbnails").iterdir()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (cached, *cached.parents[:2])]
    assert WINDOWS or modes == [0o600, 0o700, 0o700]
    photo.unlink()
    assert client.get(url).data == first


def test_the_cache_is_bounded_and_keeps_what_is_in_use(album, library, monkeypatch):
    monkeypatch.setattr("upkin.api.thumbnails.CACHE_BYTES", 80_000)
    paths = [album.add(f"{seed}.jpg", seed) for seed in range(12)]
    album.scan()
    thumbnails, folder = Library(), library.index.derived / "thumbnails"
    favourite, *others = map(thumbnails.photo_at, paths)
    made = 0
    for photo in others:
        thumbnails.thumbnail(favourite)
        paths[0].unlink(missing_ok=True)
        made += len(thumbnails.thumbnail(photo))
        for cached in folder.iterdir():
            os.utime(cached, (0, cached.stat().st_mtime - 10))
        assert sum(cached.stat().st_size for cached in folder.iterdir()) <= 80_000
    assert made > 80_000


def test_a_crashing_decoder_costs_one_thumbnail(album, client, monkeypatch):
    photo = album.add("a.jpg", 1)
    album.scan()
    url = f"photos/{key_of(photo)}/1/small"
    monkeypatch.setattr(Workers, "map", lambda workers, *_: REAL_MAP(workers, os._exit, [1]))
    assert "the decoder crashed" in client.get(url).text
    monkeypatch.setattr(Workers, "map", REAL_MAP)
    assert bright_edge(client.get(url).data) == "top"


def test_a_panorama_makes_a_small_thumbnail(tmp_path):
    Image.fromarray(np.zeros((100, 3000, 3), np.uint8)).save(tmp_path / "wide.png")
    jpeg = make_thumbnail(ThumbnailJob(tmp_path / "wide.png", Orientation.TURN_90, 100))
    assert Image.open(io.BytesIO(jpeg)).size == (10, 300)

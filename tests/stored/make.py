"""Store what this Upkin writes, before its release: `python -m tests.stored.make`."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import upkin
from tests.album import LEFT, Album, foreign_sidecar
from upkin.core.settings import load_settings
from upkin.library.index import FORMAT
from upkin.library.storage import open_storage
from upkin.sync.decide import Decider

HERE = Path(__file__).parent


def use(album):
    shutil.copytree(
        HERE / "1/photos", album.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.xmp")
    )
    album.sidecar("applied.jpg").write_text(foreign_sidecar(1))
    album.scan(xmp=True)
    upkin.Library().apply(album.folder / "applied.jpg")
    album.remove_tag("dismissed.jpg", LEFT)
    with open_storage() as library, Decider(library, load_settings(xmp=True)) as decider:
        photo = library.index.photos.at(album.folder / "one.jpg").id
        decider.separate(library.index.links.groups_of(photo)["copy"], photo)
    album.scan(xmp=True)


def dump(database, folder):
    with closing(sqlite3.connect(database)) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        text = "\n".join([f"PRAGMA user_version = {version};", *connection.iterdump(), ""])
    now, then = (os.fsencode(path).hex().upper() for path in (folder, "/photos"))
    return text.replace(now, then).replace(str(folder), "/photos")


if __name__ == "__main__":
    target = HERE / str(FORMAT)
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        for name in ("UPKIN_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, f"{scratch}/home")
        use(album := Album(Path(scratch, "album"), patch))
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(album.folder, target / "photos")
        shutil.copy(HERE / "1/settings.toml", target)
        for name in ("index", "journal"):
            (target / f"{name}.sql").write_text(dump(f"{scratch}/home/{name}.db", album.folder))

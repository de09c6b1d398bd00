import os
import shutil
from pathlib import Path

import pytest

import upkin


class Shelf:
    """An album with an original in Photos/ and its twin in Backup/, and the library of both."""

    def __init__(self, album):
        self.album, self.folder, self.library = album, album.folder, upkin.Library()
        self.keeper = album.add("Photos/a.jpg", 1)
        self.spare = self.copy(self.keeper, "Backup/a.jpg")
        self.aside = self.folder / ".upkin-aside/Backup/a.jpg"

    def copy(self, source, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(source, self.folder / name))

    def scan(self, **how):
        """Makes Photos/a.jpg the keeper, whatever the others are given."""
        self.library.scan(self.folder, **how)
        if self.library.groups(self.keeper, kind="copy")[0].best != str(self.keeper):
            self.library.keep(self.keeper)

    def tidy(self, *paths, **how):
        self.scan()
        return self.library.tidy([self.folder / path for path in paths or ["."]], **how)

    def why(self, *paths, **how):
        """The reason for which the only spare stays, in the plan and in fact."""
        before = self.tree()
        (planned,) = self.tidy(*paths, dry_run=True, **how).spares
        done = self.tidy(*paths, **how)
        assert (done.spares, done.run, planned.moved_to) == ([planned], None, None)
        assert self.tree() == before
        return planned.reason

    def tree(self):
        """Every folder, and every file with its bytes."""
        return {
            path.relative_to(self.folder).as_posix(): path.read_bytes() if path.is_file() else None
            for path in self.folder.rglob("*")
        }


@pytest.fixture
def shelf(album):
    return Shelf(album)


@pytest.fixture
def trash(tmp_path, monkeypatch):
    """A folder that stands in for the system's trash."""
    folder = tmp_path / "trash"
    folder.mkdir()

    def move(path):
        os.rename(path, folder / f"{len(os.listdir(folder))} {os.path.basename(path)}")

    monkeypatch.setattr("upkin.tidying.trash.send2trash", move)
    return folder

"""What each release stored still opens. A numbered folder is one format, and is never edited.

It holds generated photos with their sidecars, the settings, and dumps of the index and the journal
as they were after a scan of /photos, one turn, one removed tag and one "not the same".
`make.py` makes the newest.
"""

import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.album import RIGHT, foreign_sidecar
from upkin.core.settings import load_settings
from upkin.library import index
from upkin.library.database import Database
from upkin.sync.rules import Ask


@pytest.fixture(params=["1", "2"])
def stored(request, album, home):
    source = Path(__file__).with_name(request.param)
    shutil.copytree(source / "photos", album.folder, dirs_exist_ok=True)

    def moved(blob):
        path = album.folder.joinpath(*bytes.fromhex(blob[1]).decode().split("/"))
        return f"X'{os.fsencode(path).hex()}'"

    for name in ("index", "journal"):
        with closing(sqlite3.connect(home / f"{name}.db")) as database:
            dump = (source / f"{name}.sql").read_text("utf-8")
            database.executescript(re.sub(f"X'{b'/photos'.hex().upper()}(.*?)'", moved, dump))
    return source


def test_tags_groups_and_decisions_are_kept(stored, album):
    records = album.scan(xmp=True)
    assert {name: r.decided for name, r in records.items() if r.decided} == {
        "applied.jpg": "applied",
        "dismissed.jpg": "dismissed",
    }
    assert {name: album.tags(name) for name in records if album.tags(name)} == {
        "tagged.jpg": {RIGHT},
        "original.jpg": {"Upkin|Copies|Copies 1"},
        "copy.jpg": {"Upkin|Copies|Copies 1", "Upkin|Spare copy"},
    }
    assert album.engine.judged == 0


@pytest.mark.parametrize("stored", ["1"], indirect=True)
def test_renamed_group_tags_stay_and_one_that_the_user_took_off_stays_away(stored, album):
    album.remove_tag("copy.jpg", "Upkin|Copies|1")
    for _ in range(2):
        album.scan(xmp=True)
        assert album.tags("original.jpg") == {"Upkin|Copies|Copies 1"}
        assert album.tags("copy.jpg") == set()


def test_a_turn_can_be_undone_and_our_sidecars_go(stored, album):
    album.scan("applied.jpg", request=Ask.UNDO)
    assert album.text("applied.jpg") == foreign_sidecar(1)
    (album.folder / "copy.jpg").unlink()
    album.scan(xmp=True)
    assert album.sidecars() == ["applied.jpg.xmp", "tagged.jpg.xmp"]


def test_photos_that_are_edited_and_renamed_before_the_first_scan_are_followed(stored, album):
    names = {"applied.jpg": "dismissed.jpg", "dismissed.jpg": "tagged.jpg", "tagged.jpg": "new.jpg"}
    for name in names:
        album.edit_metadata(name)
    album.rename_all(names, with_sidecars=False)
    records = album.scan(xmp=True)
    assert [records[name].decided for name in names.values()] == ["applied", "dismissed", None]
    assert [album.orientation(name) for name in names.values()] == [3, None, None]
    assert [album.tags(name) for name in names.values()] == [set(), set(), {RIGHT}]


@pytest.mark.parametrize("stored", [str(index.FORMAT)], indirect=True)
@pytest.mark.parametrize("name", ["index.db", "journal.db"])
def test_a_stored_format_does_not_change(stored, home, tmp_path, name):
    """A change needs a new step in `library/schema`. Before a release, run `make.py` instead."""
    schemas = []
    for path in (home / name, tmp_path / name):
        with closing(Database(path, index.FORMAT, durable=False)) as database:
            schemas.append(database.column("SELECT sql FROM sqlite_schema ORDER BY name"))
    assert schemas[0] == schemas[1]


def test_every_setting_is_read(stored, home):
    text = (stored / "settings.toml").read_text().replace('"/', f'"{home.drive}/')
    (home / "settings.toml").write_text(text)
    settings = load_settings()
    assert (settings.folders, settings.weights) == ((home / "/photos",), home / "/models")
    assert (settings.engine, settings.matches) == ("classic", 20)
    assert settings.xmp and settings.auto_turn and settings.scene_tags
    assert "Exports" in settings.exclude and "Trash" not in settings.exclude

import json

import pytest

from tests.album import RIGHT
from upkin.core.errors import UpkinError
from upkin.core.locations import bundled
from upkin.core.manifest import load_manifest


@pytest.fixture
def edit_manifest(tmp_path, monkeypatch):
    original = bundled("manifest.json").read_text()

    def edit(change):
        data = json.loads(original)
        change(data)
        (tmp_path / "manifest.json").write_text(json.dumps(data))
        monkeypatch.setattr("upkin.core.manifest.bundled", lambda name: tmp_path / name)
        load_manifest.cache_clear()

    yield edit
    load_manifest.cache_clear()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(manifest_version=2), "manifest_version must be 1"),
        (lambda data: data.pop("tags"), "'tags' is missing"),
        (lambda data: data["tags"].pop("left"), "in tags.*left"),
        (lambda data: data["tags"].update(left="Other|Left"), "must start with Upkin"),
        (lambda data: data["tags"].update(right="Other|Right"), r"Other\|Right must start"),
        (lambda data: data["tags"].update(copies="Upkin|Copies"), "must hold {id}"),
        (lambda data: data["actions"][0].update(command="rm"), "command must be one of"),
        (lambda data: data["actions"][0].update(label="a\nExec=b"), "one line of text"),
        (lambda data: data["settings"]["xmp"].update(default="no"), "in settings.xmp"),
    ],
)
def test_a_faulty_manifest_is_refused(edit_manifest, change, message):
    edit_manifest(change)
    with pytest.raises(UpkinError, match=message):
        load_manifest()


def test_renaming_tags_changes_what_is_emitted(album, edit_manifest):
    album.add("a.jpg", 1, 90)
    album.scan(xmp=True)
    assert album.tags("a.jpg") == {RIGHT}
    renamed = {
        role: f"Fotos|{role} {{id}}"
        for role in ("left", "upside_down", "page", "copies", "spare", "scene")
    }
    edit_manifest(lambda data: data["tags"].update(renamed, right="Fotos|Rechts", check="Fotos|?"))
    album.scan(xmp=True)
    assert album.tags("a.jpg") == {"Fotos|Rechts"}

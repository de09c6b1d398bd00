from dataclasses import fields
from pathlib import Path

import pytest

from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.core.settings import Settings, load_settings, save_settings


def test_the_defaults_are_the_manifests_and_are_safe():
    assert {field.name for field in fields(Settings)} == load_manifest().settings.keys()
    settings = load_settings()
    assert (settings.auto_turn, settings.xmp, settings.engine) == (False, False, "full")


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_as_any_editor_saves_it(home, start, ending):
    text = f"{start}xmp = true{ending}folders = ['~/Fotos é']{ending}"
    (home / "settings.toml").write_bytes(text.encode())
    settings = load_settings(engine="classic", xmp=None)
    assert (settings.xmp, settings.engine) == (True, "classic")
    assert settings.folders == (Path.home() / "Fotos é",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"auto-turn = true", "no setting `auto-turn`. Did you mean `auto_turn`"),
        (b'auto_turn = "false"', "`auto_turn` is 'false'. Make it true or false, without quotes"),
        (b"xmp = True", "line 1.*`xmp =` once, then true or false"),
        (b"engine = classic", '`engine =` once, then one of "full"'),
        (b'folders = "/photos"', "`folders`.*a list of folders"),
        (b'folders = ["photos"]', "`folders`.*whole path"),
        (b'folders = [\n"C:\\Users\\me"]', "`folders =`.*single quotes"),
        (b"matches = 0", "`matches`.*above 0"),
        (b"[watch]\nxmp = true", r"remove the line \[watch\]"),
        ("xmp = true".encode("utf-16"), "Save it again as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(home, text, message):
    (home / "settings.toml").write_bytes(text)
    with pytest.raises(UpkinError, match=message):
        load_settings()
    with pytest.raises(UpkinError):
        save_settings({"xmp": True})
    assert (home / "settings.toml").read_bytes() == text


def test_saving_keeps_the_users_comments(home):
    (home / "settings.toml").write_text("# mine\nxmp = true  # for Geeqie\n")
    folder = home / 'it\'s a "$roll"; é'
    save_settings({"folders": [str(folder)]})
    assert "# mine\nxmp = true  # for Geeqie\n" in (home / "settings.toml").read_text()
    assert load_settings().folders == (folder,)


def test_excludes_add_to_the_built_in_ones(home):
    built_in = set(load_settings().exclude)
    (home / "settings.toml").write_text('exclude = ["Exports", "!Trash"]')
    assert set(load_settings().exclude) ^ built_in == {"Exports", "Trash"}

"""The user's settings: a TOML file over the defaults that the manifest declares."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from upkin.core.atomic import write_atomically
from upkin.core.errors import UpkinError
from upkin.core.locations import settings_file
from upkin.core.manifest import load_manifest


@dataclass(frozen=True)
class Settings:
    """manifest.json describes each one."""

    folders: tuple[Path, ...]
    preferred_folders: tuple[Path, ...]
    engine: str
    xmp: bool
    auto_turn: bool
    scene_tags: bool
    matches: int
    weights: Path | None
    exclude: tuple[str, ...]


def load_settings(**overrides: Any) -> Settings:
    """The settings in force. An override of None, as from an option not given, changes nothing."""
    values = {key: setting.default for key, setting in load_manifest().settings.items()}
    built_in = values["exclude"]
    values |= _read()
    given = {key: _plain(value) for key, value in overrides.items() if value is not None}
    _validate(given, "An option")
    if given.get("weights"):
        given["weights"] = os.path.abspath(os.path.expanduser(given["weights"]))
    values |= given
    for key in ("folders", "preferred_folders"):
        values[key] = tuple(_folder(key, text) for text in values[key])
    values["weights"] = _folder("weights", values["weights"]) if values["weights"] else None
    # Someone who excludes one folder does not mean to bring the trash back in.
    globs = dict.fromkeys([*built_in, *values["exclude"]])
    values["exclude"] = tuple(g for g in globs if not g.startswith("!") and f"!{g}" not in globs)
    return Settings(**values)


def save_settings(changes: Mapping[str, Any]) -> None:
    """Set these keys in the file, keeping the rest of it, comments included."""
    import tomlkit

    load_settings()  # never write over a file that has a mistake in it
    _validate(changes, settings_file())
    path = settings_file()
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    document.update(changes)
    try:
        data = tomlkit.dumps(document).encode()
    except UnicodeEncodeError as error:
        raise UpkinError(
            f"{path} cannot hold a folder name that is not UTF-8. Name a folder above it."
        ) from error
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path, data, mode=0o600)


def _read() -> dict[str, Any]:
    path = settings_file()
    try:
        values = tomllib.loads(text := path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError as error:
        raise UpkinError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UpkinError(f"{path} is not valid TOML: {error}. {_remedy(text)}") from error
    _validate(values, path)
    return values


def _plain(value: Any) -> Any:
    """A value from Python, as the file would have it."""
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _remedy(text: str) -> str:
    """What to write instead of the first setting that cannot be parsed."""
    declared, lines = load_manifest().settings, text.split("\n")
    starts = [(n, re.split("[=:]", line)[0].strip()) for n, line in enumerate(lines)]
    for number, key in reversed(starts):
        if key in declared and _parses("\n".join(lines[:number])):
            remedy = f"Write `{key} =` once, then {declared[key].expected}."
            if "\\" in text:
                remedy += " A path with backslashes needs 'single quotes'."
            return remedy
    return "Write each setting as `key = value`, and start a comment with #."


def _parses(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _validate(values: Mapping[str, Any], source: object) -> None:
    declared = load_manifest().settings
    for key, value in values.items():
        if key not in declared:
            close = get_close_matches(key.lower(), declared, n=1)
            if isinstance(value, dict):
                remedy = f"The file has no sections: remove the line [{key}]."
            elif close:
                remedy = f"Did you mean `{close[0]}`?"
            else:
                remedy = f"The settings are {', '.join(declared)}."
            raise UpkinError(f"{source}: there is no setting `{key}`. {remedy}")
        if not declared[key].accepts(value):
            raise UpkinError(f"{source}: `{key}` is {value!r}. Make it {declared[key].expected}.")


def _folder(key: str, text: str) -> Path:
    # A service has no useful working folder for a relative path to start from.
    path = Path(os.path.expanduser(text))
    if not path.is_absolute():
        raise UpkinError(
            f"{settings_file()}: `{key}` holds {text!r}. Give the whole path, or start it with ~."
        )
    return path

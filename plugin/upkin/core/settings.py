"""The user's settings: a TOML file over the defaults that the manifest declares."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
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
    values["folders"] = tuple(_folder("folders", text) for text in values["folders"])
    values["weights"] = _folder("weights", values["weights"]) if values["weights"] else None
    # Someone who excludes one folder does not mean to bring the trash back in.
    globs = dict.fromkeys([*built_in, *values["exclude"]])
    values["exclude"] = tuple(g for g in globs if not g.startswith("!") and f"!{g}" not in globs)
    return Settings(**values | {k: value for k, value in overrides.items() if value is not None})


def save_settings(changes: Mapping[str, Any]) -> None:
    """Set these keys in the file, keeping the rest of it, comments included."""
    import tomlkit

    load_settings()  # never write over a file that has a mistake in it
    _validate(changes)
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
        raise UpkinError(f"{path} is not valid TOML: {error}. {_remedy(text, error)}") from error
    _validate(values)
    return values


def _remedy(text: str, error: tomllib.TOMLDecodeError) -> str:
    """What to write instead of the line at which the parser gave up."""
    declared = load_manifest().settings
    line = str(error).partition("(at line ")[2].partition(",")[0]
    for earlier in reversed(text.split("\n")[: int(line) if line else None]):
        key = earlier.partition("=")[0].partition(":")[0].strip()
        if key in declared:
            remedy = f"Write `{key} =` once, then {declared[key].expected}."
            if "\\" in text:
                remedy += " A path with backslashes needs 'single quotes'."
            return remedy
    return "Write each setting as `key = value`, and start a comment with #."


def _validate(values: Mapping[str, Any]) -> None:
    declared = load_manifest().settings
    for key, value in values.items():
        if key not in declared:
            from difflib import get_close_matches

            close = get_close_matches(key.lower(), declared, n=1)
            if isinstance(value, dict):
                remedy = f"The file has no sections: remove the line [{key}]."
            elif close:
                remedy = f"Did you mean `{close[0]}`?"
            else:
                remedy = f"The settings are {', '.join(declared)}."
            raise UpkinError(f"{settings_file()}: there is no setting `{key}`. {remedy}")
        if not declared[key].accepts(value):
            raise UpkinError(
                f"{settings_file()}: `{key}` is {value!r}. Make it {declared[key].expected}."
            )


def _folder(key: str, text: str) -> Path:
    # A service has no useful working folder for a relative path to start from.
    path = Path(os.path.expanduser(text))
    if not path.is_absolute():
        raise UpkinError(
            f"{settings_file()}: `{key}` holds {text!r}. Give the whole path, or start it with ~."
        )
    return path

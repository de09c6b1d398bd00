"""The Lua that goes into darktable: the fixed modules, and one made from the manifest."""

import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from upkin.core.manifest import Manifest
from upkin.hosts.darktable import additions, mailbox, preferences
from upkin.hosts.darktable.gallery import hidden_root

SOURCES = Path(__file__).with_name("lua")
_LANES = ("background", "action")
"""Each has one process at a time, so a click never waits for a library to be analysed."""


def script_files(config: Path, command: Sequence[str], manifest: Manifest) -> dict[Path, bytes]:
    folder = config / "lua" / "upkin"
    modules = [file for file in sorted(SOURCES.glob("*.lua")) if file.stem != "cleanup"]
    files = {folder / file.name: file.read_bytes() for file in modules}
    heading = "-- Made from manifest.json by `upkin install darktable`, which overwrites it.\n"
    declared = _literal(_declaration(command, manifest))
    return files | {folder / "declared.lua": f"{heading}return {declared}\n".encode()}


def _declaration(command: Sequence[str], manifest: Manifest) -> dict[str, object]:
    tags = manifest.tags
    return {
        "id": manifest.id,
        "name": manifest.name,
        "hooks": manifest.hooks.get("darktable", []),
        "actions": [asdict(action) for action in manifest.actions_in("darktable")],
        "turn_tags": [tags.right, tags.left, tags.upside_down, tags.check],
        "styles": [list(pair) for pair in additions.style_names().items()],
        "results_tag": f"{hidden_root()}|similar",
        "settings": [
            asdict(setting) | {"key": key, "type": preferences.TYPES[setting.type]}
            for key, setting in preferences.offered(manifest).items()
        ],
        "flag": mailbox.flag(),
        "lanes": {lane: _lane(command, mailbox.folder() / lane) for lane in _LANES},
    }


def _lane(command: Sequence[str], stem: Path) -> dict[str, str]:
    """Its files, and the only shell line that the script ever runs for it."""
    files = {kind: f"{stem}.{kind}" for kind in ("ask", "reply", "log")}
    words = [*command, "darktable", files["ask"]]
    if sys.platform == "win32":  # cmd.exe drops the outermost pair of quotes
        quoted = " ".join(f'"{word}"' for word in words)
        return files | {"shell": f'"{quoted} > "{files["log"]}" 2>&1"'}
    return files | {"shell": f"{shlex.join(words)} < /dev/null > {shlex.quote(files['log'])} 2>&1"}


def _literal(value: object, indent: str = "") -> str:
    inner = indent + "  "
    match value:
        case bool() | int():
            return str(value).lower()
        case dict():
            items = (f"{inner}{key} = {_literal(item, inner)},\n" for key, item in value.items())
            return f"{{\n{''.join(items)}{indent}}}"
        case list() | tuple():
            return f"{{ {', '.join(_literal(item, indent) for item in value)} }}"
    text = os.fsencode(str(value))
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03d}" for b in text)
    return f'"{"".join(plain)}"'

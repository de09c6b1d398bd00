"""manifest.json: the one declaration of the plugin's hooks, menu actions, tags and settings."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from upkin.core.errors import UpkinError
from upkin.core.locations import bundled

VERSION = 1
COMMANDS = ("similar", "copies", "apply", "undo", "leave", "tidy", "split", "group", "review")
SETTING_TYPES = ("boolean", "count", "choice", "path", "paths", "globs")

_Part = TypeVar("_Part")


@dataclass(frozen=True)
class Action:
    """A menu entry. `command` runs on the selection, which is `one` photo, `many` or `none`."""

    id: str
    label: str
    description: str
    command: str
    selection: str
    hosts: Sequence[str] = ()
    """The only ones that have it, if it is not for all."""

    def __post_init__(self) -> None:
        _require_text(self.id, self.label, self.description)
        _require(
            re.fullmatch(r"[a-z][a-z0-9-]*", self.id), "an id is lower case, like find-similar"
        )
        _require(self.command in COMMANDS, f"command must be one of {', '.join(COMMANDS)}")
        _require(self.selection in ("one", "many", "none"), "selection must be one, many or none")
        _require(not isinstance(self.hosts, str), "hosts must be a list")


@dataclass(frozen=True)
class Tags:
    """Hierarchical names with `|` between the levels, all under one root."""

    right: str
    left: str
    upside_down: str
    check: str
    page: str
    copies: str
    spare: str
    scene: str

    def __post_init__(self) -> None:
        names = [getattr(self, field.name) for field in fields(self)]
        _require_text(*names)
        _require(len(set(names)) == len(names), "each tag needs a name of its own")
        ((root, _),) = Counter(name.partition("|")[0] for name in names).most_common(1)
        for name in names:
            _require(re.fullmatch(r"[^|/]+(\|[^|/]+)+", name), f"{name} must be like Root|Leaf")
            _require(name.startswith(f"{root}|"), f"{name} must start with {root}|, as the rest do")
        _require("{id}" in self.copies and "{id}" in self.scene, "copies and scene must hold {id}")

    @property
    def root(self) -> str:
        return self.right.partition("|")[0]

    def for_turn(self, degrees: int) -> str:
        return {90: self.right, 180: self.upside_down, 270: self.left}[degrees]

    def kind(self, tag: str) -> str | None:
        """What a tag is about: `turn`, `page`, `copy`, `spare` or `scene`."""
        if tag in (self.right, self.left, self.upside_down, self.check):
            return "turn"
        if tag == self.page:
            return "page"
        if tag == self.spare:
            return "spare"
        for kind, name in (("copy", self.copies), ("scene", self.scene)):
            # Release 0.1 ended a group's tag with the bare id.
            bare = re.escape(name.rpartition("|")[0]) + r"\|\d+"
            if re.fullmatch(r"\d+".join(map(re.escape, name.split("{id}"))) + f"|{bare}", tag):
                return kind
        return None

    def for_group(self, kind: str, group: int) -> str:
        return (self.copies if kind == "copy" else self.scene).replace("{id}", str(group))


@dataclass(frozen=True)
class Setting:
    type: str
    default: Any
    label: str
    description: str
    choices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _require_text(self.label, self.description)
        _require(self.type in SETTING_TYPES, f"type must be one of {', '.join(SETTING_TYPES)}")
        _require(self.accepts(self.default), f"the default must be {self.expected}")

    def accepts(self, value: object) -> bool:
        match self.type:
            case "boolean":
                return isinstance(value, bool)
            case "count":
                return type(value) is int and value > 0
            case "choice":
                return value in self.choices
            case "path":
                return isinstance(value, str)
        return isinstance(value, list) and all(isinstance(item, str) and item for item in value)

    @property
    def expected(self) -> str:
        """The values that it accepts, in words."""
        return {
            "boolean": "true or false, without quotes",
            "count": "a whole number above 0, without quotes",
            "choice": "one of " + ", ".join(f'"{choice}"' for choice in self.choices),
            "path": 'a folder in quotes, like "~/models"',
            "paths": 'a list of folders, like ["~/Pictures"]',
            "globs": 'a list of patterns, like ["*.gif", "Exports"]',
        }[self.type]


@dataclass(frozen=True)
class Manifest:
    id: str
    name: str
    description: str
    hooks: dict[str, list[str]]
    """For each host, what starts an analysis: its own events, or `watch` for our watcher."""
    actions: tuple[Action, ...]
    tags: Tags
    settings: dict[str, Setting]

    def __post_init__(self) -> None:
        _require_text(self.id, self.name, self.description)
        _require(re.fullmatch(r"[a-z][a-z0-9_]*", self.id), "id is one lower-case word")
        _require(len({a.id for a in self.actions}) == len(self.actions), "two actions share an id")
        for host, events in self.hooks.items():
            _require(isinstance(events, list), f"hooks.{host} must be a list")
            _require_text(*events)

    def actions_in(self, host: str) -> list[Action]:
        return [action for action in self.actions if not action.hosts or host in action.hosts]


def reload_manifest() -> Manifest:
    """For a process that runs on. If the file is not valid, the one that was loaded stays."""
    if (fresh := load_manifest.__wrapped__()) != load_manifest():
        load_manifest.cache_clear()
    return fresh


@cache
def load_manifest(path: Path | None = None) -> Manifest:
    """The bundled manifest, or the one at `path`, validated."""
    path = path or bundled("manifest.json")
    try:
        data = json.loads(path.read_bytes())
        _require(data.pop("manifest_version") == VERSION, f"manifest_version must be {VERSION}")
        data["tags"] = _build(Tags, "tags", data["tags"])
        data["actions"] = tuple(_build(Action, "actions", action) for action in data["actions"])
        data["settings"] = {
            key: _build(Setting, f"settings.{key}", value)
            for key, value in data["settings"].items()
        }
        return Manifest(**data)
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise UpkinError(f"{path} is not valid: {cause}. Correct it or reinstall Upkin.") from error


def _build(part: type[_Part], where: str, values: dict[str, Any]) -> _Part:
    try:
        return part(**values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"in {where}, {error}") from error


def _require(condition: object, rule: str) -> None:
    if not condition:
        raise ValueError(rule)


def _require_text(*values: object) -> None:
    for value in values:
        _require(
            isinstance(value, str) and value.strip() and value.isprintable(),
            f"{value!r} must be one line of text",
        )

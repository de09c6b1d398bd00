"""Upkin's settings as darktable's preferences hold them, which is as text."""

from collections.abc import Mapping

from upkin.core.manifest import Manifest, Setting
from upkin.core.settings import Settings

TYPES = {"boolean": "bool", "count": "integer", "choice": "enum", "path": "string"}
"""darktable's name for each type of setting that its preferences can show."""
_IRRELEVANT = {"xmp"}
"""darktable's photos get no sidecar from us, whatever this says."""


def offered(manifest: Manifest) -> dict[str, Setting]:
    return {
        key: setting
        for key, setting in manifest.settings.items()
        if setting.type in TYPES and key not in _IRRELEVANT
    }


def as_texts(settings: Settings, manifest: Manifest) -> dict[str, str]:
    values = {key: getattr(settings, key) for key in offered(manifest)}
    return {
        key: str(value).upper() if isinstance(value, bool) else str(value or "")
        for key, value in values.items()
    }


def from_texts(texts: Mapping[str, str], manifest: Manifest) -> dict[str, object]:
    """Values for the settings file. A text that makes no sense is left for that to refuse."""
    declared = offered(manifest)
    return {key: _value(text, declared[key]) for key, text in texts.items() if key in declared}


def _value(text: str, setting: Setting) -> object:
    if setting.type == "boolean":
        return text.upper() == "TRUE"
    return int(text) if setting.type == "count" and text.isdecimal() else text

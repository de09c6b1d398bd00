"""The file types in geeqierc.xml, edited as text so that the rest stays byte for byte.

A key is a file type and one of its attributes, like `jpeg/writable`.
"""

import re
from pathlib import Path

from upkin.errors import UpkinError

_TYPES = {
    "jpeg": ("JPEG", ".jpg;.jpeg;.jpe"),
    "png": ("PNG", ".png"),
    "tiff": ("TIFF", ".tif;.tiff"),
    "webp": ("WebP", ".webp"),
    "gif": ("GIF", ".gif"),
    "bmp": ("BMP", ".bmp"),
}
_GEEQIES_OWN = {"writable": "true", "allow_sidecar": "false"}

FOR_SIDECARS = {
    f"{kind}/{attribute}": value
    for kind in _TYPES
    for attribute, value in (("writable", "false"), ("allow_sidecar", "true"))
}
"""Geeqie reads a sidecar only for a type that it may not write to. RAW and HEIF are so already."""


def read(text: str, key: str) -> str | None:
    kind, _, attribute = key.partition("/")
    element = _element(text, kind)
    found = element and _attribute(element[0], attribute)
    return found[1] if found else None


def write(text: str, key: str, value: str | None) -> str:
    """None stands for Geeqie's own default: it takes a missing attribute for false."""
    kind, _, attribute = key.partition("/")
    value = value or _GEEQIES_OWN[attribute]
    element = _element(text, kind)
    if not element:
        return write(_with_type(text, kind), key, value)
    if found := _attribute(element[0], attribute):
        start, end = (element.start() + offset for offset in found.span(1))
        return text[:start] + value + text[end:]
    start = element.start() + len("<file_type")
    return f'{text[:start]} {attribute} = "{value}"{text[start:]}'


def require_whole(path: Path, text: str) -> None:
    if text.strip() and not re.search("</global>.*</gq>", text, re.DOTALL):
        raise UpkinError(f"{path} is damaged. Start Geeqie and close it, which writes it anew.")


def _element(text: str, kind: str) -> re.Match[str] | None:
    elements = re.finditer(r'<file_type\b(?:"[^"]*"|[^">])*>', text)
    return next((e for e in elements if re.search(rf'\skey\s*=\s*"{kind}"', e[0])), None)


def _attribute(element: str, name: str) -> re.Match[str] | None:
    return re.search(rf'\s{name}\s*=\s*"([^"]*)"', element)


def _with_type(text: str, kind: str) -> str:
    if not text.strip():
        text = "<gq>\n    <global>\n    </global>\n</gq>\n"
    if "</filter>" not in text:
        text = text.replace("</global>", "    <filter>\n        </filter>\n    </global>", 1)
    description, extensions = _TYPES[kind]
    element = (
        f'<file_type key = "{kind}" enabled = "true" extensions = "{extensions}" '
        f'description = "{description}" file_class = "1" '
        'writable = "true" allow_sidecar = "false"/>'
    )
    return text.replace("</filter>", f"    {element}\n        </filter>", 1)

"""geeqierc.xml, edited as text so that the rest stays byte for byte.

A key is `global` or a file type, and one of its attributes, like `jpeg/writable`.
"""

import re
from pathlib import Path

from upkin.core.errors import UpkinError

TYPES = {
    "jpeg": ("JPEG", ".jpg;.jpeg;.jpe"),
    "png": ("PNG", ".png"),
    "tiff": ("TIFF", ".tif;.tiff"),
    "webp": ("WebP", ".webp"),
    "gif": ("GIF", ".gif"),
    "bmp": ("BMP", ".bmp"),
}
SAVE_BESIDE = "global/metadata.save_in_image_file"
LONG_NAMES = "global/metadata.sidecar_extended_name"
GROUPED = "global/sidecar.ext"
GROUPED_AT_FIRST = ".jpg;%raw;.xmp;%unknown"
_GEEQIES_OWN = {"writable": "true", "sidecar.ext": GROUPED_AT_FIRST}


def file_types(text: str) -> dict[str, set[str]]:
    """The suffixes of each type that the file lists or that `write` can add."""
    listed = {kind: extensions for kind, (_, extensions) in TYPES.items()}
    for element in re.findall(r'<file_type\b(?:"[^"]*"|[^">])*>', text):
        if (kind := _attribute(element, "key")) and (found := _attribute(element, "extensions")):
            listed[kind[1]] = found[1]
    return {kind: set(re.findall(r"\w+", each.lower())) for kind, each in listed.items()}


def read(text: str, key: str) -> str | None:
    kind, _, attribute = key.rpartition("/")
    element = _element(text, kind)
    found = element and _attribute(element[0], attribute)
    return found[1] if found else None


def write(text: str, key: str, value: str | None) -> str:
    """None stands for Geeqie's own default: it takes a missing attribute for false."""
    kind, _, attribute = key.rpartition("/")
    value = _GEEQIES_OWN.get(attribute, "false") if value is None else value
    text = text if text.strip() else "<gq>\n    <global>\n    </global>\n</gq>\n"
    element = _element(text, kind)
    if not element:
        typed = _with_type(text, kind)
        return write(typed, key, value) if _element(typed, kind) else text
    if found := _attribute(element[0], attribute):
        start, end = (element.start() + offset for offset in found.span(1))
        return text[:start] + value + text[end:]
    start = element.end("opening")
    return f'{text[:start]} {attribute} = "{value}"{text[start:]}'


def require_whole(path: Path, text: str) -> None:
    if text.strip() and not re.search(r"<global\b.*</global>.*</gq>", text, re.DOTALL):
        raise UpkinError(f"{path} is damaged. Start Geeqie and close it, which writes it anew.")


def _element(text: str, kind: str) -> re.Match[str] | None:
    name = "global" if kind == "global" else "file_type"
    elements = re.finditer(rf'(?P<opening><{name})\b(?:"[^"]*"|[^">])*>', text)
    if kind == "global":
        return next(elements, None)
    return next((e for e in elements if re.search(rf'\skey\s*=\s*"{re.escape(kind)}"', e[0])), None)


def _attribute(element: str, name: str) -> re.Match[str] | None:
    return re.search(rf'\s{re.escape(name)}\s*=\s*"([^"]*)"', element)


def _with_type(text: str, kind: str) -> str:
    if "</filter>" not in text:
        text = text.replace("</global>", "    <filter>\n        </filter>\n    </global>", 1)
    description, extensions = TYPES[kind]
    element = (
        f'<file_type key = "{kind}" enabled = "true" extensions = "{extensions}" '
        f'description = "{description}" file_class = "1" '
        'writable = "true" allow_sidecar = "false"/>'
    )
    return text.replace("</filter>", f"    {element}\n        </filter>", 1)

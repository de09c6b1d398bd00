"""geeqierc.xml, edited as text so that the rest stays byte for byte.

A key is `global` or a file type, and one of its attributes, like `jpeg/writable`.
"""

import re
from pathlib import Path

from upkin.core.errors import UpkinError

_TYPES = {
    "jpeg": ("JPEG", ".jpg;.jpeg;.jpe"),
    "png": ("PNG", ".png"),
    "tiff": ("TIFF", ".tif;.tiff"),
    "webp": ("WebP", ".webp"),
    "gif": ("GIF", ".gif"),
    "bmp": ("BMP", ".bmp"),
}
_SAVE_BESIDE = "metadata.save_in_image_file"
GROUPED = "global/sidecar.ext"
GROUPED_AT_FIRST = ".jpg;%raw;.xmp;%unknown"
_GEEQIES_OWN = {
    "writable": "true",
    "allow_sidecar": "false",
    _SAVE_BESIDE: "false",
    "sidecar.ext": GROUPED_AT_FIRST,
}

# Geeqie reads a sidecar only for a type that it may not write to, as RAW and HEIF are already.
# Unless told to save beside the photo, it saves edits in a private file that hides the sidecar.
FOR_SIDECARS = {
    **{f"{kind}/writable": "false" for kind in _TYPES},
    **{f"{kind}/allow_sidecar": "true" for kind in _TYPES},
    f"global/{_SAVE_BESIDE}": "true",
}


def read(text: str, key: str) -> str | None:
    kind, _, attribute = key.partition("/")
    element = _element(text, kind)
    found = element and _attribute(element[0], attribute)
    return found[1] if found else None


def write(text: str, key: str, value: str | None) -> str:
    """None stands for Geeqie's own default: it takes a missing attribute for false."""
    kind, _, attribute = key.partition("/")
    value = _GEEQIES_OWN[attribute] if value is None else value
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
    return next((e for e in elements if re.search(rf'\skey\s*=\s*"{kind}"', e[0])), None)


def _attribute(element: str, name: str) -> re.Match[str] | None:
    return re.search(rf'\s{re.escape(name)}\s*=\s*"([^"]*)"', element)


def _with_type(text: str, kind: str) -> str:
    if "</filter>" not in text:
        text = text.replace("</global>", "    <filter>\n        </filter>\n    </global>", 1)
    description, extensions = _TYPES[kind]
    element = (
        f'<file_type key = "{kind}" enabled = "true" extensions = "{extensions}" '
        f'description = "{description}" file_class = "1" '
        'writable = "true" allow_sidecar = "false"/>'
    )
    return text.replace("</filter>", f"    {element}\n        </filter>", 1)

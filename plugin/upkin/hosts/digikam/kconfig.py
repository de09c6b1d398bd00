"""KDE's settings format, edited as text so that the rest of a file stays byte for byte.

A key is written with its group, like `Album Settings/Album Monitoring`. It may end in an option,
like `[$i]`; without one it is read whatever option it has.
"""

import os
import re
from pathlib import Path

_ESCAPES = {b"s": b" ", b"t": b"\t", b"n": b"\n", b"r": b"\r"}


def read(text: str, key: str) -> str | None:
    found = _entries(text, key, any_option=True)
    return found[-1]["value"].strip() if found else None


def read_path(text: str, key: str) -> Path | None:
    """KDE writes the home folder as $HOME, and so doubles any other dollar sign."""
    written = (read(text, key) or "").encode(errors="surrogateescape")
    value = re.sub(rb"\\(x[0-9a-fA-F]{2}|.)", _unescaped, written).decode(errors="surrogateescape")
    value = re.sub(r"\$(?:\$|\{(\w+)\}|(\w+))", _expanded, value)
    return Path(value) if value else None


def write(text: str, key: str, value: str | None) -> str:
    group, _, name = key.partition("/")
    found = _entries(text, key, any_option=False)
    if value is None:
        for entry in reversed(found):
            text = text[: entry.start()] + text[entry.end() :]
        return text
    if found:
        return text[: found[-1].start("value")] + value + text[found[-1].end("value") :]
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    if not (groups := _groups(text, group)):
        return f"{text}{newline if text else ''}[{group}]{newline}{name}={value}{newline}"
    end = text.index("\n", len(text[: groups[-1].end()].rstrip())) + 1
    return f"{text[:end]}{name}={value}{newline}{text[end:]}"


def _groups(text: str, group: str) -> list[re.Match[str]]:
    header = rf"^\[{re.escape(group)}\](?:\[\$i\])?[ \t\r]*$"
    return list(re.finditer(rf"{header}(?:\n(?!\[).*)*\n?", text, re.MULTILINE))


def _entries(text: str, key: str, any_option: bool) -> list[re.Match[str]]:
    group, _, name = key.partition("/")
    option = r"(?:\[\$\w+\])?" if any_option else ""
    entry = re.compile(rf"^{re.escape(name)}{option}[ \t]*=(?P<value>[^\r\n]*)\r?\n?", re.MULTILINE)
    return [found for part in _groups(text, group) for found in entry.finditer(text, *part.span())]


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes.fromhex(code[1:].decode()) if code[1:] else _ESCAPES.get(code, code)


def _expanded(variable: re.Match[str]) -> str:
    name = variable[1] or variable[2]
    return str(Path.home()) if name == "HOME" else os.environ.get(name, "") if name else "$"

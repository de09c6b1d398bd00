"""The folder through which the script and Upkin talk, and the lines that they write there.

A line is fields with tabs between them. Any bytes fit in a field: %, tabs and line ends are
written as %XX. lua/lines.lua is the other half.
"""

import os
import re
from pathlib import Path

from upkin.core.locations import private_folder
from upkin.hosts.installation import own_folder


def folder() -> Path:
    return own_folder("darktable")


def create() -> None:
    private_folder(folder().parent.name, folder().name)


def flag() -> Path:
    """This file exists while changes wait. The script looks for it every second."""
    return folder() / "pending"


def raise_flag() -> None:
    create()
    flag().touch(0o600)


def lower_flag() -> None:
    flag().unlink(missing_ok=True)


def join_line(*fields: object) -> bytes:
    texts = (os.fsencode(str(field)) for field in fields)
    escaped = (re.sub(rb"[%\t\r\n]", lambda m: b"%%%02X" % m[0][0], text) for text in texts)
    return b"\t".join(escaped) + b"\n"


def split_line(line: bytes) -> list[str]:
    return [
        os.fsdecode(re.sub(rb"%([0-9A-F]{2})", lambda m: bytes([int(m[1], 16)]), field))
        for field in line.removesuffix(b"\n").split(b"\t")
    ]

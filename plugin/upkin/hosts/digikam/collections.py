"""Where digiKam's collections are now. It records a volume, and a path on that volume."""

import os
import re
import sqlite3
import sys
from pathlib import Path
from urllib.parse import unquote

from upkin.photos.paths import canonical

_DEVICES = Path("/dev/disk")
_MOUNTS = Path("/proc/self/mounts")
_SAMPLE = """
SELECT relativePath, name, fileSize FROM Albums JOIN Images ON album = Albums.id
WHERE albumRoot = ? AND status = 1 LIMIT 20
"""


def locate_collections(connection: sqlite3.Connection) -> dict[int, Path]:
    """The canonical folder of each collection that can be reached, by its id."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'ImageTags'").fetchone():
        return {}  # digiKam makes the file some moments before the tables
    rows = connection.execute("SELECT id, identifier, specificPath FROM AlbumRoots").fetchall()
    found = {row[0]: _locate(connection, *row) for row in rows}
    return {key: canonical(Path(folder)) for key, folder in found.items() if folder}


def _locate(
    connection: sqlite3.Connection, root: int, identifier: str | None, on_volume: str | None
) -> str | None:
    scheme, _, query = (identifier or "").partition(":?")
    pairs = [(k, unquote(v)) for k, _, v in (item.partition("=") for item in query.split("&"))]
    values, on_volume = dict(pairs), on_volume or "/"
    if scheme == "networkshareid":
        shares = [value for key, value in pairs if key == "mountpath"]
        return next(filter(os.path.isdir, shares), shares[0] if shares else None)
    if "path" in values:
        return values["path"]
    if "mountpath" in values:
        return values["mountpath"] + on_volume
    device = _device(values)
    mounts = [point for source, point in _mounts() if device in (None, os.path.realpath(source))]
    folders = [folder for point in mounts if os.path.isdir(folder := point.rstrip("/") + on_volume)]
    if device and len(folders) == 1:
        return folders[0]
    # Any volume may have a folder of that name, so it has to hold the collection's photos too.
    sample = connection.execute(_SAMPLE, (root,)).fetchall()
    holding = [f for f in folders if any(_size(f"{f}{a}/{name}") == n for a, name, n in sample)]
    return holding[0] if holding else None


def _device(values: dict[str, str]) -> str | None:
    """The volume's device: "" if it is not plugged in, None where the system does not tell."""
    kind = "uuid" if "uuid" in values else "label"
    if not (listing := _DEVICES / f"by-{kind}").is_dir():
        return None
    wanted = values.get(kind, "").lower()
    links = (
        link for link in listing.iterdir() if link.name.replace(r"\x20", " ").lower() == wanted
    )
    return next(map(os.path.realpath, links), "")


def _mounts() -> list[tuple[str, str]]:
    """The source and the mount point of each volume."""
    if sys.platform == "win32":
        return [("", f"{letter}:") for letter in "CDEFGHIJKLMNOPQRSTUVWXYZ"]
    if sys.platform == "darwin":
        return [("", "/"), *(("", str(volume)) for volume in Path("/Volumes").iterdir())]
    rows = [os.fsdecode(line).split(" ") for line in _MOUNTS.read_bytes().splitlines()]
    return [
        (source, re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point))
        for source, point, *_ in rows
        if source.startswith("/dev/") or point == "/"
    ]


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return -1

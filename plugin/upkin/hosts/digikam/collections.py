"""Where digiKam's collections are now. It records a volume, and a path on that volume."""

import os
import re
import sqlite3
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from upkin.photos.paths import canonical

_DEVICES = Path("/dev/disk")
_MOUNTS = Path("/proc/self/mounts")
_VOLUMES = Path("/Volumes")
_DISKUTIL = {"uuid": "VolumeUUID", "label": "VolumeName"}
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
    found = {
        folder: _is_the_volume(source, point, values)
        for source, point in _mounts()
        if os.path.isdir(folder := point.rstrip("/") + on_volume)
    }
    named = [folder for folder, is_it in found.items() if is_it]
    if len(named) == 1:
        return named[0]
    # digiKam 8 leaves an id in the collection, by which it knows it on a drive that was replaced.
    marked = [folder for folder in found if _mark_in(folder) == values.get("fileuuid")]
    if len(marked) == 1:
        return marked[0]
    # A backup has the same folders and photos, so of several that may be it, none is taken.
    sample = connection.execute(_SAMPLE, (root,)).fetchall()
    possible = named or [folder for folder, is_it in found.items() if is_it is None]
    holding = [f for f in possible if any(_size(f"{f}{a}/{name}") == n for a, name, n in sample)]
    return holding[0] if len(holding) == 1 else None


def _is_the_volume(source: str, point: str, values: dict[str, str]) -> bool | None:
    """None where the system does not tell."""
    kind = "uuid" if "uuid" in values else "label"
    wanted = values.get(kind, "").lower()
    if sys.platform == "win32":  # Solid calls the serial number a volume's UUID
        serial = f"{os.stat(f'{point}/').st_dev & 0xFFFFFFFF:x}"
        return wanted.lstrip("0") == serial if kind == "uuid" else None
    if sys.platform == "darwin":
        if point == "/":
            return None  # the start-up disk is several volumes under one name
        known = _disk_facts(point, os.stat(point).st_dev).get(_DISKUTIL[kind])
        return None if known is None else known.lower() == wanted
    if not (listing := _DEVICES / f"by-{kind}").is_dir():
        return None
    links = (
        each for each in listing.iterdir() if each.name.replace(r"\x20", " ").lower() == wanted
    )
    return os.path.realpath(source) in map(os.path.realpath, links)


@cache
def _disk_facts(point: str, _device: int) -> dict[str, str]:
    import plistlib
    import subprocess

    done = subprocess.run(["diskutil", "info", "-plist", point], capture_output=True)
    return {} if done.returncode else dict(plistlib.loads(done.stdout))


def _mark_in(folder: str) -> str:
    try:
        return Path(folder, ".dtrash", "digikam.uuid").read_text("latin-1")[:36]
    except OSError:
        return ""


def _mounts() -> list[tuple[str, str]]:
    """The source and the mount point of each volume."""
    if sys.platform == "win32":
        return [("", f"{letter}:") for letter in "CDEFGHIJKLMNOPQRSTUVWXYZ"]
    if sys.platform == "darwin":
        return [
            ("", "/"),
            *(("", str(volume)) for volume in _VOLUMES.iterdir() if not volume.is_symlink()),
        ]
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

"""Taking tags that we have withdrawn out of digiKam's database.

A reread adds the sidecar's tags and removes none, short of a setting that removes the user's too.
So here Upkin writes to that database: only while digiKam is closed, and only rows of tags that
Upkin put there.
"""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.errors import SidecarError
from upkin.core.locations import private_folder
from upkin.core.manifest import load_manifest
from upkin.hosts.digikam.gallery import Digikam
from upkin.metadata.sidecar import Sidecar
from upkin.metadata.sidecar_names import find_sidecar

_TAGGED = """
SELECT imageid, albumRoot, relativePath, name FROM ImageTags
JOIN Images ON Images.id = imageid JOIN Albums ON Albums.id = album WHERE tagid = ?
"""
# A deleted photo keeps its rows for a while, without an album.
_PRUNE = """
DELETE FROM Tags WHERE id = :tag AND NOT EXISTS (SELECT 1 FROM Tags WHERE pid = :tag)
AND NOT EXISTS (
    SELECT 1 FROM ImageTags JOIN Images ON Images.id = imageid WHERE tagid = :tag AND album
)
"""


def note_withdrawn(tags: Iterable[str]) -> None:
    """Only the names are noted: which photos should lose them is for their sidecars to say."""
    for tag in tags:
        write_atomically(_notes() / hashlib.sha256(tag.encode()).hexdigest()[:16], tag.encode())


def sweep(view: Digikam) -> None:
    """digiKam must not be running."""
    assert view.database
    collections = view.collections
    with contextlib.closing(sqlite3.connect(view.database.path, timeout=1)) as connection:
        for note in _notes().glob("[!.]*"):
            noted = note.stat()
            with connection:
                _withdraw(connection, note.read_bytes().decode(), collections)
            if note.stat().st_mtime_ns == noted.st_mtime_ns:
                note.unlink()
    _notes().rmdir()


def open_sidecar(photo: Path) -> Sidecar:
    return Sidecar.open(photo, find_sidecar(photo), load_manifest().tags.root)


def _withdraw(connection: sqlite3.Connection, tag: str, collections: dict[int, Path]) -> None:
    levels = [0]
    for name in tag.split("|"):
        query = "SELECT id FROM Tags WHERE pid = ? AND name = ?"
        if not (row := connection.execute(query, (levels[-1], name)).fetchone()):
            return
        levels.append(row[0])
    stale = [
        (image, levels[-1])
        for image, root, album, name in connection.execute(_TAGGED, levels[-1:]).fetchall()
        if root in collections and _lacks(collections[root] / album.lstrip("/") / name, tag)
    ]
    connection.executemany("DELETE FROM ImageTags WHERE imageid = ? AND tagid = ?", stale)
    connection.executemany(_PRUNE, [{"tag": level} for level in reversed(levels[1:])])


def _lacks(photo: Path, tag: str) -> bool:
    try:
        return photo.is_file() and tag not in open_sidecar(photo).fields.tags
    except SidecarError:
        return False


def _notes() -> Path:
    return private_folder("hosts", "digikam", "withdrawn")

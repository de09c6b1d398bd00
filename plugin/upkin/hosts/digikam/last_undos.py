"""Undone turns that digiKam has not read by the time Upkin is uninstalled, as in a purge.

Uninstalling turns rereading off, so its database would keep such a turn for good.
"""

import contextlib
import hashlib
import os
import sqlite3
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.errors import UpkinError
from upkin.core.locations import private_folder
from upkin.core.orientation import Orientation
from upkin.hosts.digikam.gallery import Digikam, select
from upkin.hosts.digikam.held import is_at
from upkin.hosts.digikam.withdrawal import open_sidecar
from upkin.metadata.sidecar_names import find_sidecar
from upkin.metadata.values import read_values

_EXIF = "Exif.Image.Orientation"


def note_undone(photo: Path, orientation: str) -> None:
    """The photo's sidecar has just lost this orientation."""
    name = hashlib.sha256(os.fsencode(photo)).hexdigest()[:16]
    write_atomically(_notes() / name, os.fsencode(f"{orientation} {photo}"))


def finish_undos(view: Digikam) -> None:
    """digiKam must not be running."""
    assert view.database
    with contextlib.closing(sqlite3.connect(view.database.path)) as connection, connection:
        for note in _notes().glob("[!.]*"):
            undone, _, photo = os.fsdecode(note.read_bytes()).partition(" ")
            with contextlib.suppress(OSError, UpkinError):
                _finish(connection, view, Path(photo), Orientation.from_exif(undone))


def _finish(
    connection: sqlite3.Connection, view: Digikam, photo: Path, undone: Orientation
) -> None:
    address = view.address(str(photo.parent), photo.name)
    row = address and select(connection, "Images.id, Images.modificationDate", address).fetchone()
    latest = max(path.stat().st_mtime for path in (photo, find_sidecar(photo).read) if path)
    if row and not is_at(row[1] or "", latest):
        filed = open_sidecar(photo).fields.orientation or read_values(photo, [_EXIF]).get(_EXIF)
        connection.execute(
            "UPDATE ImageInformation SET orientation = ? WHERE imageid = ? AND orientation = ?",
            (Orientation.from_exif(filed), row[0], undone),
        )


def _notes() -> Path:
    return private_folder("hosts", "digikam", "undone")

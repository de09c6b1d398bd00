"""The photos in digiKam's database, with their orientation and our tags."""

import os
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from zlib import crc32

from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.hosts.application import Application
from upkin.hosts.database import Database
from upkin.hosts.digikam.collections import locate_collections
from upkin.hosts.digikam.settings import load_settings
from upkin.hosts.gallery import Gallery, HostRecord
from upkin.hosts.installation import Installation, is_under, own_folder
from upkin.hosts.places import flatpak_config, windows_local, xdg_config
from upkin.photos.names import suffix

Address = dict[str, object]
"""A folder, or one photo in it, as parameters of a query."""

_CONTAINER_TURNS = ("heic", "heif", "hif", "avif")


def _places() -> list[Path]:
    if sys.platform == "darwin":
        return [Path.home() / "Library" / "Preferences"]
    if sys.platform == "win32":
        return [windows_local()]
    return [xdg_config(), flatpak_config("org.kde.digikam")]


class Digikam(Gallery):
    application = Application("digikam", "digiKam", _places, "digikamrc", "--config")

    def __init__(self, installation: Installation | None) -> None:
        super().__init__(installation)
        self.settings = load_settings(self.settings_file)
        path = (installation and installation.library) or self.settings.database
        self.database = Database(self.title, path) if path and os.path.isfile(path) else None

    @cached_property
    def collections(self) -> dict[int, Path]:
        return (self.database and self.database.read(locate_collections)) or {}

    @property
    def folders(self) -> Sequence[Path]:
        """Those that were named at install, or else all its collections."""
        return (super().folders or list(self.collections.values())) if self.installed else ()

    def address(self, folder: str, name: str | None = None) -> Address | None:
        """None if digiKam cannot have such a folder or photo."""
        holding = [
            (root, key) for key, root in self.collections.items() if is_under(folder, [root])
        ]
        if not holding:
            return None
        root, key = max(holding)
        album = "/" + "/".join(Path(folder).relative_to(root).parts)
        try:
            f"{album}{name}".encode()
        except UnicodeEncodeError:
            return None
        return {"collection": key, "album": album, "name": name}

    def records(self, folder: str, name: str | None = None) -> dict[str, HostRecord]:
        if not self.database or not (address := self.address(folder, name)):
            return {}
        return self.database.read(lambda db: self._records(db, address)) or {}

    def files(self) -> list[Path]:
        return [self.database.path, Path(f"{self.database.path}-wal")] if self.database else []

    def changing_sidecar(self, photo: Path) -> AbstractContextManager[None]:
        if not self.settings.rereads or not self.database:
            return nullcontext()
        from upkin.hosts.digikam.rereading import rereading

        return rereading(self, photo)

    def sweep(self) -> bool:
        """False if withdrawn tags have to wait."""
        if not os.path.exists(own_folder(self.name) / "withdrawn"):
            return True
        from upkin.hosts.digikam.withdrawal import sweep

        with suppress(UpkinError, OSError, sqlite3.Error):
            if self.installed and self.database and not self.application.running(self.config):
                sweep(self)
                return True
        return False

    def _records(self, connection: sqlite3.Connection, address: Address) -> dict[str, HostRecord]:
        # A tag that leaves the database is the user's doing only while digiKam adds tags and never
        # takes one away. When it does write tags to files, their removal shows in the sidecar.
        settings = self.settings
        telling = settings.rereads and not settings.clears and "keywords" not in settings.saved
        tags = tags_of(connection, address, load_manifest().tags.root) if telling else {}
        # Ids start again in a new database, where a missing tag has not been removed by anyone.
        epoch = crc32(f"{setting(connection, 'databaseUUID')}{telling}".encode()) << 32
        return {
            name: HostRecord(epoch + key, _orientation(name, value), frozenset(tags.get(key, ())))
            for key, name, value in select(connection, "Images.id, name, orientation", address)
        }


def setting(connection: sqlite3.Connection, keyword: str) -> str:
    row = connection.execute("SELECT value FROM Settings WHERE keyword = ?", (keyword,)).fetchone()
    return str(row[0]) if row else ""


def tags_of(
    connection: sqlite3.Connection, address: Address, root: str | None = None
) -> dict[int, list[str]]:
    """By image id, the whole names of its tags: all, or those under `root`."""
    # Walks up from each assigned tag, so the work does not grow with the number of groups.
    query = f"""
        WITH RECURSIVE climbing (image, parent, path) AS (
            SELECT imageid, pid, Tags.name FROM ImageTags JOIN Tags ON Tags.id = tagid
            WHERE imageid IN (SELECT Images.id {_images(address)})
            UNION ALL
            SELECT image, pid, name || '|' || path FROM climbing JOIN Tags ON Tags.id = parent
        )
        SELECT image, path FROM climbing WHERE parent <= 0
    """
    tags = defaultdict(list)
    for image, path in connection.execute(query, address):
        if root is None or path.startswith(f"{root}|"):
            tags[image].append(path)
    return tags


def select(connection: sqlite3.Connection, columns: str, address: Address) -> sqlite3.Cursor:
    """Columns of Images and ImageInformation, for the folder or photo at `address`."""
    return connection.execute(f"SELECT {columns} {_images(address)}", address)


def _images(address: Address) -> str:
    return f"""
        FROM Albums JOIN Images ON Images.album = Albums.id
        LEFT JOIN ImageInformation ON ImageInformation.imageid = Images.id
        WHERE albumRoot = :collection AND relativePath = :album AND Images.status IN (1, 2)
        {"AND Images.name = :name" if address["name"] else ""}
    """


def _orientation(name: str, value: int | None) -> Orientation | None:
    if value == Orientation.NORMAL and suffix(name) in _CONTAINER_TURNS:
        return None  # digiKam does not record a turn that the container holds
    return Orientation(value) if value and value in range(1, 9) else None

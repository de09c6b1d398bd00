"""The photos in digiKam's database, and keeping our tags and turns there.

Upkin leaves digiKam's settings alone. Made to reread changed sidecars, digiKam would replace the
ratings, captions and dates that only its database has, whichever program wrote the sidecar.
"""

import os
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from unicodedata import normalize
from zlib import crc32

from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.hosts import digikam
from upkin.hosts.application import Application
from upkin.hosts.database import Database
from upkin.hosts.digikam.collections import locate_collections
from upkin.hosts.digikam.settings import load_settings
from upkin.hosts.digikam.tables import (
    GIVEN,
    INTERNAL,
    ROOTS,
    Address,
    our_roots,
    select,
    setting,
    tags_of,
)
from upkin.hosts.gallery import Delivery, Gallery, HostRecord
from upkin.hosts.installation import Installation, is_under
from upkin.hosts.places import flatpak_config, windows_local, xdg_config
from upkin.photos.names import suffix

_CONTAINER_TURNS = ("heic", "heif", "hif", "avif")
_RECORD = f"""Images.id, name, orientation, Images.modificationDate,
(SELECT value FROM ImageProperties WHERE imageid = Images.id AND property = '{GIVEN}'),
rating > 0
    OR EXISTS (SELECT 1 FROM ImageComments WHERE imageid = Images.id AND trim(comment) != ''),
EXISTS (SELECT 1 FROM ImageRelations WHERE subject = Images.id AND type = 1)"""


def _places() -> list[Path]:
    if sys.platform == "darwin":
        return [Path.home() / "Library" / "Preferences"]
    if sys.platform == "win32":
        return [windows_local()]
    return [xdg_config(), flatpak_config("org.kde.digikam")]


class Digikam(Gallery):
    application = Application("digikam", "digiKam", _places, "digikamrc", "--config")
    to_see_new_files = "Press F5 in digiKam to see them."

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

    def files(self) -> list[Path]:
        return [self.database.path, Path(f"{self.database.path}-wal")] if self.database else []

    def records(self, folder: str, name: str | None = None) -> dict[str, HostRecord]:
        if not self.database or not (address := self.address(folder, name)):
            return {}
        return self.database.read(lambda db: self._records(db, address)) or {}

    def follows(self, folder: str) -> bool:
        # Set to reread, it would have shown the sidecar's tags, had we not hidden the change.
        return self.settings.rereads or self.covers(folder)

    def rereads_sidecars(self, folder: str) -> bool:
        return self.settings.rereads and self.address(folder) is not None

    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        changes = digikam.changes
        addresses = [self.address(str(each.path.parent), each.path.name) for each in deliveries]
        with self.writing() as peer:
            root = load_manifest().tags.root
            peer.run("INSERT OR IGNORE INTO Settings VALUES (?, ?)", (ROOTS + root, root))
            for address, (_, change, embedded) in zip(addresses, deliveries, strict=True):
                if address and (row := select(peer.connection, "Images.id", address).fetchone()):
                    for tag in change.add:
                        changes.attach(peer, row[0], tag)
                    for tag in change.remove:
                        changes.detach(peer, row[0], tag)
                    if change.turns:
                        changes.turn(peer, row[0], change.orientation, embedded)
            if any(each.change.remove for each in deliveries):
                for root in our_roots(peer.connection):
                    changes.delete_unused_tags(peer, root)

    def writing(self) -> "AbstractContextManager[digikam.peer.Peer]":
        """Work out addresses first: reading the database meanwhile would drop our locks."""
        assert self.database
        return digikam.peer.writing(self.database.path, self.application.running(self.config))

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
        return Address(key, album, name)

    def _records(self, connection: sqlite3.Connection, address: Address) -> dict[str, HostRecord]:
        rows = select(connection, _RECORD, address).fetchall()
        tags = tags_of(connection, [row[0] for row in rows])
        roots = tuple(f"{root}|" for root in our_roots(connection))
        identity = setting(connection, "databaseUUID")
        records: dict[str, HostRecord] = {}
        for image, name, value, modified, given, annotated, derived in rows:
            names = tags.get(image, ())
            # A tag is missing by no user's doing in a new database, or after a rescan that clears.
            epoch = crc32(f"{identity}{self.settings.clears and modified}".encode()) << 32
            record = HostRecord(
                epoch + image,
                _orientation(name, value, given),
                frozenset(tag for tag in names if tag.startswith(roots)),
                Orientation.from_exif(given) if given else None,
                bool(annotated) or any(_is_the_users(tag, roots) for tag in names),
                bool(derived),
            )
            records.setdefault(address.name or name, record)
        return {normalize("NFD", name): record for name, record in records.items()} | records


def _is_the_users(tag: str, roots: tuple[str, ...]) -> bool:
    if tag.startswith(INTERNAL):
        return " Label " in tag and not tag.endswith("None")
    return not tag.startswith(roots)


def _orientation(name: str, value: int | None, given: str | None) -> Orientation | None:
    if value == Orientation.NORMAL and suffix(name) in _CONTAINER_TURNS and not given:
        return None  # digiKam does not record a turn that the container holds
    return Orientation(value) if value and value in range(1, 9) else None

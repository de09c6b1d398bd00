"""Which photos darktable has, how it shows them, and which of our tags they carry."""

import os
import sqlite3
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.hosts.darktable import mailbox, privacy
from upkin.hosts.darktable.databases import CALM, PAUSE, Databases
from upkin.hosts.installation import Installation
from upkin.hosts.records import HostRecord
from upkin.metadata.flip import orientation_of_flip
from upkin.photos.paths import all_canonical

NAME = "darktable"

_LINKS_LAST = 60.0
"""Seconds for which a film roll's folder is trusted to lead where it did."""
_IMAGES = """
SELECT id, film_id, filename, ifnull(version, 0),
    (SELECT iif(enabled, hex(op_params), 'off') FROM history
     WHERE imgid = images.id AND operation = 'flip' AND module IS NOT 1
         AND num < ifnull(history_end, num + 1) ORDER BY num DESC LIMIT 1),
    (SELECT group_concat(tags.name, char(10)) FROM tagged_images JOIN data.tags AS tags
     ON tags.id = tagid WHERE imgid = images.id AND {ours}),
    (SELECT iif(count(operation) < max(ifnull(max(num) + 1, 0), ifnull(history_end, 0)),
                printf('%d: %d of %d', images.id, count(operation), history_end), NULL)
     FROM history WHERE imgid = images.id)
FROM images WHERE film_id IN ({films}) {named}
"""
"""A flip of version 1 predates darktable 1.6 and is not absolute. The last column describes a
history with steps missing."""


class Image(NamedTuple):
    """A row of darktable's. A photo has one for each of its duplicates."""

    id: int
    folder: str
    """As darktable spells it."""
    name: str
    orientation: Orientation | None
    tags: frozenset[str]


class _Rolls(NamedTuple):
    """What the queries about single folders need from the library as a whole."""

    connection: sqlite3.Connection
    by_folder: dict[str, dict[int, str]]
    """Film rolls, as id and spelling, by canonical folder."""
    roots: list[str]


class DarktableCatalogue:
    name = NAME
    owns_photos = True

    def __init__(self, databases: Databases, installation: Installation | None) -> None:
        self.databases = databases
        self.installed = installation is not None
        self._installation = installation
        self._rolls: _Rolls | None = None
        self._resolved: dict[str, str] = {}
        self._resolved_at = time.monotonic()
        self._lasting_gaps: set[bytes] = set()

    def covers(self, folder: str) -> bool:
        return bool(self._installation and self._installation.covers(folder))

    def records(self, folder: str, name: str | None = None) -> dict[str, HostRecord]:
        return {
            name: HostRecord(first.id, first.orientation, first.tags)
            for name, (first, *_) in self.images(folder, name).items()
        }

    def files(self) -> list[str]:
        return [str(self.databases.library), str(self.databases.data)]

    def notify_pending(self) -> None:
        mailbox.raise_flag()

    def folders(self) -> list[str]:
        """The canonical folders of all film rolls, the latest import first."""
        rolls = self.databases.read(lambda connection: self._read_rolls(connection).by_folder) or {}
        return sorted(rolls, key=lambda folder: -max(rolls[folder]))

    def versions(self, photo: Path) -> list[Image]:
        return self.images(str(photo.parent), photo.name).get(photo.name, [])

    def images(self, folder: str, name: str | None = None) -> dict[str, list[Image]]:
        """By file name: the version that stands for the photo, then its duplicates."""
        # Even to draw a thumbnail, darktable deletes a history and writes it back step by step.
        # Some histories have had gaps for years, though, so a gap that lasts is accepted.
        first_seen: dict[bytes, float] = {}
        while True:
            found, gaps = self.databases.read(
                lambda connection: self._read_images(connection, folder, name)
            ) or ({}, set())
            now = time.monotonic()
            first_seen = {gap: first_seen.get(gap, now) for gap in gaps - self._lasting_gaps}
            if all(now - since > CALM for since in first_seen.values()) or self.databases.is_calm():
                self._lasting_gaps |= gaps
                return found
            time.sleep(PAUSE)

    def tags(self) -> dict[str, bool]:
        """Our tags in darktable's dictionary, and whether each is on a photo."""

        def query(connection: sqlite3.Connection) -> dict[str, bool]:
            ours = _under([*self._read_rolls(connection).roots, hidden_root()])
            rows = connection.execute(
                "SELECT name, EXISTS (SELECT 1 FROM tagged_images WHERE tagid = tags.id)"
                f" FROM data.tags AS tags WHERE {ours}"
            )
            return {name.decode(errors="replace"): bool(used) for name, used in rows}

        return self.databases.read(query) or {}

    def _read_rolls(self, connection: sqlite3.Connection) -> _Rolls:
        if time.monotonic() - self._resolved_at > _LINKS_LAST:
            self._rolls, self._resolved, self._resolved_at = None, {}, time.monotonic()
        if self._rolls is None or self._rolls.connection is not connection:
            by_folder: dict[str, dict[int, str]] = defaultdict(dict)
            rows = connection.execute("SELECT id, folder FROM film_rolls")
            spellings = {film: os.fsdecode(stored or b"") for film, stored in rows}
            new = [spelling for spelling in spellings.values() if spelling not in self._resolved]
            self._resolved.update(zip(new, map(str, all_canonical(map(Path, new))), strict=True))
            for film, spelling in spellings.items():
                by_folder[self._resolved[spelling]][film] = spelling
            roots = {load_manifest().tags.root, *privacy.private_roots(connection)}
            self._rolls = _Rolls(connection, dict(by_folder), sorted(roots))
        return self._rolls

    def _read_images(
        self, connection: sqlite3.Connection, folder: str, name: str | None
    ) -> tuple[dict[str, list[Image]], set[bytes]]:
        rolls = self._read_rolls(connection)
        if not (films := rolls.by_folder.get(folder)):
            return {}, set()
        sql = _IMAGES.format(
            ours=_under(rolls.roots),
            films=", ".join(map(str, films)),
            named="AND filename = CAST(? AS TEXT)" if name else "",
        )
        rows = connection.execute(sql, [os.fsencode(name)] if name else []).fetchall()
        found: dict[str, list[Image]] = {}
        for image, film, stored, _, flip, tags, _ in sorted(rows, key=lambda row: (row[3], row[0])):
            filename = os.fsdecode(stored)
            names = frozenset(tags.decode(errors="replace").split("\n") if tags else ())
            found.setdefault(filename, []).append(
                Image(image, films[film], filename, _orientation(flip), names)
            )
        return found, {row[-1] for row in rows if row[-1]}


def hidden_root() -> str:
    """For the script's own use: tags under `darktable` reach neither sidecars nor exports."""
    return f"darktable|{load_manifest().id}"


def _under(roots: list[str]) -> str:
    return "({})".format(" OR ".join(privacy.is_under("tags.name", root) for root in roots))


def _orientation(flip: bytes | None) -> Orientation | None:
    if flip == b"off":  # with the module switched off, not even EXIF turns the photo
        return Orientation.NORMAL
    return orientation_of_flip(bytes.fromhex(flip.decode())) if flip else None

"""Which photos darktable has, how it shows them, and which of our tags they carry."""

import os
import re
import sqlite3
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.hosts import places
from upkin.hosts.application import Application
from upkin.hosts.darktable import additions, mailbox
from upkin.hosts.darktable.mailbox import join_line
from upkin.hosts.database import CALM, PAUSE, Database
from upkin.hosts.gallery import Gallery, HostRecord
from upkin.hosts.installation import Installation
from upkin.library.photo import Change
from upkin.metadata.flip import flip_of_orientation, orientation_of_flip
from upkin.photos.paths import all_canonical

NAME = "darktable"

_LINKS_LAST = 60.0
"""Seconds for which a film roll's folder is trusted to lead where it did."""
_SETTINGS = re.compile(r"(?m)^(database|ui_last/import_initial_rating(?==-?\d\s))=([^\r\n]+)")
_WORKSPACE = re.compile(r"library(-.+)?\.db")
_IMAGES = """
SELECT id, film_id, filename, ifnull(version, 0),
    (SELECT iif(enabled, hex(op_params), 'off') FROM history
     WHERE imgid = images.id AND operation = 'flip' AND module IS NOT 1
         AND num < ifnull(history_end, num + 1) ORDER BY num DESC LIMIT 1),
    (SELECT group_concat(tags.name, char(10)) FROM tagged_images JOIN data.tags AS tags
     ON tags.id = tagid WHERE imgid = images.id AND {ours}),
    ifnull(flags, 0) & 15 NOT IN (0, {first_rating})
        OR EXISTS (SELECT 1 FROM color_labels WHERE imgid = images.id)
        OR EXISTS (SELECT 1 FROM meta_data WHERE meta_data.id = images.id AND key IN (2, 3))
        OR EXISTS (SELECT 1 FROM tagged_images JOIN data.tags AS tags ON tags.id = tagid
                   WHERE imgid = images.id AND NOT {ours} AND instr(name, 'darktable|') != 1),
    EXISTS (SELECT 1 FROM history WHERE imgid = images.id AND enabled
            AND operation NOT IN ('flip', 'colorin', 'colorout', 'gamma'))
        AND NOT EXISTS (SELECT 1 FROM history_hash
                        WHERE imgid = images.id AND current_hash IN (basic_hash, auto_hash)),
    EXISTS (SELECT 1 FROM history WHERE imgid = images.id AND enabled
            AND operation IN ('crop', 'clipping') AND num < ifnull(history_end, num + 1)),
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
    annotated: bool
    edited: bool
    cropped: bool


class _Rolls(NamedTuple):
    """What the queries about single folders need from the library as a whole."""

    connection: sqlite3.Connection
    by_folder: dict[str, dict[int, str]]
    """Film rolls, as id and spelling, by canonical folder."""
    roots: list[str]


def _places() -> list[Path]:
    if sys.platform == "win32":
        return [places.windows_local() / NAME]
    return [places.xdg_config() / NAME, places.flatpak_config("org.darktable.Darktable") / NAME]


class Darktable(Gallery):
    application = Application(NAME, "darktable", _places, "darktablerc", "--configdir")
    owns_photos = True

    def __init__(self, installation: Installation | None, library: Path | None = None) -> None:
        """It talks to the library that is open or was last, and reads other workspaces' too."""
        super().__init__(installation)
        files = (self.settings_file, self.config / "darktablerc-common")
        settings = dict(_SETTINGS.findall("\n".join(map(places.read_settings, files))))
        self.first_rating = int(settings.get("ui_last/import_initial_rating", 1))
        library = library or (installation.library if installation else None)
        libraries = [] if library else sorted(self.config.glob("library*.db"))
        if not library:
            locked = [each for each in libraries if os.path.exists(f"{each}.lock")]
            last = self.config / settings.get("database", "library.db")
            library = locked[0] if locked and not os.path.exists(f"{last}.lock") else last
        self.database = Database(self.title, library, data=self.config / "data.db")
        self.workspaces = [
            Darktable(installation, each)
            for each in libraries
            if each != library and _WORKSPACE.fullmatch(each.name)
        ]
        # Each workspace has its own ids, and a tag that one never had was not removed from it.
        self._epoch = (
            crc32(os.fsencode(library.name)) << 32 if library.name.startswith("library-") else 0
        )
        self._rolls: _Rolls | None = None
        self._resolved: dict[str, str] = {}
        self._resolved_at = time.monotonic()
        self._lasting_gaps: set[str] = set()

    def records(self, folder: str, name: str | None = None) -> dict[str, HostRecord]:
        elsewhere = (each.records(folder, name) for each in reversed(self.workspaces))
        return {name: record for records in elsewhere for name, record in records.items()} | {
            name: HostRecord(
                self._epoch + first.id,
                first.orientation,
                first.tags,
                annotated=first.annotated,
                edited=first.edited or bool(duplicates),
                cropped=first.cropped,
            )
            for name, (first, *duplicates) in self.images(folder, name).items()
        }

    def files(self) -> list[Path]:
        return [*self.database.files, *(each.database.path for each in self.workspaces)]

    def notify_pending(self) -> None:
        mailbox.raise_flag()

    def rolls(self) -> list[str]:
        """The canonical folders of all film rolls, the latest import first."""
        rolls = self.database.read(lambda connection: self._read_rolls(connection).by_folder) or {}
        return sorted(rolls, key=lambda folder: -max(rolls[folder]))

    def versions(self, photo: Path) -> list[Image]:
        return self.images(str(photo.parent), photo.name).get(photo.name, [])

    def images(self, folder: str, name: str | None = None) -> dict[str, list[Image]]:
        """By file name: the version that stands for the photo, then its duplicates."""
        # Even to draw a thumbnail, darktable deletes a history and writes it back step by step.
        # Some histories have had gaps for years, though, so a gap that lasts is accepted.
        first_seen: dict[str, float] = {}
        while True:
            found, gaps = self.database.read(
                lambda connection: self._read_images(connection, folder, name)
            ) or ({}, set())
            now = time.monotonic()
            first_seen = {gap: first_seen.get(gap, now) for gap in gaps - self._lasting_gaps}
            if all(now - since > CALM for since in first_seen.values()) or self.database.is_calm():
                self._lasting_gaps |= gaps
                return found
            time.sleep(PAUSE)

    def grouped_with(self, image: Image) -> list[tuple[int, str, str]]:
        """The id, folder and name of each member of its group."""
        sql = """SELECT images.id, folder, filename FROM images
            JOIN film_rolls ON film_rolls.id = film_id
            WHERE group_id = (SELECT group_id FROM images WHERE id = ?)"""
        return self.database.read(lambda db: db.execute(sql, (image.id,)).fetchall()) or []

    def tags(self) -> dict[str, bool]:
        """Our tags in darktable's dictionary, and whether each is on a photo."""

        def query(connection: sqlite3.Connection) -> dict[str, bool]:
            ours = _under([*self._read_rolls(connection).roots, hidden_root()])
            rows = connection.execute(
                "SELECT name, EXISTS (SELECT 1 FROM tagged_images WHERE tagid = tags.id)"
                f" FROM data.tags AS tags WHERE {ours}"
            )
            return {name: bool(used) for name, used in rows}

        return self.database.read(query) or {}

    def _read_rolls(self, connection: sqlite3.Connection) -> _Rolls:
        if time.monotonic() - self._resolved_at > _LINKS_LAST:
            self._rolls, self._resolved, self._resolved_at = None, {}, time.monotonic()
        if self._rolls is None or self._rolls.connection is not connection:
            by_folder: dict[str, dict[int, str]] = defaultdict(dict)
            rows = connection.execute("SELECT id, folder FROM film_rolls")
            spellings = {film: stored or "" for film, stored in rows}
            new = [spelling for spelling in spellings.values() if spelling not in self._resolved]
            self._resolved.update(zip(new, map(str, all_canonical(map(Path, new))), strict=True))
            for film, spelling in spellings.items():
                by_folder[self._resolved[spelling]][film] = spelling
            roots = {load_manifest().tags.root, *additions.private_roots(connection)}
            self._rolls = _Rolls(connection, dict(by_folder), sorted(roots))
        return self._rolls

    def _read_images(
        self, connection: sqlite3.Connection, folder: str, name: str | None
    ) -> tuple[dict[str, list[Image]], set[str]]:
        rolls = self._read_rolls(connection)
        if not (films := rolls.by_folder.get(folder)):
            return {}, set()
        sql = _IMAGES.format(
            ours=_under(rolls.roots),
            first_rating=self.first_rating,
            films=", ".join(map(str, films)),
            named="AND filename = CAST(? AS TEXT)" if name else "",
        )
        rows = connection.execute(sql, [os.fsencode(name)] if name else []).fetchall()
        found: dict[str, list[Image]] = {}
        for image, film, filename, _, flip, tags, *flags, _ in sorted(
            rows, key=lambda row: (row[3], row[0])
        ):
            names = frozenset(tags.split("\n") if tags else ())
            found.setdefault(filename, []).append(
                Image(
                    image,
                    films[film],
                    filename,
                    _orientation(flip),
                    names,
                    *map(bool, flags),
                )
            )
        return found, {row[-1] for row in rows if row[-1]}


def orders_for(versions: Sequence[Image], change: Change) -> bytes:
    """The lines for one photo. Its duplicates only lose the tags that they inherited."""
    first, *duplicates = versions
    flip = flip_of_orientation(change.orientation).hex() if change.turns else ""
    lines = _order(first, flip, change.add, change.remove)
    for duplicate in duplicates:
        if inherited := sorted(duplicate.tags.intersection(change.remove)):
            lines += _order(duplicate, "", (), inherited)
    return lines


def _order(image: Image, flip: str, add: Sequence[str], remove: Sequence[str]) -> bytes:
    # The path lets the script check the id: darktable may be running on another library.
    tags = [f"+{tag}" for tag in add] + [f"-{tag}" for tag in remove]
    return join_line("change", image.id, image.folder, image.name, flip, *tags)


def hidden_root() -> str:
    """For the script's own use: tags under `darktable` reach neither sidecars nor exports."""
    return f"darktable|{load_manifest().id}"


def _under(roots: list[str]) -> str:
    return "({})".format(" OR ".join(additions.is_under("tags.name", root) for root in roots))


def _orientation(flip: str | None) -> Orientation | None:
    if flip == "off":  # with the module switched off, not even EXIF turns the photo
        return Orientation.NORMAL
    return orientation_of_flip(bytes.fromhex(flip)) if flip else None

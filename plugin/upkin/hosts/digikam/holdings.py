"""The user's own values in digiKam's database, and the rows of photos that are set aside."""

import contextlib
import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import starmap
from pathlib import Path
from unicodedata import normalize

from upkin.core.errors import GalleryBusyError
from upkin.core.orientation import Orientation
from upkin.hosts.digikam import changes, peer
from upkin.hosts.digikam.changes import RECTANGLE, rectangle_text
from upkin.hosts.digikam.gallery import Digikam
from upkin.hosts.digikam.peer import Peer
from upkin.hosts.digikam.tables import GIVEN, INTERNAL, Address, our_roots, select, setting, tags_of
from upkin.hosts.holdings import Held, Holdings, as_stored, by_folder, place_text
from upkin.metadata.annotations import Annotations

SET_ASIDE, _OWN_DATE, _EMBEDDED = "upkinSetAside", "upkinDate", "upkinEmbedded"
"""Properties of a photo: where it was, the date that we replaced, and how to undo an embedding."""
_Box = tuple[float, ...]
_VISIBLE, _HIDDEN = 1, 2
_ADDED, _REMOVED = 1, 2
_ALL_FIELDS = (0xFF, 0x7FF, 0, 0x1F, 0x3FF, 0, 0)
_COMMENTS = {"caption": 1, "title": 3}
_COPYRIGHT = {"creator": "creator", "rights": "copyrightNotice"}
_LABELS = {"label": f"{INTERNAL}|Color Label ", "pick": f"{INTERNAL}|Pick Label "}
_COLOURS = {"red", "orange", "yellow", "green", "blue", "magenta", "gray", "black", "white"}
_TAKEN = {"rating", "date", "place", *_COMMENTS, *_COPYRIGHT, *_LABELS}
_SLOWEST_COPY = 3600
_TEXTS = """
SELECT 'comment', type, language, comment FROM ImageComments WHERE imageid = ?1
UNION SELECT 'copyright', property, extraValue, value FROM ImageCopyright WHERE imageid = ?1
UNION SELECT 'property', property, NULL, value FROM ImageProperties
WHERE imageid = ?1 AND property NOT LIKE 'upkin%'
"""
_FACES = """
SELECT name, value, tagid FROM ImageTagProperties JOIN Tags ON Tags.id = tagid
WHERE imageid = ? AND property = 'tagRegion'
"""
_PLACE = "SELECT latitudeNumber, longitudeNumber FROM ImagePositions WHERE imageid = ?"
_SIZE = "SELECT orientation, width, height FROM ImageInformation WHERE imageid = ?"
_VERSIONS = "SELECT 1 FROM ImageRelations WHERE (subject = ?1 OR object = ?1) AND type = 1"
_MARKED = f"""
SELECT Images.id FROM Images JOIN ImageProperties ON imageid = Images.id
WHERE name IN (?, ?) AND property = '{SET_ASIDE}' AND value = Images.id || ?
ORDER BY fileSize = ? DESC, ImageProperties.rowid DESC
"""


class DigikamHoldings(Holdings):
    def __init__(self, digikam: Digikam) -> None:
        self._digikam = digikam

    def held(self, paths: Sequence[Path]) -> dict[Path, Held]:
        database, found = self._digikam.database, dict[Path, Held]()
        for folder, photos in by_folder(paths).items():
            if database and self._digikam.address(folder):
                addresses = dict(self._addresses(photos))
                found |= database.read(partial(_all_held, addresses=addresses)) or {}
        return {path: held._replace(obstacle=self._obstacle) for path, held in found.items()}

    def refusal(self, keeper: Path, annotations: Annotations, spare: Path) -> str | None:
        marked = annotations.faces & self._faces_on(spare).keys() if annotations.faces else set()
        if not annotations or not self._has(keeper):
            return "digiKam has its faces, and not the keeper" if marked else None
        if (label := annotations.values.get("label", "red")) not in _COLOURS:
            return f"digiKam has no colour label {label}"
        others = sorted(annotations.values.keys() - _TAKEN) + ["faces"] * (
            marked != annotations.faces
        )
        if others and self._digikam.rereads_sidecars(str(keeper.parent)):
            return f"writing its {others[0]} would make digiKam reread the keeper"
        return self._obstacle

    def give(self, keeper: Path, annotations: Annotations, spare: Path) -> bool:
        faces = self._faces_on(spare) if annotations.faces else {}
        with self._row(keeper) as row:
            if row:
                writer, image = row
                own = _held(writer.connection, image, keeper).annotations
                for key, value in starmap(_in_its_terms, annotations.values.items()):
                    if key not in own.values:
                        _set(writer, image, key, value)
                for keyword in annotations.keywords:
                    changes.attach(writer, image, keyword)
                for name in (annotations.faces & faces.keys()) - own.faces:
                    _mark_face(writer, image, *faces[name])
        return bool(row) and self._digikam.rereads_sidecars(str(keeper.parent))

    def take_back(self, keeper: Path, annotations: Annotations) -> bool:
        with self._row(keeper) as row:
            if row:
                writer, image = row
                own = _held(writer.connection, image, keeper).annotations
                for key, value in annotations.values.items():
                    key, value = _in_its_terms(key, value)
                    if own.values.get(key) == value:
                        _clear(writer, image, key, value)
                for keyword in annotations.keywords:
                    changes.detach(writer, image, keyword)
                for name, _, tag in writer.run(_FACES, (image,)).fetchall():
                    if name in annotations.faces:
                        sql = "DELETE FROM ImageTagProperties WHERE imageid = ? AND tagid = ?"
                        writer.run(sql, (image, tag))
                        writer.announce("ImageTag", [image], [tag], changes.REGIONS_CHANGED)
        return bool(row) and self._digikam.rereads_sidecars(str(keeper.parent))

    def leaving(self, paths: Sequence[Path]) -> None:
        """A digiKam that sees the file go first forgets where it was, so that is noted now."""
        if addresses := [address for path, address in self._addresses(paths) if self._has(path)]:
            with self._digikam.writing() as writer:
                for address in addresses:
                    for (image,) in select(writer.connection, "Images.id", address).fetchall()[:1]:
                        changes.note(writer, image, SET_ASIDE, f"{image}{_place(address)}")

    def left(self, paths: Sequence[Path]) -> None:
        """Hidden and in no album, a row is never cleared away as one in the trash would be."""
        with self._marked([path for path in paths if not os.path.lexists(path)]) as rows:
            for writer, image, _ in rows:
                album = writer.value("SELECT album FROM Images WHERE id = ?", image)
                sql = "UPDATE Images SET album = NULL, status = ? WHERE id = ?"
                writer.run(sql, (_HIDDEN, image))
                writer.announce("CollectionImage", [image], [album or 0], _REMOVED)

    def returned(self, paths: Sequence[Path]) -> None:
        with self._marked([path for path in paths if os.path.lexists(path)]) as rows:
            for writer, image, address in rows:
                changes.note(writer, image, SET_ASIDE, None)
                album = _album(writer, address)
                # digiKam may have been quicker, and have taken the file for a new one.
                for (new,) in select(writer.connection, "Images.id", address).fetchall()[:1]:
                    if new != image:
                        writer.run("DELETE FROM Images WHERE id = ?", (new,))
                        writer.announce("CollectionImage", [new], [album], _REMOVED)
                sql = "UPDATE Images SET album = ?, status = ? WHERE id = ?"
                writer.run(sql, (album, _VISIBLE, image))
                writer.announce("Image", [image], _ALL_FIELDS)
                writer.announce("CollectionImage", [image], [album], _ADDED)

    def rewritten(self, path: Path, before: Orientation, after: Orientation) -> None:
        with self._row(path) as row:
            if not row:
                return
            writer, image = row
            shown = Orientation.from_exif(writer.value(_SIZE, image) or before.value)
            undoes, _, earlier = changes.noted(writer, image, _EMBEDDED).partition(" ")
            if undoes == str(after.value):
                changes.note(writer, image, _EMBEDDED, None)
                new = Orientation.from_exif(earlier) if shown == before else shown
            else:
                ours = shown == before or changes.noted(writer, image, GIVEN) == str(shown.value)
                changes.note(writer, image, _EMBEDDED, f"{before:d} {before if ours else shown:d}")
                new = after if ours else shown
            changes.note(writer, image, GIVEN, None)
            changes.set_orientation(writer, image, new, before)
            # With another size digiKam may reread the photo, and it follows a move by hash.
            digest = _hash(path, setting(writer.connection, "uniqueHashVersion"))
            sql = "UPDATE Images SET fileSize = ?, uniqueHash = ifnull(?, uniqueHash) WHERE id = ?"
            writer.run(sql, (path.stat().st_size, digest, image))

    @cached_property
    def _obstacle(self) -> str | None:
        try:
            if process := self._digikam.application.running(self._digikam.config):
                peer.bus_of(process).close()
        except GalleryBusyError:
            return "digiKam has to be closed first"
        return None

    def _faces_on(self, path: Path) -> dict[str, tuple[int, _Box]]:
        def query(connection: sqlite3.Connection) -> dict[str, tuple[int, _Box]]:
            row = address and select(connection, "Images.id", address).fetchone()
            return _faces(connection, row[0]) if row else {}

        address = self._digikam.address(str(path.parent), path.name)
        return (self._digikam.database and self._digikam.database.read(query)) or {}

    def _has(self, path: Path) -> bool:
        return bool(self._digikam.records(str(path.parent), path.name))

    def _addresses(self, paths: Sequence[Path]) -> list[tuple[Path, Address]]:
        found = ((path, self._digikam.address(str(path.parent), path.name)) for path in paths)
        return [(path, address) for path, address in found if address]

    @contextlib.contextmanager
    def _row(self, path: Path) -> Iterator[tuple[Peer, int] | None]:
        if not self._has(path):
            yield None
            return
        ((_, address),) = self._addresses([path])
        with self._digikam.writing() as writer:
            row = select(writer.connection, "Images.id", address).fetchone()
            yield row and (writer, row[0])
            if row:
                writer.announce("Image", [row[0]], _ALL_FIELDS)

    @contextlib.contextmanager
    def _marked(self, paths: Sequence[Path]) -> Iterator[list[tuple[Peer, int, Address]]]:
        """The rows that `leaving` has marked for these paths, if any, in a transaction."""

        def query(connection: sqlite3.Connection) -> list[tuple[int, Address]]:
            return [
                (row[0], address)
                for address, parameters in asked
                if (row := connection.execute(_MARKED, parameters).fetchone())
            ]

        asked = [
            (address, (path.name, normalize("NFC", path.name), _place(address), _size(path)))
            for path, address in self._addresses(paths)
        ]
        if not (asked and self._digikam.database and (rows := self._digikam.database.read(query))):
            yield []
            return
        with self._digikam.writing() as writer:
            yield [(writer, image, address) for image, address in rows]


def _all_held(connection: sqlite3.Connection, addresses: dict[Path, Address]) -> dict[Path, Held]:
    return {
        path: _held(connection, row[0], path)
        for path, address in addresses.items()
        if (row := select(connection, "Images.id", address).fetchone())
    }


def _held(connection: sqlite3.Connection, image: int, path: Path) -> Held:
    values, extras = {}, set()
    sql = "SELECT rating, creationDate, digitizationDate FROM ImageInformation WHERE imageid = ?"
    rating, date, digitised = connection.execute(sql, (image,)).fetchone() or (0, None, None)
    if rating in range(1, 6):
        values["rating"] = str(rating)
    if date and date != digitised and not _is_file_time(date, path):
        values["date"] = date[:19]
    if (place := connection.execute(_PLACE, (image,)).fetchone()) and None not in place:
        values["place"] = place_text(*place)
    keys: dict[object, str] = {column: key for key, column in (_COMMENTS | _COPYRIGHT).items()}
    for table, kind, language, text in connection.execute(_TEXTS, (image,)):
        if not (text := (text or "").strip()):
            continue
        key = (
            keys.get(kind) if table != "property" and language in (None, "", "x-default") else None
        )
        if not key or values.setdefault(key, text) != text:
            extras.add(
                f"the {keys.get(kind, kind if table != 'comment' else table)} {text!r} in digiKam"
            )
    tags = tags_of(connection, [image])[image]
    for key, prefix in _LABELS.items():
        names = [tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix)]
        if names and names[0] != "None":
            values[key] = names[0].lower()
    ours = (INTERNAL, *our_roots(connection))
    keywords = frozenset(tag for tag in tags if tag.partition("|")[0] not in ours)
    edits = (
        ("has versions in digiKam",) if connection.execute(_VERSIONS, (image,)).fetchone() else ()
    )
    return Held(
        Annotations(values, keywords, frozenset(_faces(connection, image))),
        frozenset(extras),
        edits,
    )


def _faces(connection: sqlite3.Connection, image: int) -> dict[str, tuple[int, _Box]]:
    """By name, each confirmed face's tag, and its place in fractions of the photo as shown."""
    return {
        name: (
            tag,
            tuple(
                int(n) / (side or 1)
                for n, side in zip(found.groups(), _sides(connection, image), strict=True)
            ),
        )
        for name, region, tag in connection.execute(_FACES, (image,)).fetchall()
        if (found := RECTANGLE.search(region or ""))
    }


def _mark_face(writer: Peer, image: int, tag: int, box: _Box) -> None:
    sides = _sides(writer.connection, image)
    region = rectangle_text(*(part * side for part, side in zip(box, sides, strict=True)))
    writer.run("INSERT INTO ImageTagProperties VALUES (?, ?, 'tagRegion', ?)", (image, tag, region))
    writer.announce("ImageTag", [image], [tag], changes.REGIONS_CHANGED)


def _sides(connection: sqlite3.Connection, image: int) -> tuple[int, ...]:
    """The photo's width and height as shown, twice, as a rectangle's four numbers need them."""
    value, width, height = connection.execute(_SIZE, (image,)).fetchone() or (1, 0, 0)
    return ((height, width) if Orientation.from_exif(value).swaps_sides else (width, height)) * 2


def _in_its_terms(key: str, value: str) -> tuple[str, str]:
    return (
        ("pick", "rejected") if (key, value) == ("rating", "-1") else (key, as_stored(key, value))
    )


def _set(writer: Peer, image: int, key: str, value: str) -> None:
    if key == "rating":
        writer.run("UPDATE ImageInformation SET rating = ? WHERE imageid = ?", (int(value), image))
    elif key == "date":
        own = writer.value("SELECT creationDate FROM ImageInformation WHERE imageid = ?", image)
        changes.note(writer, image, _OWN_DATE, own)
        sql = "UPDATE ImageInformation SET creationDate = ? WHERE imageid = ?"
        writer.run(sql, (f"{value}.000", image))
    elif key == "place":
        latitude, longitude = map(float, value.split(","))
        columns = "imageid, latitude, latitudeNumber, longitude, longitudeNumber"
        row = (image, _angle(latitude, "NS"), latitude, _angle(longitude, "EW"), longitude)
        writer.run(f"REPLACE INTO ImagePositions ({columns}) VALUES (?, ?, ?, ?, ?)", row)
    elif key in _COMMENTS:
        columns = "imageid, type, language, comment"
        sql = f"REPLACE INTO ImageComments ({columns}) VALUES (?, ?, 'x-default', ?)"
        _clear(writer, image, key, "")
        writer.run(sql, (image, _COMMENTS[key], value))
    elif key in _COPYRIGHT:
        sql = (
            "INSERT INTO ImageCopyright (imageid, property, value, extraValue) VALUES (?, ?, ?, ?)"
        )
        writer.run(sql, (image, _COPYRIGHT[key], value, "x-default" if key == "rights" else None))
    elif key in _LABELS:
        changes.detach(writer, image, f"{_LABELS[key]}None")
        changes.attach(writer, image, _LABELS[key] + value.title())


def _clear(writer: Peer, image: int, key: str, value: str) -> None:
    if key == "rating":
        writer.run("UPDATE ImageInformation SET rating = -1 WHERE imageid = ?", (image,))
    elif key == "date" and (own := changes.noted(writer, image, _OWN_DATE)):
        changes.note(writer, image, _OWN_DATE, None)
        writer.run("UPDATE ImageInformation SET creationDate = ? WHERE imageid = ?", (own, image))
    elif key == "place":
        writer.run("DELETE FROM ImagePositions WHERE imageid = ?", (image,))
    elif key in _COMMENTS:
        sql = "DELETE FROM ImageComments WHERE imageid = ? AND type = ? AND trim(comment) = ?"
        writer.run(sql, (image, _COMMENTS[key], value))
    elif key in _COPYRIGHT:
        sql = "DELETE FROM ImageCopyright WHERE imageid = ? AND property = ? AND value = ?"
        writer.run(sql, (image, _COPYRIGHT[key], value))
    elif key in _LABELS:
        changes.detach(writer, image, _LABELS[key] + value.title())


def _album(writer: Peer, address: Address) -> int:
    """digiKam drops an album whose folder has gone."""
    sql = "SELECT id FROM Albums WHERE albumRoot = ? AND relativePath IN (?, ?)"
    if found := writer.value(
        sql, address.collection, address.album, normalize("NFC", address.album)
    ):
        return int(found)
    sql = "INSERT INTO Albums (albumRoot, relativePath) VALUES (?, ?)"
    album = writer.run(sql, (address.collection, address.album)).lastrowid or 0
    writer.announce("Album", album, _ADDED)
    return album


def _place(address: Address) -> str:
    return f" {address.collection} {address.album}"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _angle(degrees: float, sides: str) -> str:
    return f"{int(abs(degrees))},{abs(degrees) % 1 * 60:.8f}{sides[degrees < 0]}"


def _is_file_time(date: str, path: Path) -> bool:
    """Without a date in the photo digiKam uses the file's time, or its birth (unreadable)."""
    try:
        stat, time = path.stat(), datetime.fromisoformat(date[:23].removesuffix("Z")).timestamp()
    except (OSError, ValueError, OverflowError):
        return False
    plausible = stat.st_mtime - _SLOWEST_COPY < time < stat.st_ctime + _SLOWEST_COPY
    return abs(time - stat.st_mtime) < 2 or (plausible and date[19:23] not in ("", ".000"))


def _hash(path: Path, version: str) -> str | None:
    """digiKam's name for a file's content: an MD5 of some stretches of it."""
    size = path.stat().st_size
    head = min(size, 100 * 1024)
    if version == "2":
        stretches = [(0, head), (size - head, head)]
    elif version == "3":
        block = min(size - head, 25 * 1024)
        step = (size - head - block) // 5 + 1
        stretches = [(0, head), *((min(head + n * step, size - block), block) for n in range(1, 6))]
    else:
        return None
    digest = hashlib.md5(usedforsecurity=False)
    with path.open("rb") as file:
        for start, length in stretches:
            file.seek(start)
            digest.update(file.read(length))
            if version == "3" and start + length == size:
                break
    return digest.hexdigest()

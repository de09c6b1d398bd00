"""Finding photos in digiKam's tables."""

import sqlite3
from collections import defaultdict
from datetime import UTC, datetime
from typing import NamedTuple
from unicodedata import normalize

from upkin.core.manifest import load_manifest

GIVEN = "upkinOrientation"
"""A photo's property: the orientation that Upkin set. digiKam copies it with the orientation."""
INTERNAL = "_Digikam_Internal_Tags_"
"""The root of the tags that stand for labels, and for digiKam's own business."""
ROOTS = "upkinRoot "
"""Starts the name of a setting for each root that our tags have had."""
WINDOW = 2
"""digiKam takes two modification times for the same if fewer seconds than this lie between."""


class Address(NamedTuple):
    """A folder, or one photo in it."""

    collection: int
    album: str
    name: str | None = None


def setting(connection: sqlite3.Connection, keyword: str) -> str:
    row = connection.execute("SELECT value FROM Settings WHERE keyword = ?", (keyword,)).fetchone()
    return str(row[0]) if row else ""


def our_roots(connection: sqlite3.Connection) -> set[str]:
    """The first level of our tags, and those that it had under earlier manifests."""
    rows = connection.execute("SELECT value FROM Settings WHERE instr(keyword, ?) = 1", (ROOTS,))
    return {load_manifest().tags.root, *(root for (root,) in rows)}


def select(connection: sqlite3.Connection, columns: str, address: Address) -> sqlite3.Cursor:
    """Columns of Images and ImageInformation. On macOS digiKam has the names composed."""
    sql = f"""
        SELECT {columns} FROM Albums JOIN Images ON Images.album = Albums.id
        LEFT JOIN ImageInformation ON ImageInformation.imageid = Images.id
        WHERE albumRoot = ?1 AND relativePath IN (?2, ?3) AND Images.status IN (1, 2)
        AND {"Images.name IN (?4, ?5)" if address.name else "?4 = ?5"}
        ORDER BY relativePath = ?2 DESC, Images.name = ?4 DESC
    """
    album, name = address.album, address.name or ""
    spellings = (album, normalize("NFC", album), name, normalize("NFC", name))
    return connection.execute(sql, (address.collection, *spellings))


def tags_of(connection: sqlite3.Connection, images: list[int]) -> dict[int, list[str]]:
    """By image id, the whole names of its tags."""
    # Walks up from each assigned tag, so the work does not grow with the number of groups.
    query = """
        WITH RECURSIVE climbing (image, parent, path) AS (
            SELECT imageid, pid, Tags.name FROM ImageTags JOIN Tags ON Tags.id = tagid
            WHERE imageid IN (SELECT value FROM json_each(?))
            UNION ALL
            SELECT image, pid, name || '|' || path FROM climbing JOIN Tags ON Tags.id = parent
        )
        SELECT image, path FROM climbing WHERE parent <= 0
    """
    tags = defaultdict(list)
    for image, path in connection.execute(query, (str(images),)):
        tags[image].append(path)
    return tags


def spellings_of(time: float) -> tuple[datetime, datetime]:
    """How digiKam may have written a file's time: 7 in local time, 8 in UTC."""
    return datetime.fromtimestamp(time), datetime.fromtimestamp(time, UTC).replace(tzinfo=None)


def is_at(text: str | None, moment: datetime) -> bool:
    try:
        written = datetime.fromisoformat(text or "").replace(tzinfo=None)
    except ValueError:
        return False
    return abs((written - moment).total_seconds()) < WINDOW

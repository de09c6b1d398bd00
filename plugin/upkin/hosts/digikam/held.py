"""What digiKam's database holds for one photo."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime

from upkin.core.manifest import load_manifest
from upkin.hosts.digikam.gallery import Address, select, setting, tags_of

COLOURS = ("None", "Red", "Orange", "Yellow", "Green", "Blue", "Magenta", "Gray", "Black", "White")
_PICKS = ("None", "Rejected", "Pending", "Accepted")
_INTERNAL = "_Digikam_Internal_Tags_"
_COMMENT_TYPES = {1: "caption", 3: "title"}
_SCHEMA_OF_DIGIKAM_8 = 16
WINDOW = 2
"""digiKam takes two modification times for the same if fewer seconds than this lie between."""


@dataclass(frozen=True)
class Held:
    modified: str
    """The later of the photo's and the sidecar's mtime when digiKam last looked."""
    values: dict[str, tuple[str, ...]]
    """By aspect, like `rating`: what is set, in XMP's spelling."""
    keywords: list[str]
    """The user's own."""
    version_8: bool


def read_held(connection: sqlite3.Connection, address: Address) -> Held | None:
    columns = "Images.id, Images.modificationDate, orientation, rating, creationDate"
    if not (row := select(connection, columns, address).fetchone()):
        return None
    image, modified, orientation, rating, date = row
    values: dict[str, tuple[str, ...]] = {"date": (date,)} if date else {}
    if orientation in range(1, 9):
        values["orientation"] = (str(orientation),)
    if rating in range(1, 6):
        values["rating"] = (str(rating),)
    comments = (
        "SELECT type, comment FROM ImageComments WHERE imageid = ? AND language = 'x-default'"
    )
    for kind, text in connection.execute(comments, (image,)):
        if kind in _COMMENT_TYPES and (text or "").strip():
            values[_COMMENT_TYPES[kind]] = (text.strip(),)
    places = "SELECT latitude, longitude FROM ImagePositions WHERE imageid = ?"
    if (place := connection.execute(places, (image,)).fetchone()) and all(place):
        values["place"] = place
    tags = tags_of(connection, address).get(image, [])
    for aspect, prefix, names in (
        ("colour label", "Color", COLOURS),
        ("pick label", "Pick", _PICKS),
    ):
        for number, name in enumerate(names[1:], 1):
            if f"{_INTERNAL}|{prefix} Label {name}" in tags:
                values[aspect] = (str(number),)
    keywords = [
        tag for tag in tags if tag.partition("|")[0] not in (_INTERNAL, load_manifest().tags.root)
    ]
    schema = int(setting(connection, "DBVersion") or 0)
    return Held(modified or "", values, keywords, schema >= _SCHEMA_OF_DIGIKAM_8)


def instants(text: str) -> list[float]:
    """The times that a date in the database may stand for: 7 writes local time, 8 writes UTC."""
    try:
        moment = datetime.fromisoformat(text)
        return [moment.timestamp(), moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()]
    except (ValueError, OverflowError, OSError):
        return []


def is_at(text: str, time: float) -> bool:
    return any(abs(instant - time) < WINDOW for instant in instants(text))

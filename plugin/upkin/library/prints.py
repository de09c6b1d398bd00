"""The prints on pages: as found and linked (in the index) and as drawn (in the journal)."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from upkin.library.database import Database
from upkin.library.photo import IndexedPhoto
from upkin.library.photos import Photos

Points = Sequence[Sequence[float]]

_THERE = "EXISTS (SELECT 1 FROM photos WHERE content = page AND usable)"
_IS_PAGE = "usable AND json_array_length(details, '$.prints') > 0"
"""Spelled as in the index `photos_pages`."""


class Place(NamedTuple):
    """Where a print lies in its page's stored pixels: four x and y, clockwise."""

    corners: Points
    sheet: Points
    """The same with its border."""
    turn: int | None = None
    """Clockwise, from having the first corner at the top left. None until it is judged."""


class StoredPrint(NamedTuple):
    id: int
    page: bytes
    """Its page's content."""
    place: Place
    model: str
    descriptor: bytes
    compared: bool


class Prints:
    def __init__(self, database: Database, photos: Photos) -> None:
        self._database, self._photos = database, photos

    def pages(self) -> list[IndexedPhoto]:
        return sorted(self._photos.select(_IS_PAGE), key=lambda photo: str(photo.path))

    def undescribed(self) -> list[IndexedPhoto]:
        """Pages whose prints have not been described since the page was last analysed."""
        return self._photos.select(
            f"{_IS_PAGE} AND NOT EXISTS (SELECT 1 FROM prints JOIN photos AS same"
            " ON same.content = page AND same.versions = prints.versions"
            " WHERE page = photos.content)"
        )

    def store(
        self, page: bytes, versions: str, model: str, prints: Iterable[tuple[Place, bytes]]
    ) -> None:
        with self._database.transaction():
            self._forget("page = ?", page)
            self._database.execute_many(
                "INSERT INTO prints (page, versions, place, model, descriptor) VALUES (?,?,?,?,?)",
                ((page, versions, json.dumps(place), model, data) for place, data in prints),
            )

    def on_page(self, page: bytes) -> list[StoredPrint]:
        return self._select("page = ?", page)

    def all(self) -> list[StoredPrint]:
        """Those of pages that are there."""
        return self._select(_THERE)

    def have_news(self, serial: int) -> bool:
        """Whether a print has yet to be compared, with all photos or those after that serial."""
        sql = (
            "SELECT EXISTS (SELECT 1 FROM prints, photos WHERE content = page AND usable AND"
            " (NOT compared OR (SELECT max(serial) FROM descriptors) > ?))"
        )
        return bool(self._database.value(sql, (serial,)))

    def described_after(self, serial: int) -> list[int]:
        return self._database.column("SELECT photo FROM descriptors WHERE serial > ?", (serial,))

    def add_links(self, links: Iterable[tuple[int, bytes, str]], compared: Iterable[int]) -> None:
        """Each from a print to the content of a photo, or of another page that holds it."""
        with self._database.transaction():
            self._database.execute_many(
                "INSERT INTO print_links VALUES (?1, ?2, ?3)"
                " ON CONFLICT DO UPDATE SET kind = ?3 WHERE ?3 = 'copy'",
                links,
            )
            sql = "UPDATE prints SET compared = 1 WHERE id = ?"
            self._database.execute_many(sql, ((number,) for number in compared))
            # A page that is out of reach has missed this round.
            self._database.execute(
                f"UPDATE prints SET compared = 0 WHERE compared AND NOT {_THERE}"
            )
            self._forget("NOT EXISTS (SELECT 1 FROM photos WHERE content = page)")

    def links_of(self, number: int) -> dict[bytes, str]:
        """`copy` or `scene`, by content."""
        sql = "SELECT content, kind FROM print_links WHERE print = ?"
        return dict(self._database.execute(sql, (number,)).fetchall())

    def pages_with(self, content: bytes) -> list[tuple[bytes, str]]:
        """The pages that hold a print linked to that photo."""
        sql = "SELECT page, kind FROM print_links, prints WHERE content = ? AND print = id"
        return self._database.execute(sql, (content,)).fetchall()

    def _forget(self, condition: str, *parameters: object) -> None:
        ids = f"SELECT id FROM prints WHERE {condition}"
        self._database.execute(f"DELETE FROM print_links WHERE print IN ({ids})", parameters)
        self._database.execute(f"DELETE FROM prints WHERE {condition}", parameters)

    def _select(self, condition: str, *parameters: object) -> list[StoredPrint]:
        rows = self._database.execute(
            "SELECT id, page, place, model, descriptor, compared FROM prints"
            f" WHERE {condition} ORDER BY id",
            parameters,
        )
        return [
            StoredPrint(number, page, Place(*json.loads(place)), model, descriptor, bool(compared))
            for number, page, place, model, descriptor, compared in rows
        ]


class Outlines:
    """The user's own. They follow a page's pixels, so an edit of its metadata keeps them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, content: bytes, picture: bytes | None) -> list[Place] | None:
        sql = "SELECT places FROM outlines WHERE content = ? OR picture = ?"
        places = self._database.value(sql, (content, picture))
        return places and [Place(*place) for place in json.loads(places)]

    def set(self, content: bytes, picture: bytes | None, places: Sequence[Place] | None) -> None:
        with self._database.transaction():
            sql = "DELETE FROM outlines WHERE content = ? OR picture = ?"
            self._database.execute(sql, (content, picture))
            if places is not None:
                sql = "INSERT INTO outlines VALUES (?, ?, ?)"
                self._database.execute(sql, (content, picture, json.dumps(places)))

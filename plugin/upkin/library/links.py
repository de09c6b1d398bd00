"""The index's tables of links between pictures, and of the groups that photos form."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from upkin.library.database import Database
from upkin.library.photos import join_path

_AMONG = "IN (SELECT value FROM json_each(?1))"

StoredLink = tuple[str, float, int, int]
"""Kind, strength, how the second picture differs, and how the first does."""


class Described(NamedTuple):
    folder: bytes
    name: bytes
    content: bytes
    descriptor: bytes

    @property
    def path(self) -> Path:
        return join_path(self.folder, self.name)


class Membership(NamedTuple):
    kind: str
    group: int
    held: bool


class Links:
    def __init__(self, database: Database) -> None:
        self._database = database

    # Groups, as they stand.

    def groups_of(self, photo: int) -> dict[str, int]:
        """The ids of the groups that a photo is in now, by kind: `copy` or `scene`."""
        return {each.kind: each.group for each in self.memberships(photo) if each.held}

    def members(self, kind: str, group: int, limit: int = -1) -> list[int]:
        """The photos that a group has now, oldest record first."""
        return self._database.column(
            "SELECT photo FROM members WHERE group_id = ? AND +kind = ? AND place IS NOT NULL"
            " ORDER BY photo LIMIT ?",
            (group, kind, limit),
        )

    def ranked_members(self, group: int, limit: int = -1) -> list[int]:
        """The photos that a group has now, the best version or the scene's centre first."""
        sql = "SELECT photo FROM members WHERE group_id = ? AND place >= 0 ORDER BY place LIMIT ?"
        return self._database.column(sql, (group, limit))

    def count_groups(self, kind: str) -> int:
        sql = "SELECT count(*) FROM groups WHERE kind = ? AND size > 0"
        return int(self._database.value(sql, (kind,)))

    def page(self, kind: str, after: int, limit: int) -> list[int]:
        sql = "SELECT id FROM groups WHERE kind = ? AND id > ? AND size > 0 ORDER BY id LIMIT ?"
        return self._database.column(sql, (kind, after, limit))

    def page_before(self, kind: str, before: int, limit: int) -> list[int]:
        sql = (
            "SELECT id FROM groups WHERE kind = ? AND id < ? AND size > 0 ORDER BY id DESC LIMIT ?"
        )
        return self._database.column(sql, (kind, before, limit))[::-1]

    def kind_and_size(self, group: int) -> tuple[str, int] | None:
        sql = "SELECT kind, size FROM groups WHERE id = ? AND size > 0"
        return next(iter(self._database.execute(sql, (group,)).fetchall()), None)

    # Links.

    def between(self, first: bytes, second: bytes) -> StoredLink | None:
        """The link from one picture to another."""
        sql = "SELECT kind, strength, theirs, ours FROM links WHERE first = ? AND second = ?"
        for row in self._database.execute(sql, sorted((first, second))).fetchall():
            return row if first <= second else _reversed(row)
        return None

    def links_from(self, content: bytes) -> dict[bytes, StoredLink]:
        rows = self._database.execute(
            "SELECT second, kind, strength, theirs, ours FROM links WHERE first = ?1 UNION ALL"
            " SELECT first, kind, strength, ours, theirs FROM links WHERE second = ?1",
            (content,),
        )
        return {row[0]: row[1:] for row in rows}

    def add(self, links: Iterable[tuple[bytes, bytes, StoredLink]]) -> None:
        self._database.execute_many(
            "INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?, ?)",
            ((a, b, *link) if a <= b else (b, a, *_reversed(link)) for a, b, link in links),
        )

    def forget(self, content: bytes) -> None:
        self._database.execute("DELETE FROM links WHERE first = ?1 OR second = ?1", (content,))

    # Comparing: from `photos.linking` to `to_regroup`.

    def newest_descriptor(self) -> int:
        return int(self._database.value("SELECT coalesce(max(serial), 0) FROM descriptors"))

    def to_compare(self, after: int, limit: int) -> list[int]:
        """New pictures, and those that have moved or come back, to which others may be new."""
        sql = "SELECT id FROM photos WHERE linking > 0 AND id > ? ORDER BY id LIMIT ?"
        return self._database.column(sql, (after, limit))

    def described(self, photos: Sequence[int]) -> dict[int, Described]:
        rows = self._database.execute(
            "SELECT id, folder, name, content, data FROM photos JOIN descriptors ON photo = id"
            f" WHERE id {_AMONG} AND usable",
            (json.dumps(photos),),
        )
        return {row[0]: Described._make(row[1:]) for row in rows}

    def note_compared(self, photos: Sequence[int], newest_descriptor: int) -> None:
        """Pass photos on to be grouped, but for those that another command has analysed since."""
        these = json.dumps(photos)
        with self._database.transaction():
            self._database.execute(
                f"INSERT OR IGNORE INTO to_regroup SELECT id FROM photos WHERE id {_AMONG} AND ("
                " EXISTS (SELECT 1 FROM members WHERE photo = id)"
                " OR EXISTS (SELECT 1 FROM links WHERE first = content)"
                " OR EXISTS (SELECT 1 FROM links WHERE second = content))",
                (these,),
            )
            self._database.execute(
                f"UPDATE photos SET linking = 0 WHERE id {_AMONG}"
                " AND NOT EXISTS (SELECT 1 FROM descriptors WHERE photo = id AND serial > ?2)",
                (these, newest_descriptor),
            )

    def postpone(self, photos: Iterable[int]) -> None:
        sql = "INSERT OR IGNORE INTO postponed VALUES (?)"
        self._database.execute_many(sql, ((photo,) for photo in photos))

    def postponed(self) -> list[int]:
        return self._database.column("SELECT photo FROM postponed")

    def resume(self, photo: int) -> None:
        with self._database.transaction():
            self._database.execute("DELETE FROM postponed WHERE photo = ?", (photo,))
            self._database.execute("UPDATE photos SET linking = 1 WHERE id = ?", (photo,))

    # Grouping: from `to_regroup` to `members`.

    def regroup_later(self, photos: Iterable[int]) -> None:
        sql = "INSERT OR IGNORE INTO to_regroup VALUES (?)"
        self._database.execute_many(sql, ((photo,) for photo in photos))

    def to_regroup(self, limit: int) -> list[int]:
        sql = "SELECT photo FROM to_regroup ORDER BY photo LIMIT ?"
        return self._database.column(sql, (limit,))

    def take_to_regroup(self, photos: Sequence[int]) -> set[int]:
        """Strike photos off the list. Returns those that were on it."""
        sql = f"DELETE FROM to_regroup WHERE photo {_AMONG} RETURNING photo"
        return set(self._database.column(sql, (json.dumps(photos),)))

    def memberships(self, photo: int) -> Iterator[Membership]:
        sql = "SELECT kind, group_id, place IS NOT NULL FROM members WHERE photo = ?"
        return map(Membership._make, self._database.execute(sql, (photo,)).fetchall())

    def past_and_present(self, group: int) -> list[int]:
        return self._database.column("SELECT photo FROM members WHERE group_id = ?", (group,))

    def new_group(self, kind: str) -> int:
        sql = "INSERT INTO groups (kind) VALUES (?) RETURNING id"
        return int(self._database.column(sql, (kind,))[0])

    def set_members(self, kind: str, group: int, ranked: Sequence[int]) -> None:
        with self._database.transaction():
            self._database.execute("UPDATE members SET place = NULL WHERE group_id = ?", (group,))
            self._database.execute_many(
                "REPLACE INTO members VALUES (?, ?, ?, ?)",
                ((photo, kind, group, place) for place, photo in enumerate(ranked)),
            )
            self._database.execute("UPDATE groups SET size = ? WHERE id = ?", (len(ranked), group))


def _reversed(link: StoredLink) -> StoredLink:
    kind, strength, theirs, ours = link
    return kind, strength, ours, theirs

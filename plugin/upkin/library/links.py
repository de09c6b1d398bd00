"""The index's tables of links between pictures, and of the groups that photos form."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from upkin.library.database import Database
from upkin.library.photos import join_path
from upkin.similarity.link import Difference, Link

_AMONG = "IN (SELECT value FROM json_each(?1))"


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


class Seat(NamedTuple):
    """A photo's place in a group."""

    photo: int
    role: str
    reason: str
    spare_bytes: int = 0


class Summary(NamedTuple):
    kind: str
    size: int
    spare_bytes: int


class Totals(NamedTuple):
    groups: int
    spares: int
    spare_bytes: int


class Looks(NamedTuple):
    """What a closer look at a file has shown."""

    taken: float | None = None
    """In seconds, by the camera's clock."""
    sharpness: float = 0.0
    lighting: float = 0.0
    exposure: str | None = None
    """The camera's data, as JSON."""
    encoder: bytes = b""
    """The same for files of one format, frame and tables."""
    noise: bytes = b""
    """A sample of it, if the format allows one."""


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

    def seats(self, group: int, limit: int = -1) -> list[Seat]:
        """The keeper first, or in shooting order. A limit never cuts a scene's best frame off."""
        rows = self._database.execute(
            "SELECT photo, role, reason, spare_bytes FROM (SELECT * FROM members WHERE group_id = ?"
            " AND place >= 0 ORDER BY role != 'best', place LIMIT ?) ORDER BY place",
            (group, limit),
        )
        return list(map(Seat._make, rows))

    def is_spare(self, photo: int) -> bool:
        sql = "SELECT 1 FROM members WHERE photo = ? AND role = 'spare' AND place IS NOT NULL"
        return bool(self._database.value(sql, (photo,)))

    def count_groups(self, kind: str) -> int:
        sql = "SELECT count(*) FROM groups WHERE kind = ? AND size > 0"
        return int(self._database.value(sql, (kind,)))

    def group_ids(
        self, kind: str, under: Sequence[Path] = (), *, by_space: bool = False, limit: int = -1
    ) -> list[int]:
        """Of the groups with a member under one of these paths, or of all."""
        groups, values = self._groups_under(kind, under)
        order = "spare_bytes DESC, id" if by_space else "id"
        sql = f"SELECT id FROM {groups} ORDER BY {order} LIMIT ?"
        return self._database.column(sql, (values, limit))

    def totals(self, kind: str, under: Sequence[Path] = ()) -> Totals:
        groups, values = self._groups_under(kind, under)
        sql = f"SELECT count(*), total(spares), total(spare_bytes) FROM {groups}"
        return Totals._make(map(int, self._database.execute(sql, (values,)).fetchone()))

    def _groups_under(self, kind: str, under: Sequence[Path]) -> tuple[str, str]:
        """A table to select from, and its one parameter."""
        if not under:
            return "groups WHERE kind = ? AND size > 0", kind
        sql = (
            "SELECT group_id FROM photos CROSS JOIN members ON photo = id AND kind = ?1"
            " WHERE place IS NOT NULL AND (folder = ?2 AND name = ?3 OR folder = ?4"
            " OR folder >= ?5 AND folder < ?6)"
        )
        ids = {id_ for path in under for id_ in self._database.column(sql, (kind, *_bounds(path)))}
        return f"groups WHERE id {_AMONG}", json.dumps(list(ids))

    def summary(self, group: int) -> Summary | None:
        sql = "SELECT kind, size, spare_bytes FROM groups WHERE id = ? AND size > 0"
        return next(map(Summary._make, self._database.execute(sql, (group,)).fetchall()), None)

    # Links.

    def between(self, first: bytes, second: bytes) -> Link | None:
        """The link from one picture to another."""
        sql = "SELECT * FROM links WHERE first = ? AND second = ?"
        for row in self._database.execute(sql, sorted((first, second))).fetchall():
            return _link_from(first, row)
        return None

    def links_from(self, content: bytes) -> dict[bytes, Link]:
        sql = "SELECT * FROM links WHERE first = ?1 UNION ALL SELECT * FROM links WHERE second = ?1"
        rows = self._database.execute(sql, (content,))
        return {row[row[0] == content]: _link_from(content, row) for row in rows}

    def add(self, links: Iterable[tuple[bytes, bytes, Link]]) -> None:
        self._database.execute_many(
            "INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((a, b, *link) if a <= b else (b, a, *link.reversed()) for a, b, link in links),
        )

    def forget(self, content: bytes) -> None:
        self._database.execute("DELETE FROM links WHERE first = ?1 OR second = ?1", (content,))
        self._database.execute("DELETE FROM looks WHERE content = ?", (content,))

    def looks(self, content: bytes) -> Looks | None:
        rows = self._database.execute("SELECT * FROM looks WHERE content = ?", (content,))
        return next((Looks._make(row[1:]) for row in rows.fetchall()), None)

    def add_looks(self, looks: Iterable[tuple[bytes, Looks]]) -> None:
        sql = "REPLACE INTO looks VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._database.execute_many(sql, ((content, *each) for content, each in looks))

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

    def of_equal_size(self, photos: Sequence[int]) -> list[tuple[int, int]]:
        """Each with the other pictures of its byte count and frame, unless that count is common."""
        return self._database.execute(
            "SELECT a.id, b.id FROM photos a CROSS JOIN photos b INDEXED BY photos_by_size"
            f" USING (size, width, height) WHERE a.id {_AMONG} AND a.usable AND b.usable"
            " AND a.content != b.content AND NOT EXISTS"
            " (SELECT 1 FROM photos WHERE size = a.size LIMIT 1 OFFSET 12)",
            (json.dumps(photos),),
        ).fetchall()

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

    def regroup_copies(self, photo: int | None = None) -> None:
        """Have the roles worked out again: in the copy group of one photo, or in all."""
        self._database.execute(
            "INSERT OR IGNORE INTO to_regroup SELECT photo FROM members WHERE kind = 'copy' AND "
            + ("place = 0" if photo is None else "place IS NOT NULL AND photo = ?"),
            () if photo is None else (photo,),
        )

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

    def set_members(self, kind: str, group: int, seats: Sequence[Seat]) -> None:
        spares = [seat.spare_bytes for seat in seats if seat.role == "spare"]
        with self._database.transaction():
            self._database.execute("UPDATE members SET place = NULL WHERE group_id = ?", (group,))
            self._database.execute_many(
                "REPLACE INTO members (kind, group_id, place, photo, role, reason, spare_bytes,"
                " own_folder, keeper_folder) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7,"
                " (SELECT folder FROM photos WHERE id = ?4),"
                " (SELECT folder FROM photos WHERE id = ?8))",
                ((kind, group, place, *seat, seats[0].photo) for place, seat in enumerate(seats)),
            )
            self._database.execute(
                "UPDATE groups SET size = ?, spares = ?, spare_bytes = ? WHERE id = ?",
                (len(seats), len(spares), sum(spares), group),
            )


def _link_from(content: bytes, row: Sequence[Any]) -> Link:
    first, _, kind, strength, theirs, ours, *rest = row
    link = Link(kind, strength, Difference(theirs), Difference(ours), *rest)
    return link if first == content else link.reversed()


def _bounds(path: Path) -> tuple[bytes, ...]:
    """The path as a folder and a name, as a folder, and as the range of the folders below it."""
    below = os.fsencode(os.path.join(path, ""))
    after = below[:-1] + bytes([below[-1] + 1])
    return *map(os.fsencode, (str(path.parent), path.name, str(path))), below, after

"""The index's table of files. Paths are stored as bytes, so any name fits."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import astuple
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from upkin.core.orientation import Orientation
from upkin.library.database import Database
from upkin.library.photo import Analysis, Change, IndexedPhoto, LastSeen, Standing, inode_of
from upkin.metadata.sidecar_names import SidecarMark

_ANALYSIS = (
    "content, format, width, height, embedded, upright, probability, sure, sideways, miniature,"
    " picture, details, versions, evidence, described"
)
"""The columns of each type, in the order of its fields."""
_STANDING = "status, turn, confidence, decided, pending"
_LAST_SEEN = "shown, owner, seen, xmp, sidecar"
_ALL = (
    f"id, folder, name, size, mtime, present, model, error, inode, arrival, versions,"
    f" {_STANDING}, {_LAST_SEEN}, {_ANALYSIS}"
)
_CONVERTED: dict[str, Callable[[Any], Any]] = {
    "embedded": Orientation,
    "upright": Orientation,
    "described": Orientation,
    "sure": bool,
    "details": lru_cache(maxsize=8)(json.loads),  # nearly all photos have the same
}
TRACE_COLUMNS = f"folder, name, content, picture, miniature, embedded, mtime, inode, {_LAST_SEEN}"
"""Those that `departures` has too."""
_UNDER = "(folder = ?1 OR (folder > ?2 AND folder < ?3))"


class Arrival(IntEnum):
    """How far a file that may be one that has left is from being an ordinary photo."""

    NONE = 0
    NEW = 1
    MATCHED = 2
    """The journal has followed it, and sidecars have yet to."""


class Known(NamedTuple):
    """Enough of a row to tell that its file has not changed, and to report on most such files."""

    id: int
    size: int
    mtime: int
    """-1 if the file has to be read again."""
    present: bool
    stamp: str | None
    status: str
    turn: int
    confidence: float
    sideways: float | None
    """The stored first stage, if unsure."""
    shown: int
    plain: bool
    """Whether that is all there is to say."""
    inode: int | None


class Photos:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, photo: int) -> IndexedPhoto:
        return self.select("id = ?", (photo,))[0]

    def at(self, path: Path) -> IndexedPhoto | None:
        """The record for a canonical path, whether or not the file is still there."""
        return next(iter(self.select("folder = ? AND name = ?", split_path(path))), None)

    def with_content(self, content: bytes) -> list[IndexedPhoto]:
        return self.select("content = ? ORDER BY id", (content,))

    def select(self, condition: str, parameters: Sequence[Any] = ()) -> list[IndexedPhoto]:
        """For the library's other tables: the rows that an SQL condition picks."""
        rows = self._database.execute(f"SELECT {_ALL} FROM photos WHERE {condition}", parameters)
        return [_photo(row) for row in rows]

    def with_tags(self) -> list[IndexedPhoto]:
        return self.select("usable AND seen IS NOT NULL")

    def any_decided(self) -> bool:
        return bool(self.select("usable AND decided IS NOT NULL LIMIT 1"))

    def count(self) -> int:
        return int(self._database.value("SELECT count(*) FROM photos WHERE usable"))

    def counts(self) -> dict[str, int]:
        """How many files that are there have each status."""
        sql = "SELECT iif(usable, status, 'error'), count(*) FROM photos WHERE present GROUP BY 1"
        return dict(self._database.execute(sql))

    def has_size(self, size: int) -> bool:
        return bool(self._database.value("SELECT 1 FROM photos WHERE size = ?", (size,)))

    def has_file(self, stat: os.stat_result) -> bool:
        """Whether this very file is indexed under some name."""
        sql = "SELECT 1 FROM photos WHERE size = ? AND mtime = ? AND inode = ?"
        return bool(self._database.value(sql, (stat.st_size, stat.st_mtime_ns, inode_of(stat))))

    def present_with(self, column: str, value: bytes) -> list[IndexedPhoto]:
        """By `content` or `picture`."""
        return self.select(f"{column} = ? AND usable", (value,))

    def one_with(self, content: bytes, versions: Collection[str] = ()) -> IndexedPhoto | None:
        """Any that was analysed without an error, and with one of `versions` if there are some."""
        current = f"versions IN ({','.join('?' * len(versions))})" if versions else "1"
        found = self.select(
            f"content = ? AND error IS NULL AND {current} LIMIT 1", (content, *versions)
        )
        return next(iter(found), None)

    def absent_with(self, content: bytes, path: Path, stat: os.stat_result) -> int | None:
        """The record without a file that is likeliest to have been this one's."""
        photo: int | None = self._database.value(
            "SELECT id FROM photos WHERE content = ?3 AND NOT present AND error IS NULL"
            " ORDER BY inode IS ?4 DESC, name = ?2 DESC, folder = ?1 DESC, id LIMIT 1",
            (*split_path(path), content, inode_of(stat)),
        )
        return photo

    def in_folder(self, folder: str, versions: Collection[str]) -> dict[str, Known]:
        """By name. A file that was not analysed with one of `versions` has to be read again."""
        rows = self._database.execute(
            "SELECT name, id, size, iif(present AND NOT arrival"
            f" AND versions IN ({','.join('?' * len(versions))}),"
            " mtime, -1), present, stamp, iif(usable, status, 'error'), turn, confidence,"
            " iif(status = 'unsure', sideways, NULL), coalesce(shown, embedded),"
            " usable AND coalesce(decided, pending) IS NULL, inode"
            " FROM photos WHERE folder = ?",
            (*versions, os.fsencode(folder)),
        )
        encoding, errors = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
        return {row[0].decode(encoding, errors): Known._make(row[1:]) for row in rows}

    def folders(self) -> list[str]:
        return list(map(os.fsdecode, self._database.column("SELECT DISTINCT folder FROM photos")))

    def folders_under(self, root: Path) -> list[str]:
        """Steps from one folder to the next in the index, where DISTINCT would read every photo."""
        following = "(SELECT min(folder) FROM photos WHERE folder > {} AND folder < ?3)"
        folders = self._database.column(
            f"WITH RECURSIVE below (name) AS (SELECT {following.format('?2')} UNION ALL"
            f" SELECT {following.format('below.name')} FROM below WHERE below.name IS NOT NULL)"
            " SELECT min(folder) FROM photos WHERE folder = ?1 UNION ALL SELECT * FROM below",
            _bounds(root),
        )
        return [os.fsdecode(folder) for folder in folders if folder]

    def copies_outside(self, root: Path) -> dict[str, dict[int, Path]]:
        """The copies that photos under `root` have elsewhere, by one folder with such a photo."""
        outside = (
            "SELECT EXISTS (SELECT 1 FROM members)"
            " AND (EXISTS (SELECT 1 FROM photos WHERE folder < ?1)"
            " OR EXISTS (SELECT 1 FROM photos WHERE folder > ?1 AND folder < ?2)"
            " OR EXISTS (SELECT 1 FROM photos WHERE folder >= ?3))"
        )
        if not self._database.value(outside, _bounds(root)):
            return {}
        held = "kind = 'copy' AND place IS NOT NULL"
        rows = self._database.execute(
            f"WITH ours AS (SELECT group_id, min(folder) AS home FROM photos CROSS JOIN members"
            f" ON photo = id WHERE {_UNDER} AND {held} GROUP BY group_id)"
            " SELECT home, id, folder, name FROM ours CROSS JOIN members USING (group_id)"
            f" CROSS JOIN photos ON id = photo WHERE {held} AND present AND NOT {_UNDER}",
            _bounds(root),
        )
        copies: dict[str, dict[int, Path]] = defaultdict(dict)
        for home, photo, folder, name in rows:
            copies[os.fsdecode(home)][photo] = join_path(folder, name)
        return copies

    def descriptor(self, photo: int) -> bytes | None:
        data = self._database.value("SELECT data FROM descriptors WHERE photo = ?", (photo,))
        return bytes(data) if data else None

    def store(
        self, path: Path, stat: os.stat_result, model: str, analysis: Analysis, descriptor: bytes
    ) -> int:
        """A descriptor that is as it was stays, and its photo is not compared again."""
        values = vars(analysis) | {"details": json.dumps(analysis.details, separators=(",", ":"))}
        with self._database.transaction():
            photo = self._note_file(path, stat, None)
            # Links go with the bytes, and some were found only from their other end.
            self._database.execute(
                "WITH old AS (SELECT content FROM photos WHERE id = ? AND content != ?)"
                " UPDATE photos SET linking = 1 WHERE content IN"
                " (SELECT second FROM links WHERE first IN old"
                " UNION ALL SELECT first FROM links WHERE second IN old)",
                (photo, analysis.content),
            )
            self._database.execute(
                f"UPDATE photos SET ({_ANALYSIS}) = ({','.join('?' * len(values))}), model = ?,"
                " linking = linking OR content IS NOT ?1, shown = iif(content = ?1, shown, NULL)"
                " WHERE id = ?",
                (*values.values(), model, photo),
            )
            sql = "SELECT 1 FROM descriptors WHERE photo = ? AND model = ? AND data = ?"
            if self._database.value(sql, row := (photo, model, descriptor)):
                sql = "INSERT OR IGNORE INTO to_regroup SELECT photo FROM members WHERE photo = ?"
                self._database.execute(sql, (photo,))
            else:
                sql = "REPLACE INTO descriptors (photo, model, data) VALUES (?, ?, ?)"
                self._database.execute(sql, row)
                self._database.execute("UPDATE photos SET linking = 1 WHERE id = ?", (photo,))
        return photo

    def store_error(self, path: Path, stat: os.stat_result, versions: str, error: str) -> None:
        with self._database.transaction():
            self.mark_absent(known.id for known in [self.at(path)] if known)
            photo = self._note_file(path, stat, error.encode(errors="replace").decode())
            sql = "UPDATE photos SET versions = ?, linking = 1 WHERE id = ?"
            self._database.execute(sql, (versions, photo))

    def refresh(self, photo: int, stat: os.stat_result) -> None:
        """The file is there, and its content is what it was."""
        self._database.execute(
            "UPDATE photos SET mtime = ?, inode = ?, present = 1, stamp = NULL,"
            " linking = linking OR NOT present WHERE id = ?",
            (stat.st_mtime_ns, inode_of(stat), photo),
        )

    def move(self, photo: int, path: Path, stat: os.stat_result) -> None:
        """Give an absent record a file. Another that has that path gets this one's in exchange."""
        sql = "UPDATE photos SET folder = ?, name = ? WHERE id = ?"
        with self._database.transaction():
            former, other = self.get(photo).path, self.at(path)
            self._database.execute(sql, (b"", b"", photo))
            if other:
                self._database.execute(sql, (*split_path(former), other.id))
            self._database.execute(sql, (*split_path(path), photo))
            self.refresh(photo, stat)

    def mark_absent(self, photos: Iterable[int]) -> None:
        """The files are gone, or others are in their place. Each becomes a departure."""
        if rows := [(photo,) for photo in photos]:
            with self._database.transaction():
                self._database.execute_many(
                    f"REPLACE INTO departures ({TRACE_COLUMNS}) SELECT {TRACE_COLUMNS} FROM photos"
                    f" WHERE id = ? AND usable AND arrival != {Arrival.NEW}",
                    rows,
                )
                self._database.execute_many(
                    "UPDATE photos SET present = 0, stamp = '', pending = NULL, change = NULL,"
                    " shown = NULL, seen = NULL, sidecar = NULL, arrival = 0, linking = 1"
                    " WHERE id = ? AND present",
                    rows,
                )

    def set_arrival(self, photo: int, stage: Arrival) -> None:
        self._database.execute("UPDATE photos SET arrival = ? WHERE id = ?", (stage, photo))

    def advance_arrivals(self, stage: Arrival, next_stage: Arrival) -> None:
        sql = "UPDATE photos SET arrival = ?, stamp = NULL WHERE arrival > 0 AND arrival = ?"
        self._database.execute(sql, (next_stage, stage))

    def set_last_seen(self, photo: int, last_seen: LastSeen) -> None:
        sql = f"UPDATE photos SET ({_LAST_SEEN}) = (?, ?, ?, ?, ?) WHERE id = ?"
        self._database.execute(sql, (*_last_seen_row(last_seen), photo))

    def set_seen(self, photo: int, seen: frozenset[tuple[str, str]]) -> None:
        self._database.execute("UPDATE photos SET seen = ? WHERE id = ?", (_seen_text(seen), photo))

    def touch(self, photos: Iterable[int]) -> None:
        """Have these photos' tags and links worked out again, as when their group has changed."""
        sql = "UPDATE photos SET stamp = NULL WHERE id = ? AND usable"
        self._database.execute_many(sql, ((photo,) for photo in photos))

    def defer(self, photo: int) -> None:
        """Leave a touched photo to the next scan of its own folder."""
        self._database.execute("UPDATE photos SET stamp = '' WHERE id = ?", (photo,))

    def touched(self) -> list[int]:
        return self._database.column("SELECT id FROM photos WHERE stamp IS NULL ORDER BY id")

    def store_standing(
        self, photo: int, standing: Standing, last_seen: LastSeen, change: Change | None, stamp: str
    ) -> None:
        self._database.execute(
            f"UPDATE photos SET ({_STANDING}, {_LAST_SEEN}, change, stamp)"
            " = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            (
                *standing,
                *_last_seen_row(last_seen),
                *(json.dumps(astuple(change)) if change else None, stamp, photo),
            ),
        )

    def pending(self, host: str) -> dict[Path, Change]:
        sql = "SELECT folder, name, change FROM photos WHERE pending = ? AND usable ORDER BY id"
        return {
            join_path(folder, name): _change(*json.loads(change))
            for folder, name, change in self._database.execute(sql, (host,))
        }

    def change(self, photo: int) -> Change | None:
        text = self._database.value("SELECT change FROM photos WHERE id = ? AND usable", (photo,))
        return _change(*json.loads(text)) if text else None

    def _note_file(self, path: Path, stat: os.stat_result, error: str | None) -> int:
        rows = self._database.column(
            "INSERT INTO photos (folder, name, size, mtime, model, error, stamp, inode)"
            " VALUES (?1, ?2, ?3, ?4, '', ?5, ?6, ?7) ON CONFLICT (folder, name) DO UPDATE SET"
            " size = ?3, mtime = ?4, error = ?5, stamp = ?6, inode = ?7, present = 1,"
            " linking = linking OR NOT usable RETURNING id",
            (
                *split_path(path),
                stat.st_size,
                stat.st_mtime_ns,
                error,
                "" if error else None,
                inode_of(stat),
            ),
        )
        return int(rows[0])


def join_path(folder: bytes, name: bytes) -> Path:
    return _folder(folder) / os.fsdecode(name)


@lru_cache(maxsize=256)
def _folder(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def split_path(path: Path) -> tuple[bytes, bytes]:
    return os.fsencode(path.parent), os.fsencode(path.name)


def _bounds(root: Path) -> tuple[bytes, bytes, bytes]:
    """`root`, and the range of byte strings that start with it and a separator."""
    prefix = os.fsencode(os.path.join(root, ""))
    return os.fsencode(root), prefix, prefix[:-1] + bytes([prefix[-1] + 1])


def _seen_text(seen: frozenset[tuple[str, str]]) -> str | None:
    return json.dumps(sorted(seen)) if seen else None


def _change(add: list[str], remove: list[str], turns: bool, orientation: int | None) -> Change:
    return Change(tuple(add), tuple(remove), turns, _orientation(orientation))


def _orientation(value: int | None) -> Orientation | None:
    return Orientation(value) if value else None


def _analysis(row: Sequence[Any]) -> Analysis:
    values = dict(zip(Analysis.__dataclass_fields__, row, strict=True))
    for name, convert in _CONVERTED.items():
        values[name] = convert(values[name])
    return Analysis(**values)


def _last_seen_row(last: LastSeen) -> tuple[object, ...]:
    return (
        last.shown,
        last.owner,
        _seen_text(last.tags),
        last.xmp,
        last.sidecar and json.dumps(last.sidecar),
    )


def read_last_seen(
    shown: int | None, owner: str | None, seen: str | None, xmp: int, mark: str | None
) -> LastSeen:
    tags = frozenset((where, tag) for where, tag in json.loads(seen)) if seen else frozenset()
    sidecar = SidecarMark(*json.loads(mark)) if mark else None
    return LastSeen(_orientation(shown), owner, tags, bool(xmp), sidecar)


def _photo(row: Sequence[Any]) -> IndexedPhoto:
    photo, folder, name, size, mtime, present, model, error, inode, arrival, versions = row[:11]
    return IndexedPhoto(
        *(photo, join_path(folder, name), size, mtime, bool(present), model, error),
        analysis=row[21] and _analysis(row[21:]),
        standing=Standing(*row[11:16]),
        last_seen=read_last_seen(*row[16:21]),
        versions=versions,
        inode=inode,
        arriving=bool(arrival),
    )

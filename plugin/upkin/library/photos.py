"""The index's table of files. Paths are stored as bytes, so any name fits."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from upkin.core.orientation import Orientation
from upkin.library.database import Database
from upkin.library.photo import Analysis, Change, IndexedPhoto, LastSeen, Standing

_ANALYSIS = (
    "content, format, width, height, embedded, upright, probability, sure, sideways, miniature,"
    " picture, details, versions"
)
"""The columns of each type, in the order of its fields."""
_STANDING = "status, turn, confidence, decided, pending"
_LAST_SEEN = "shown, owner, seen, xmp"
_ALL = (
    f"id, folder, name, size, mtime, present, model, error, {_STANDING}, {_LAST_SEEN}, {_ANALYSIS}"
)
_CONVERTED: dict[str, Callable[[Any], Any]] = {
    "embedded": Orientation,
    "upright": Orientation,
    "sure": bool,
    "details": json.loads,
}
_UNDER = "(folder = ?1 OR (folder > ?2 AND folder < ?3))"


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


class Photos:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, photo: int) -> IndexedPhoto:
        return self.select("id = ?", (photo,))[0]

    def at(self, path: Path) -> IndexedPhoto | None:
        """The record for a canonical path, whether or not the file is still there."""
        return next(iter(self.select("folder = ? AND name = ?", _split(path))), None)

    def with_content(self, content: bytes) -> list[IndexedPhoto]:
        return self.select("content = ? ORDER BY id", (content,))

    def select(self, condition: str, parameters: Sequence[Any] = ()) -> list[IndexedPhoto]:
        """For the library's other tables: the rows that an SQL condition picks."""
        rows = self._database.execute(f"SELECT {_ALL} FROM photos WHERE {condition}", parameters)
        return [_photo(row) for row in rows]

    def count(self) -> int:
        return int(self._database.value("SELECT count(*) FROM photos WHERE usable"))

    def counts(self) -> dict[str, int]:
        """How many files that are there have each status."""
        sql = "SELECT iif(usable, status, 'error'), count(*) FROM photos WHERE present GROUP BY 1"
        return dict(self._database.execute(sql))

    def has_size(self, size: int) -> bool:
        return bool(self._database.value("SELECT 1 FROM photos WHERE size = ?", (size,)))

    def in_folder(self, folder: str, versions: Collection[str]) -> dict[str, Known]:
        """By name. A file that was not analysed with one of `versions` has to be read again."""
        rows = self._database.execute(
            f"SELECT name, id, size, iif(present AND versions IN ({','.join('?' * len(versions))}),"
            " mtime, -1), present, stamp, iif(usable, status, 'error'), turn, confidence,"
            " iif(status = 'unsure', sideways, NULL), coalesce(shown, embedded),"
            " usable AND coalesce(decided, pending) IS NULL"
            " FROM photos WHERE folder = ?",
            (*versions, os.fsencode(folder)),
        )
        encoding, errors = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
        return {row[0].decode(encoding, errors): Known._make(row[1:]) for row in rows}

    def folders(self) -> list[str]:
        return list(map(os.fsdecode, self._database.column("SELECT DISTINCT folder FROM photos")))

    def folders_under(self, root: Path) -> list[str]:
        sql = f"SELECT DISTINCT folder FROM photos WHERE {_UNDER}"
        return [os.fsdecode(folder) for folder in self._database.column(sql, _bounds(root))]

    def copies_outside(self, root: Path) -> dict[str, dict[int, Path]]:
        """The copies that photos under `root` have elsewhere, by one folder with such a photo."""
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
            photo = self._note_file(path, stat, error.encode(errors="replace").decode())
            sql = "UPDATE photos SET versions = ?, linking = 1 WHERE id = ?"
            self._database.execute(sql, (versions, photo))

    def refresh(self, photo: int, stat: os.stat_result) -> None:
        """The file is there, and its content is what it was."""
        self._database.execute(
            "UPDATE photos SET mtime = ?, present = 1, stamp = NULL, linking = 1 WHERE id = ?",
            (stat.st_mtime_ns, photo),
        )

    def move(self, photo: int, path: Path, stat: os.stat_result) -> None:
        """Give a record a path that has none. Its tags may not have come along."""
        self._database.execute(
            "UPDATE photos SET folder = ?, name = ?, mtime = ?, present = 1, stamp = NULL,"
            " shown = NULL, seen = NULL, linking = 1 WHERE id = ?",
            (*_split(path), stat.st_mtime_ns, photo),
        )

    def mark_absent(self, photos: Iterable[int]) -> None:
        """The files are gone. If they return, their sidecars may not."""
        self._database.execute_many(
            "UPDATE photos SET present = 0, stamp = '', pending = NULL, change = NULL,"
            " shown = NULL, seen = NULL, linking = 1 WHERE id = ? AND present",
            ((photo,) for photo in photos),
        )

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
        seen = _seen_text(last_seen.tags)
        self._database.execute(
            f"UPDATE photos SET ({_STANDING}, {_LAST_SEEN}, change, stamp)"
            " = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            (
                *standing,
                *(last_seen.shown, last_seen.owner, seen, last_seen.xmp),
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
            "INSERT INTO photos (folder, name, size, mtime, model, error, stamp)"
            " VALUES (?1, ?2, ?3, ?4, '', ?5, ?6) ON CONFLICT (folder, name) DO UPDATE SET"
            " size = ?3, mtime = ?4, error = ?5, stamp = ?6, present = 1,"
            " linking = linking OR NOT usable RETURNING id",
            (*_split(path), stat.st_size, stat.st_mtime_ns, error, "" if error else None),
        )
        return int(rows[0])


def join_path(folder: bytes, name: bytes) -> Path:
    return Path(os.fsdecode(folder), os.fsdecode(name))


def _split(path: Path) -> tuple[bytes, bytes]:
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


def _photo(row: Sequence[Any]) -> IndexedPhoto:
    photo, folder, name, size, mtime, present, model, error = row[:8]
    shown, owner, seen, xmp = row[13:17]
    tags = frozenset((where, tag) for where, tag in json.loads(seen)) if seen else frozenset()
    return IndexedPhoto(
        *(photo, join_path(folder, name), size, mtime, bool(present), model, error),
        analysis=row[17] and _analysis(row[17:]),
        standing=Standing(*row[8:13]),
        last_seen=LastSeen(_orientation(shown), owner, tags, bool(xmp)),
        versions=row[-1],
    )

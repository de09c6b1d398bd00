"""The lists that a person pages through, and their counts. Each stays quick in any library."""

import json
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from upkin.library.index import Index
from upkin.library.journal import Journal

Item = TypeVar("Item")

_TO_TURN = "usable AND turn > 0 AND decided IS NULL"
_TURNED = "usable AND decided IN ('applied', 'chosen')"
_PHOTO_LISTS = {
    "confident": f"{_TO_TURN} AND status = 'turn'",
    "doubtful": f"{_TO_TURN} AND status = 'unsure'",
    "upright": "usable AND turn = 0 AND decided IS NULL AND status = 'unsure'",
    "turned": _TURNED,
    "to_embed": f"{_TURNED} AND shown != embedded AND format IN ('JPEG', 'TIFF', 'PNG', 'WebP')",
    "dismissed": "usable AND decided IN ('dismissed', 'turned')",
    "unreadable": "NOT usable AND present",
}
"""Each has the condition of an index, word for word, so that no list reads the table."""
_INDEXES = {"confident": "to_turn", "doubtful": "to_turn"}
"""Any other list's is named for it."""
TURN_LISTS = ("confident", "doubtful", "upright", "turned", "dismissed")
_GROUP_ORDERS = {"space": "spare_bytes DESC, id", "size": "-size, id", "found": "id"}
_COUNTED = 20_000
"""A search that finds more than this beyond its page stops there, and gives no total."""
_AMONG = "IN (SELECT value FROM json_each(?))"
_MEMBERS = "members WHERE kind = ? AND place IS NOT NULL"
_SPARES = f"{_MEMBERS} AND role = 'spare'"

_MARKS = re.compile("[\u0300-\u036f]")
_STROKES = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}


class Page(NamedTuple, Generic[Item]):
    items: list[Item]
    earlier: int
    """How many of the list come before this page."""
    total: int | None
    previous: int | None
    """The `start` of the page before, if there is one."""
    next: int | None


def page_at(items: list[Item], start: int, size: int, total: int) -> Page[Item]:
    """For a list whose pages start at an offset."""
    previous = max(0, start - size) if start else None
    return Page(items, start, total, previous, start + size if start + size < total else None)


def last_start(start: int, size: int, total: int) -> int:
    """`start`, or that of the last page if the list has shrunk."""
    return start if start < total else max(0, total - 1) // size * size


@dataclass(frozen=True)
class PhotoList:
    """Photos by id, so folder by folder. A page starts at an id, so decisions do not shift it."""

    index: Index
    name: str

    def count(self) -> int:
        return self._column("count(*)")[0]

    def ids(self) -> list[int]:
        return self._column("id", "ORDER BY id")

    def first(self, count: int) -> list[int]:
        return self._column("id", "ORDER BY id LIMIT ?", count)

    def page(self, start: int, size: int, stays: Collection[int] = ()) -> Page[int]:
        """The photos in `stays` keep their place although they may have left the list."""
        sql = f"SELECT id FROM photos WHERE usable AND id {_AMONG}"
        staying = self.index.database.column(sql, (json.dumps(list(stays)),))
        listed = self._column("id", "AND id >= ? ORDER BY id LIMIT ?", start, size)
        if not (ids := sorted({*staying, *listed})[:size]):
            return self.page(0, size) if start else Page([], 0, 0, None, None)
        earlier = self._column("count(*)", "AND id < ?", ids[0])[0]
        later = self._column("count(*)", "AND id > ?", ids[-1])[0]
        before = self._column("id", "AND id < ? ORDER BY id DESC LIMIT ?", ids[0], size)
        previous = (before[-1] if earlier > size else 0) if earlier else None
        total = earlier + len(ids) + later
        return Page(ids, earlier, total, previous, ids[-1] + 1 if later else None)

    def _column(self, column: str, rest: str = "", *parameters: int) -> list[int]:
        photos = f"photos INDEXED BY photos_{_INDEXES.get(self.name, self.name)}"
        sql = f"SELECT {column} FROM {photos} WHERE {_PHOTO_LISTS[self.name]} {rest}"
        return self.index.database.column(sql, parameters)


def count_photos(index: Index) -> int:
    """SQLite counts a whole table many times faster than the rows that meet a condition."""
    sql = "SELECT (SELECT count(*) FROM photos) - (SELECT count(*) FROM photos WHERE NOT usable)"
    return int(index.database.value(sql))


def fold(text: str) -> str:
    """Without case and accents, so that "zurich" is in "Zürich"."""
    if text.isascii():
        return text.lower()
    text = _MARKS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    for stroked, plain in _STROKES.items():
        text = text.replace(stroked, plain)
    return text


def find_photos(index: Index, text: str, start: int, size: int) -> Page[int]:
    """The photos that have every word of `text` in their folder or name, in order of path."""
    words, database = fold(text).split(), index.database
    unusable: dict[bytes, set[bytes]] = {}
    for folder, name in database.execute("SELECT folder, name FROM photos WHERE NOT usable"):
        unusable.setdefault(folder, set()).add(name)
    # A folder's names come as one string, which takes a tenth of the time of a row for each.
    rows = database.execute(
        "SELECT folder, CAST(group_concat(name, char(0)) AS BLOB) FROM photos GROUP BY 1"
    )
    total, found = 0, []
    for folder, joined in rows:
        places = _matching(folder, joined, words)
        if gone := unusable.get(folder):
            names = joined.split(b"\0")
            places = [place for place in places if names[place] not in gone]
        if wanted := places[max(0, start - total) : max(0, start + size - total)]:
            names = joined.split(b"\0")
            found += [(folder, names[place]) for place in wanted]
        total += len(places)
        if total > start + size + _COUNTED:
            break
    if not found and start:
        return find_photos(index, text, last_start(start, size, total), size)
    sql = "SELECT id FROM photos WHERE folder = ? AND name = ?"
    ids = [photo for path in found for photo in database.column(sql, path)]
    page = page_at(ids, start, size, total)
    if total > start + size + _COUNTED:
        return page._replace(total=None if words else count_photos(index))
    return page


def _matching(folder: bytes, joined: bytes, words: Sequence[str]) -> Sequence[int]:
    """The places, among a folder's joined names, of those that match."""
    path, count = _folded(folder) + os.sep, joined.count(0) + 1
    if not (words := [word for word in words if word not in path]):
        return range(count)
    names = joined.lower().decode() if joined.isascii() else _folded(joined)
    # A word may run from the folder on into the name.
    if any(word.rpartition(os.sep)[2] not in names for word in words):
        return ()
    places: Sequence[int] = range(count)
    split = names.split("\0")
    for word in words:
        texts = [path + name for name in split] if os.sep in word else split
        places = [place for place in places if word in texts[place]]
    return places


@lru_cache(maxsize=20_000)
def _folded(name: bytes) -> str:
    return fold(os.fsdecode(name))


class Shared(NamedTuple):
    """The spares in one folder whose keepers are in one other folder, or in the same."""

    folder: bytes
    keepers: bytes
    count: int  # type: ignore[assignment]
    size: int


def shared_folders(index: Index, text: str = "") -> list[Shared]:
    """Those whose spares' folder has every word of `text`."""
    sql = (
        f"SELECT own_folder, keeper_folder, count(*), sum(spare_bytes) FROM {_SPARES} GROUP BY 1, 2"
    )
    words, rows = fold(text).split(), index.database.execute(sql, ("copy",))
    return [Shared._make(row) for row in rows if _has_all(row[0], words)]


def spares_in(index: Index, pairs: Iterable[Shared], column: str) -> Iterator[int]:
    """The spares' ids, or with the column `group_id` those of their groups."""
    sql = (
        f"SELECT json_group_array({column}) FROM {_SPARES} AND own_folder = ? AND keeper_folder = ?"
    )
    for pair in pairs:
        yield from json.loads(index.database.value(sql, ("copy", pair.folder, pair.keepers)))


def groups_in_folders(index: Index, kind: str, text: str) -> set[int]:
    """The groups with a member in a folder that has every word of `text`."""
    sql = f"SELECT own_folder, json_group_array(group_id) FROM {_MEMBERS} GROUP BY role, 1"
    words, rows = fold(text).split(), index.database.execute(sql, (kind,))
    return {group for folder, ids in rows if _has_all(folder, words) for group in json.loads(ids)}


def group_page(
    index: Index,
    kind: str,
    order: str,
    among: Collection[int] | None,
    start: int,
    size: int,
    stays: Sequence[int] = (),
) -> Page[int]:
    """The groups in `stays` come first while they last, whatever their place in the order now."""
    database, groups = index.database, "FROM groups WHERE kind = ? AND size > 0"
    sql = f"SELECT id FROM groups WHERE id {_AMONG} AND +kind = ? AND size > 0"
    staying = set(database.column(sql, (json.dumps(stays), kind)))
    parameters: tuple[Any, ...] = (kind,)
    if among is None:
        total = index.links.count_groups(kind)
    else:
        total, groups = len(among), f"{groups} AND +id {_AMONG}"
        parameters += (json.dumps(sorted(among)),)
    start = last_start(start, size, total)
    sql = f"SELECT id {groups} ORDER BY {_GROUP_ORDERS[order]} LIMIT ? OFFSET ?"
    listed = database.column(sql, (*parameters, size, start))
    ids = dict.fromkeys([*(group for group in stays if group in staying), *listed])
    return page_at(list(ids)[:size], start, size, total)


def first_paths(journal: Journal, run: int, count: int) -> list[Path]:
    sql = "SELECT DISTINCT path FROM steps WHERE run = ? ORDER BY path LIMIT ?"
    return [Path(os.fsdecode(path)) for path in journal.database.column(sql, (run, count))]


def newer_runs(journal: Journal, start: int, size: int) -> int:
    """The start of the page before that of the runs below `start`."""
    sql = (
        "SELECT id FROM runs WHERE id >= ? AND EXISTS (SELECT 1 FROM steps WHERE run = runs.id)"
        " ORDER BY id LIMIT 1 OFFSET ?"
    )
    return int(journal.database.value(sql, (start, size)) or 0)


def _has_all(folder: bytes, words: Sequence[str]) -> bool:
    return all(word in _folded(folder) for word in words)

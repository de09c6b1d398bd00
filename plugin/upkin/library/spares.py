"""The index's spares with their keepers, by the thousand, and taking spares out of their groups."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from upkin.library.index import Index

_PATHS_AT_ONCE = 1000
_AMONG = "IN (SELECT value FROM json_each(?1))"


class File(NamedTuple):
    """A photo as it was compared. The orientations are EXIF's numbers."""

    id: int
    folder: str
    name: str
    path: str
    size: int
    mtime: int
    content: bytes
    shape: float
    embedded: int
    shown: int
    upright: int
    picture: bytes | None


class Pair(NamedTuple):
    spare: File
    keeper: File
    reason: str
    has_other_names: bool
    """Whether the index has the spare's bytes under a path that is no member of the group."""


def spares_with_keepers(index: Index, paths: Sequence[Path]) -> list[Pair]:
    """In the groups that have a member among or below these paths."""
    groups: set[int] = set()
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        groups.update(index.links.group_ids("copy", paths[start : start + _PATHS_AT_ONCE]))
    columns = (
        "{0}.id, {0}.folder, {0}.name, {0}.size, {0}.mtime, {0}.content,"
        " 1.0 * {0}.width / {0}.height, {0}.embedded, coalesce({0}.shown, {0}.embedded),"
        " {0}.upright, {0}.picture"
    )
    rows = index.database.execute(
        f"SELECT {columns.format('s')}, {columns.format('k')}, seat.reason, EXISTS ("
        " SELECT 1 FROM photos t WHERE t.content = s.content AND t.present AND NOT EXISTS ("
        "  SELECT 1 FROM members WHERE photo = t.id AND kind = 'copy' AND place IS NOT NULL))"
        " FROM members best CROSS JOIN members seat USING (group_id)"
        " CROSS JOIN photos s ON s.id = seat.photo CROSS JOIN photos k ON k.id = best.photo"
        f" WHERE best.group_id {_AMONG} AND best.role = 'keep' AND best.place IS NOT NULL"
        " AND seat.role = 'spare' AND seat.place IS NOT NULL AND s.usable AND k.usable"
        " ORDER BY s.folder, s.name",
        (json.dumps(list(groups)),),
    )
    return [Pair(_file(row[:11]), _file(row[11:22]), row[22], bool(row[23])) for row in rows]


def are_still_spare(index: Index, pairs: Sequence[Pair]) -> set[int]:
    """The ids of those spares that are spare against the same keeper at this moment."""
    rows = index.database.execute(
        "SELECT seat.photo, best.photo FROM members seat CROSS JOIN members best USING (group_id)"
        f" WHERE seat.photo {_AMONG} AND seat.role = 'spare' AND seat.place IS NOT NULL"
        " AND best.role = 'keep' AND best.place IS NOT NULL",
        (json.dumps([pair.spare.id for pair in pairs]),),
    )
    keepers = dict(rows)
    return {pair.spare.id for pair in pairs if keepers.get(pair.spare.id) == pair.keeper.id}


def take_out(index: Index, photos: Sequence[int]) -> tuple[list[int], list[int]]:
    """These photos have been set aside. Returns those to tag anew, and those to regroup.

    A role is held against the keeper alone, so the others keep theirs and nothing is compared. A
    group in which no spare is left is put on the list to regroup, unless it has ended.
    """
    execute, these = index.database.execute, (json.dumps(photos),)
    with index.transaction():
        index.photos.mark_absent(photos)
        # They are not to be looked for: a new file with their bytes is another copy.
        places = f"SELECT folder, name, content FROM photos WHERE id {_AMONG}"
        execute(f"DELETE FROM departures WHERE (folder, name, content) IN ({places})", these)
        left = index.database.column(
            f"UPDATE members SET place = NULL WHERE photo {_AMONG} AND role = 'spare'"
            " AND place IS NOT NULL RETURNING group_id",
            these,
        )
        execute(
            f"UPDATE photos SET linking = 0 WHERE id {_AMONG} AND NOT EXISTS"
            " (SELECT 1 FROM members WHERE photo = id AND place IS NOT NULL)",
            these,
        )
        groups = (json.dumps(left),)
        seated = f"FROM members WHERE group_id {_AMONG} AND place IS NOT NULL"
        tagged = index.database.column(
            f"UPDATE photos SET stamp = NULL WHERE id IN (SELECT photo {seated}) AND usable"
            " AND (seen IS NOT NULL OR pending IS NOT NULL OR xmp) RETURNING id",
            groups,
        )
        execute(
            "UPDATE groups SET (size, spares, spare_bytes) = (SELECT"
            " iif(count(*) > 1, count(*), 0), total(role = 'spare'), total(spare_bytes)"
            f" FROM members WHERE group_id = groups.id AND place IS NOT NULL) WHERE id {_AMONG}",
            groups,
        )
        ended = f"SELECT id FROM groups WHERE id {_AMONG} AND size = 0"
        execute(f"UPDATE members SET place = NULL WHERE group_id IN ({ended})", groups)
        listed = index.database.column(
            f"INSERT OR IGNORE INTO to_regroup SELECT photo {seated}"
            " AND (SELECT spares FROM groups WHERE id = group_id) = 0 RETURNING photo",
            groups,
        )
    return tagged, listed


def _file(row: Sequence) -> File:
    folder, name = os.fsdecode(row[1]), os.fsdecode(row[2])
    return File(row[0], folder, name, folder.rstrip(os.sep) + os.sep + name, *row[3:])

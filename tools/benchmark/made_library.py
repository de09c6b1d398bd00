"""A library of a few real photos, and of any number that are only rows with random descriptors."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest import mock

from PIL import Image

import upkin
from tools.benchmark.running import environment
from tools.options import Options
from upkin.library.storage import open_storage
from upkin.linking.search import refresh_search

REAL = 150
LARGE = 100_000

# Of ten photos, one is a spare, one is to turn or in doubt, and one is turned or left alone. Of a
# hundred, four are in a scene. A folder has 200, and nine spares of ten are in a backup of it.
# One in a thousand is a scanned page.
_ROWS = """
WITH RECURSIVE n(i) AS (SELECT :first UNION ALL SELECT i + 1 FROM n WHERE i < :last),
made AS (
    SELECT i, i % 10 = 3 AS spare, iif(i % 10 = 3, i - 1, i) AS shot,
        CASE WHEN i % 10 = 0 THEN iif(i % 50 < 30, 'turn', 'unsure') ELSE 'upright' END AS status,
        iif(i % 10 = 0 AND i % 50 < 40, 90, 0) AS turn,
        CASE i % 20 WHEN 5 THEN 'applied' WHEN 15 THEN 'dismissed' END AS decided
    FROM n
)
INSERT INTO photos (
    id, folder, name, size, mtime, model, versions, content, format, width, height, embedded,
    upright, probability, sure, sideways, miniature, status, turn, confidence, decided, shown, stamp
)
SELECT i,
    CAST(:root || CASE WHEN NOT spare THEN '/Pictures' WHEN i % 100 = 3 THEN '/Downloads'
        ELSE '/Backup' END || iif(i % 100 = 3, '', printf(
            '/%d/%s %d', 1990 + i / 20000, iif(i / 200 % 7, 'Roll', 'Zürich'), i / 200
        )) AS BLOB),
    CAST(printf(iif(i / 200 % 20, 'IMG_%07d.JPG', 'Fête %07d.jpg'), i) AS BLOB),
    30000 + shot * 7919 % 30000, 1000000000, :model, '', CAST(printf('%016d', shot) AS BLOB),
    'JPEG', 4000, 3000, 1, iif(turn, 6, 1), 0.99, status != 'unsure', 0.01, zeroblob(144),
    status, turn, 0.99, decided, iif(decided = 'applied', 6, 1), ''
FROM made
"""
_MADE = "FROM photos WHERE id BETWEEN :first + 10 AND :last - 10"
_SEATS = (
    "INSERT INTO members"
    " (photo, kind, group_id, place, role, reason, spare_bytes, own_folder, keeper_folder)"
)
_FILLING = (
    _ROWS,
    "UPDATE photos SET details = (SELECT details FROM photos"
    " WHERE usable AND json_array_length(details, '$.prints') > 0)"
    " WHERE id > :first AND id % 1000 = 1",
    "INSERT INTO prints (page, versions, place, compared, model, descriptor)"
    " SELECT content, photos.versions, place, 1, one.model, descriptor"
    " FROM photos, (SELECT * FROM prints LIMIT 1) AS one"
    " WHERE photos.id > :first AND photos.id % 1000 = 1",
    "INSERT INTO descriptors (photo, model, data) SELECT id, model, randomblob(:length)"
    " FROM photos WHERE id >= :first",
    "REPLACE INTO facts SELECT 'prints compared', max(serial) FROM descriptors",
    "INSERT INTO groups (id, kind, size, spares, spare_bytes)"
    f" SELECT id, 'copy', 2, 1, size {_MADE} AND id % 10 = 2",
    f"{_SEATS} SELECT id, 'copy', id - id % 2, id % 2, iif(id % 2, 'spare', 'keep'), 'identical',"
    " size * (id % 2), folder,"
    " (SELECT folder FROM photos AS k WHERE k.id = photos.id - photos.id % 2)"
    f" {_MADE} AND id % 10 IN (2, 3)",
    f"INSERT INTO groups (id, kind, size) SELECT id, 'scene', 4 {_MADE} AND id % 100 = 46",
    f"{_SEATS} SELECT id, 'scene', id / 100 * 100 + 46, id % 100 - 46,"
    " iif(id % 100 = 47, 'best', 'frame'), '', 0, folder, folder"
    f" {_MADE} AND id % 100 BETWEEN 46 AND 49",
)


class MadeLibrary(NamedTuple):
    home: Path
    real: Path
    """The folder of the real photos, among which are these four."""
    sideways: Path
    keeper: Path
    spare: Path
    page: Path


def made_libraries(options: Options) -> Iterator[MadeLibrary]:
    """A small one and a `LARGE` one. Each is that of this process and its children for a while."""
    for count in (0, LARGE):
        with TemporaryDirectory(dir=options.cache) as name:
            home, real, made = (Path(name, part) for part in ("home", "real", "made"))
            with mock.patch.dict(os.environ, environment(home)):
                paths = scan_real(options, real)
                if count:
                    fill(made, paths[0], count)
                    _create_files(made)
                with upkin.Library() as library:
                    told = [r.path for r in library.scan(paths[30:REAL]) if r.status == "turn"]
                page = min((real / "Scans").glob("*.jpg"))
                yield MadeLibrary(home, real, Path(told[0]), paths[0], paths[REAL], page)


def scan_real(options: Options, folder: Path) -> list[Path]:
    """Half lie sideways, and the first thirty have a backup."""
    paths = []
    for name in ("Pictures", "Backup", "Scans"):
        (folder / name).mkdir(parents=True)
    for number, source in enumerate(sorted(options.data.glob("photos/check/*/*"))[:REAL]):
        paths.append(folder / "Pictures" / f"IMG_{number:04}.jpg")
        Image.open(source).rotate(90 * (number % 2), expand=True).save(paths[-1])
    paths += [Path(shutil.copy(path, folder / "Backup")) for path in paths[:30]]
    for scan in options.data.glob("photos/scans/*"):
        shutil.copyfile(scan, folder / "Scans" / scan.name)
    with upkin.Library() as library:
        library.scan(folder)
    return paths


def fill(root: Path, like: Path, count: int) -> None:
    """Add rows for `count` photos under `root`, and a history of their turns."""
    with open_storage() as library:
        index, photo = library.index, library.index.photos.at(like)
        assert photo
        words = {"first": 1000, "last": 1000 + count, "root": str(root), "model": photo.model}
        words["length"] = len(index.photos.descriptor(photo.id) or b"")
        with index.transaction():
            for statement in _FILLING:
                index.database.execute(statement, words)  # type: ignore[arg-type]
        refresh_search(index)
        history = library.journal.history
        for size in (count // 20, count // 10, *[1] * 20):
            with history.run("apply"), library.journal.database.transaction():
                for number in range(size):
                    history.record("turn", root / f"IMG_{number:07}.JPG", bytes(16), {})


def _create_files(root: Path) -> None:
    """Give the made rows files without content, which pass for unchanged while none is read."""
    with open_storage() as library:
        photos = library.index.photos
        for (number,) in library.index.database.execute("SELECT id FROM photos").fetchall():
            if (photo := photos.get(number)).path.is_relative_to(root):
                photo.path.parent.mkdir(parents=True, exist_ok=True)
                with photo.path.open("wb") as file:
                    file.truncate(photo.size)
                os.utime(photo.path, ns=(photo.mtime, photo.mtime))

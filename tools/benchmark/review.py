"""Each screen and action of the review page, on a few photos and then among 500,000.

The few are real and scanned. The rest are rows of the index with random descriptors, and get a
file only if a page shows them. It needs 2 GB of disk. REVIEW_PHOTOS sets another number.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest import mock

from PIL import Image

import upkin
from tools.options import Options
from tools.tables import print_table
from upkin.library import photo as indexed
from upkin.library.storage import open_storage
from upkin.linking.search import refresh_search
from upkin.review.address import Address
from upkin.review.server import ReviewServer

PHOTOS = int(os.environ.get("REVIEW_PHOTOS", 500_000))
LIMIT = 0.2
_RUNS = 5
_REAL = 150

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


def run(options: Options) -> None:
    with (
        TemporaryDirectory(dir=options.cache) as folder,
        mock.patch.dict(os.environ, UPKIN_HOME=os.path.join(folder, "home")),
    ):
        real = _scan_real(options, Path(folder).resolve() / "real")
        few = _measure(real, 0)
        _fill(Path(folder).resolve() / "made", real[0])
        many = _measure(real, PHOTOS)
    rows = [
        [name, f"{1000 * few[name]:.0f} ms", f"{1000 * took:.0f} ms", f"{took / few[name]:.1f}×"]
        for name, took in many.items()
    ]
    header = ["Request", f"{len(real)} photos", f"{PHOTOS:,} photos", "Ratio"]
    print_table(f"The review page: the median of {_RUNS} answers over HTTP", header, rows)
    over = [name for name, took in many.items() if took > LIMIT]
    print(f"\nOver {1000 * LIMIT:.0f} ms: {', '.join(over) or 'none'}.")


def _scan_real(options: Options, folder: Path) -> list[Path]:
    """Half lie sideways, and the first thirty have a backup."""
    paths = []
    for name in ("Pictures", "Backup"):
        (folder / name).mkdir(parents=True)
    for number, source in enumerate(sorted(options.data.glob("photos/check/*/*"))[:_REAL]):
        paths.append(folder / "Pictures" / f"IMG_{number:04}.jpg")
        Image.open(source).rotate(90 * (number % 2), expand=True).save(paths[-1])
    paths += [Path(shutil.copy(path, folder / "Backup")) for path in paths[:30]]
    shutil.copytree(
        options.data / "photos" / "scans", folder / "Scans", copy_function=shutil.copyfile
    )
    with upkin.Library() as library:
        library.scan(folder)
    return paths


def _fill(root: Path, like: Path) -> None:
    with open_storage() as library:
        index, photo = library.index, library.index.photos.at(like)
        assert photo
        words = {"first": 1000, "last": 1000 + PHOTOS, "root": str(root), "model": photo.model}
        words["length"] = len(index.photos.descriptor(photo.id) or b"")
        with index.transaction():
            for statement in _FILLING:
                index.database.execute(statement, words)  # type: ignore[arg-type]
        refresh_search(index)
        history = library.journal.history
        for size in (PHOTOS // 20, PHOTOS // 10, *[1] * 20):
            with history.run("apply"), library.journal.database.transaction():
                for number in range(size):
                    history.record("turn", root / f"IMG_{number:07}.JPG", bytes(16), {})


def _measure(real: list[Path], size: int) -> dict[str, float]:
    def create(path: Path, size: int, mtime: int) -> bool:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(real[0].read_bytes().ljust(size, b"\0")[:size])
            os.utime(path, ns=(mtime, mtime))
        return True

    # Most rows have no file, which the page would soon notice.
    with mock.patch("upkin.review.following.Follower.look_soon"), ReviewServer() as server:
        visit = _Visit(server.address)
        for name, path in _screens(visit, real, size):
            with mock.patch.object(indexed, "is_unchanged", create):
                visit.ask("GET", path)
            for _ in range(_RUNS):
                visit.ask("GET", path, name)
        for _ in range(_RUNS):
            for name, address in _actions(real):
                run = json.loads(visit.ask("POST", address(), name))["run"]
                visit.ask("POST", f"history/{run}/undo", f"… and undo: {name.lower()}")
                while json.loads(visit.ask("GET", "status"))["jobs"].strip():
                    time.sleep(0.05)  # a large undo goes on in the background
    return {name: median(times) for name, times in visit.times.items()}


def _screens(visit: "_Visit", real: list[Path], size: int) -> Iterator[tuple[str, str]]:
    pair = re.findall('id="pair-(.*?)"', visit.ask("GET", "groups/copy/folders"))[0]
    yield from {
        "Overview": "",
        "What an open page keeps asking": "status",
        "Turns": "turns/confident",
        "Turns, a page in the middle": f"turns/confident?start={size // 2}",
        "Turned": "turns/turned",
        "Copies by space": "groups/copy",
        "Copies by size, a late page": f"groups/copy?order=size&start={size // 11}",
        "Copies, filtered to a few folders": "groups/copy?folder=backup+1990"
        if size
        else "groups/copy?folder=backup",
        "Copies, filtered to nearly all": "groups/copy?folder=pictures",
        "Copies by folder": "groups/copy/folders",
        "Copies of two folders": f"groups/copy?pair={pair}",
        "Asking to set all aside": "groups/copy/aside",
        "Scenes": "groups/scene",
        "Pages": "pages",
        "Photos, a late page": f"similar?start={size - 200}",
        "Search, few found": "similar?q=zurich+fete",
        "Search, nearly all found": "similar?q=img+jpg",
        "Similar photos": f"similar/{_key(real[0])}",
        "History": "history",
    }.items()


def _actions(real: list[Path]) -> Iterator[tuple[str, Callable[[], str]]]:
    yield "Turn", lambda: f"photos/show?as={_key(real[41])}:6"
    yield "Leave as it is", lambda: f"photos/show?as={_key(real[41])}:1"
    page = "&".join(f"as={_key(path)}:8" for path in real[30:_REAL][1::2])
    yield "Accept a page of 60", lambda: f"photos/show?{page}"
    yield "Choose a keeper", lambda: f"photos/{_key(real[-1])}/keep"
    yield "Not the same", lambda: f"photos/{_key(real[-1])}/separate/copy"
    yield "Set a spare aside", lambda: f"photos/{_key(real[-2])}/aside"


def _key(path: Path) -> str:
    photo = upkin.Library().photo_at(path)
    assert photo
    return photo.key


class _Visit:
    def __init__(self, address: Address) -> None:
        self._address = address
        self.times: dict[str, list[float]] = {}

    def ask(self, method: str, path: str, name: str = "") -> str:
        start, address = time.perf_counter(), self._address
        ours = {"Origin": address.origin, "Accept": "application/json"}
        with closing(HTTPConnection("127.0.0.1", address.port)) as server:
            server.request(method, f"/{address.token}/{path}", headers=ours)
            answer = server.getresponse()
            text = answer.read().decode()
        assert answer.status == 200, (path, answer.status, text)
        if name:
            self.times.setdefault(name, []).append(time.perf_counter() - start)
        return text

"""Each screen and action of the review page, on a few photos and then among 500,000.

The few are real and scanned. The rest are rows of the index with random descriptors, and get a
file only if a page shows them. It needs 2 GB of disk. REVIEW_PHOTOS sets another number.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest import mock

import upkin
from tools.benchmark.made_library import REAL, fill, scan_real
from tools.options import Options
from tools.tables import print_table
from upkin.library import photo as indexed
from upkin.review.address import Address
from upkin.review.server import ReviewServer

PHOTOS = int(os.environ.get("REVIEW_PHOTOS", 500_000))
LIMIT = 0.2
_RUNS = 5


def run(options: Options) -> None:
    with (
        TemporaryDirectory(dir=options.cache) as folder,
        mock.patch.dict(os.environ, UPKIN_HOME=os.path.join(folder, "home")),
    ):
        real = scan_real(options, Path(folder).resolve() / "real")
        few = _measure(real, 0)
        fill(Path(folder).resolve() / "made", real[0], PHOTOS)
        many = _measure(real, PHOTOS)
    rows = [
        [name, f"{1000 * few[name]:.0f} ms", f"{1000 * took:.0f} ms", f"{took / few[name]:.1f}×"]
        for name, took in many.items()
    ]
    header = ["Request", f"{len(real)} photos", f"{PHOTOS:,} photos", "Ratio"]
    print_table(f"The review page: the median of {_RUNS} answers over HTTP", header, rows)
    over = [name for name, took in many.items() if took > LIMIT]
    print(f"\nOver {1000 * LIMIT:.0f} ms: {', '.join(over) or 'none'}.")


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
    page = "&".join(f"as={_key(path)}:8" for path in real[30:REAL][1::2])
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

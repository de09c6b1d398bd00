"""Indexing, grouping and searching 100,000 and 1,000,000 photos, analysis aside.

The descriptors are perturbed real ones, and no photo exists: where Upkin would open two files to
see whether they are copies, it is told the answer. It needs 3 GB of disk and 7 GB of memory.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from hashlib import blake2b
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import faiss
import numpy as np

from tools.benchmark.made_photos import CROPPED, RESIZED, made_descriptors
from tools.described import ENGINE, described
from tools.options import Options
from tools.tables import print_table
from upkin import Library
from upkin.core.locations import state_folder
from upkin.core.orientation import Orientation
from upkin.core.progress import Progress
from upkin.core.workers import Workers
from upkin.indexing.analyses import model_name
from upkin.library.index import Index
from upkin.library.links import Looks
from upkin.library.photo import Analysis
from upkin.library.storage import Storage, open_storage
from upkin.linking.link import link_photos
from upkin.linking.pairs import ComparisonJob
from upkin.linking.search import refresh_search, searchable
from upkin.similarity.descriptor import unit
from upkin.similarity.link import COPY, Link
from upkin.similarity.ranking import rank, shortlist, shortlist_size

SIZES = (100_000, 1_000_000)
_QUERIES = 100
_COLD_RUNS = 15
_TOP = 12
_FOLDER = 200


class _Oracle(Workers):
    """In place of the workers: copies are the photos that were given the same landmarks."""

    def map(self, function: Any, jobs: Iterable[Any]) -> Iterator[Any]:
        for job in jobs:
            if isinstance(job, ComparisonJob):
                yield job, Link(COPY, 1) if job.first.landmarks == job.second.landmarks else None
            else:
                yield job, Looks(encoder=b"none")


def real_descriptors(options: Options) -> list[bytes]:
    return described(options, sorted((options.data / "photos" / "check").glob("*/*")))


def run(options: Options) -> None:
    real = real_descriptors(options)
    columns, totals = [], []
    for size in SIZES:
        with empty_home(options) as photos:
            with open_storage() as library:
                seconds = _build(library, photos, real, size)
                totals.append(sum(seconds.values()))
                column = {name: f"{value:.1f} s" for name, value in seconds.items()}
                column["… in all, against the smallest"] = f"{totals[-1] / totals[0]:.1f}×"
                column |= _copies_grouped(library.index, size) | warm_queries(library.index, size)
                column |= _cold(library.index, size, options)
            stored = sum(path.stat().st_size for path in state_folder().rglob("*"))
            columns.append(column | {"Index, bytes a photo": f"{stored / size:,.0f}"})
    print_table(
        "Large libraries, from perturbed real descriptors",
        ["Photos", *(f"{size:,}" for size in SIZES)],
        [[name, *(column[name] for column in columns)] for name in columns[0]],
    )


@contextmanager
def empty_home(options: Options) -> Iterator[Path]:
    """A fresh index for this process and its children. Yields a folder for the photos."""
    with (
        TemporaryDirectory(dir=options.cache) as folder,
        mock.patch.dict(os.environ, UPKIN_HOME=os.path.join(folder, "home")),
    ):
        yield Path(folder).resolve()


def fill(index: Index, folder: Path, real: Sequence[bytes], size: int) -> float:
    """Fill the index as a scan does, but with a transaction a batch. Returns the time for that."""
    model, upright = model_name(ENGINE), Orientation.NORMAL
    (template := folder / "empty").touch()
    stat, number, storing = template.stat(), 0, 0.0
    for batch in made_descriptors(real, size):
        start = time.perf_counter()
        with index.transaction():
            for descriptor in batch:
                path = folder / f"Roll {number // _FOLDER:05}" / f"IMG_{number:07}.JPG"
                content = blake2b(descriptor[:128], digest_size=16).digest()
                analysis = Analysis(
                    content, "JPEG", 4000, 3000, upright, upright, 0.99, True, 0.01, bytes(144)
                )
                index.photos.store(path, stat, model, analysis, descriptor)
                number += 1
        storing += time.perf_counter() - start
    return storing


def _build(library: Storage, folder: Path, real: Sequence[bytes], size: int) -> dict[str, float]:
    """Returns each step's time."""
    index = library.index
    return {
        "Storing": fill(index, folder, real, size),
        "Search files": _timed(lambda: refresh_search(index)),
        "Linking and grouping": _timed(lambda: link_photos(library, _Oracle(), Progress())),
    }


def _copies_grouped(index: Index, size: int) -> dict[str, str]:
    shares = {}
    for name, place in (("Resized copies grouped", RESIZED), ("Crops grouped", CROPPED)):
        # Ids start at 1, so `place` is the id of the original and the next is the copy's.
        groups = [
            [index.links.groups_of(photo).get(COPY) for photo in (original, original + 1)]
            for original in range(place, size, 100)
        ]
        shares[name] = f"{np.mean([a is not None and a == b for a, b in groups]):.1%}"
    return shares


def warm_queries(index: Index, size: int) -> dict[str, str]:
    """Whole queries in a running process, beside faiss on the same embeddings as float32."""
    library, present = searchable(index)
    peer = faiss.IndexFlatIP(library.embedding.shape[1])
    for part in np.array_split(library.embedding, 10):
        peer.add(unit(part))
    upkin = Library()
    ours, theirs, listed, shown = [], [], [], []
    for photo in np.random.default_rng(0).integers(1, size, _QUERIES).tolist():
        query, path = library[photo : photo + 1], _touch_matches(index, photo)
        search = partial(peer.search, unit(query.embedding), _TOP + 1)
        find = partial(upkin.similar, path, _TOP)
        start = time.perf_counter()
        best = [row for row in search()[1][0] if row != photo][:_TOP]
        theirs.append(time.perf_counter() - start)
        ours.append(_timed(find))
        listed.append(np.isin(best, shortlist(query, library, present, shortlist_size(library))))
        shown.append(np.isin(best, [match.photo for match in find().matches]))
    return {
        "Warm query, against faiss `IndexFlatIP`": _ratio(ours, theirs),
        "Its top 12 among those compared in full": f"{np.mean(listed):.1%}",
        "… and in our top 12, after expansion": f"{np.mean(shown):.1%}",
    }


def _cold(index: Index, size: int, options: Options) -> dict[str, str]:
    """A new process each time, with the files in the system's cache and Python's bytecode made."""
    photo = _touch_matches(index, size // 2 + RESIZED)
    bytecode = {"PYTHONPYCACHEPREFIX": str(options.cache / "pyc"), "PYTHONDONTWRITEBYTECODE": ""}
    start = partial(
        subprocess.run, check=True, stdout=subprocess.DEVNULL, env=os.environ | bytecode
    )
    ours, bare = (
        partial(start, [sys.executable, *words])
        for words in (["-m", "upkin", "similar", "--json", str(photo)], ["-c", "import numpy"])
    )
    runs = [(_timed(ours), _timed(bare)) for _ in range(_COLD_RUNS)]
    return {"Cold `upkin similar`, against `import numpy`": _ratio(*zip(*runs, strict=True))}


def _touch_matches(index: Index, photo: int) -> Path:
    """Create empty files for a photo and its matches, since a query skips those that are gone."""
    library, present = searchable(index)
    matches = rank(library[photo : photo + 1], library, present, 4 * _TOP).rows.tolist()
    for record in map(index.photos.get, [photo, *matches]):
        record.path.parent.mkdir(exist_ok=True)
        record.path.touch()
        os.utime(record.path, ns=(record.mtime, record.mtime))
    return index.photos.get(photo).path


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _ratio(ours: Sequence[float], theirs: Sequence[float]) -> str:
    a, b = median(ours), median(theirs)
    return f"{a / b:.2f}× ({1000 * a:.0f} ms / {1000 * b:.0f} ms)"

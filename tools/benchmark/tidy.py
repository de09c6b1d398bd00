"""`upkin tidy` on identical pairs, beside hashing both files of each. It needs 4 GB of disk."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from statistics import median
from unittest.mock import patch

from tools.benchmark.running import UPKIN, environment, measure
from tools.options import Options
from tools.tables import print_table
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.indexing.analyses import LINKS_VERSION, model_name
from upkin.library.storage import open_storage
from upkin.orientation.engines import prepare_engine
from upkin.photos.content import content_key
from upkin.similarity.link import COPY, Difference, Link

_HASHING = """
import hashlib, os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(os.path.join(folder, name), "rb") as file:
            hashlib.file_digest(file, "sha256")
"""
_LIBRARIES = ((10_000, 200_000), (1_000, 2_000_000))
"""Pairs, and the bytes of each file."""
_ROUNDS = 3


def run(options: Options) -> None:
    rows = []
    for pairs, size in _LIBRARIES:
        folder = options.cache / "pairs"
        photos, home, before = folder / "photos", folder / "home", folder / "home before"
        shutil.rmtree(folder, ignore_errors=True)
        _lay_out(options, photos, before, pairs, size)
        rounds = []
        for _ in range(_ROUNDS):
            shutil.rmtree(home, ignore_errors=True)
            shutil.copytree(before, home)
            floor = measure([sys.executable, "-c", _HASHING, photos], home)
            tidy = measure([*UPKIN, "tidy", photos, "--yes"], home)
            if len(list(photos.glob(".upkin-aside/Backup/*/*.jpg"))) != pairs:
                raise RuntimeError("tidy left some spares where they were")
            shutil.rmtree(photos / "Backup")
            (photos / ".upkin-aside/Backup").rename(photos / "Backup")
            rounds.append((floor.wall, tidy.wall, floor.cpu, tidy.cpu))
        shutil.rmtree(folder)
        hashing, tidying, hashing_cpu, tidying_cpu = map(median, zip(*rounds, strict=True))
        ratios = f"{tidying / hashing:.2f}×", f"{tidying_cpu / hashing_cpu:.2f}×"
        rows.append(
            (f"{pairs:,} of {size / 1e6:g} MB", f"{hashing:.1f}", f"{tidying:.1f}", *ratios)
        )
    print_table(
        f"Tidying identical pairs that are in the page cache, median of {_ROUNDS}",
        ("Pairs", "SHA-256 of both, s", "`upkin tidy --yes`, s", "Ratio", "In processor time"),
        rows,
    )


def _lay_out(options: Options, photos: Path, home: Path, pairs: int, size: int) -> None:
    """Twins are only read as bytes, so they share one photo's analysis, and hold noise."""
    prepare_engine("wavelet")
    sample = min((options.data / "photos/camera").glob("*.jpg"))
    analysis, descriptor = analyse(AnalysisJob(sample, "wavelet"))
    noise, twins = os.urandom(size), Link(COPY, 1.0, Difference.IDENTICAL, Difference.IDENTICAL)
    with patch.dict("os.environ", environment(home)), open_storage() as library:
        index = library.index
        index.set_fact("engine", "wavelet")
        index.require_links(LINKS_VERSION)
        with index.transaction():
            for number in range(pairs):
                for top in ("Pictures", "Backup"):
                    path = photos / top / f"roll {number // 100:03}" / f"IMG_{number:05}.jpg"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(number.to_bytes(8) + noise[8:])
                    own = replace(analysis, content=content_key(path), upright=analysis.embedded)
                    photo = index.photos.store(
                        path, path.stat(), model_name("wavelet"), own, descriptor
                    )
                    index.links.regroup_later([photo])
                index.links.add([(own.content, own.content, twins)])
            index.database.execute("UPDATE photos SET linking = 0")
    measure([*UPKIN, "scan", photos, "--engine", "wavelet"], home)
    os.sync()

"""Scanning a backup of a folder that has been scanned, beside its first scan and beside hashing."""

import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tools.benchmark.running import UPKIN, measure
from tools.options import Options
from tools.tables import print_table

_HASHING = """
import hashlib, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.[jJ][pP][gG]"):
    with open(path, "rb") as file:
        hashlib.file_digest(file, "sha256")
"""
_SETS = {"Camera JPEGs": "camera", "Small JPEGs": "rolls"}
_ROUNDS = 3


def run(options: Options) -> None:
    rows = [
        (name, *_measure(options.data / "photos" / folder, options))
        for name, folder in _SETS.items()
    ]
    print_table(
        f"A backup of a scanned folder: processor seconds, median of {_ROUNDS}",
        ("", "Files", "First scan", "The backup", "Hashing it", "Against the first scan"),
        rows,
    )


def _measure(photos: Path, options: Options) -> list[object]:
    with TemporaryDirectory(dir=options.cache) as name:
        backup, home, scanned = (Path(name, part) for part in ("backup", "home", "scanned"))
        shutil.copytree(photos, backup)
        first = measure([*UPKIN, "scan", photos, "--json"], scanned)
        again, hashing = [], []
        for _ in range(_ROUNDS):
            shutil.rmtree(home, ignore_errors=True)
            shutil.copytree(scanned, home)
            again.append(measure([*UPKIN, "scan", backup], home).cpu)
            hashing.append(measure([sys.executable, "-c", _HASHING, backup], home).cpu)
    seconds = first.cpu, median(again), median(hashing)
    files = len(first.output.splitlines())
    return [files, *(f"{each:.2f}" for each in seconds), f"{seconds[1] / seconds[0]:.2f}×"]

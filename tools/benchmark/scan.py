"""A whole scan of real camera JPEGs, beside perceptual hashes on the same files.

There are few such files, and Upkin would know a repeated one. So each repeat has its own index.
What a photo costs in a long scan is measured with a `Library` that has its models loaded.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import median
from unittest import mock

import cv2
import numpy as np
import pdqhash
from PIL import Image

import upkin
from tools.benchmark.running import FLOORS, UPKIN, Cost, cpu_used, environment, measure
from tools.evaluate.copy_peers import has_imagededup, imagededup
from tools.options import Options
from tools.tables import print_table
from upkin.features.backbone.network import Backbone
from upkin.features.backbone.weights import prepare

_REPEATS = 7


def camera_files(options: Options) -> list[Path]:
    return sorted((options.data / "photos" / "camera").glob("*.jpg"))


def run(options: Options) -> None:
    files = camera_files(options)
    cv2.setNumThreads(1)
    with upkin.Library(jobs=1) as library:
        _scan_warm(library, files)
        rounds = [_round(library, files) for _ in range(_REPEATS)]
    phash = [each.pop("phash") for each in rounds]
    rows = [("`imagehash.phash(Image.open(f))`", f"{1000 * median(phash):.0f}", "1.00×")]
    for name in rounds[0]:
        times = np.array([each[name] for each in rounds])
        rows.append((name, f"{1000 * median(times):.0f}", f"{median(times / phash):.2f}×"))
    peers = {"pdqhash": _cpu_each(_pdq, files)}
    if has_imagededup():
        peers["imagededup's CNN"] = _imagededup_each(files)
    rows += [(name, f"{1000 * t:.0f}", f"{t / median(phash):.2f}×") for name, t in peers.items()]
    print_table(
        f"Processor time for each of {len(files)} camera JPEGs, median of {_REPEATS}",
        ("", "ms", "Against phash"),
        rows,
    )
    print(f"\nPeak memory with two workers: {_scan(files, '--jobs', '2').peak_memory / 1e6:.0f} MB")


def _round(library: upkin.Library, files: Sequence[Path]) -> dict[str, float]:
    """Seconds for a photo, all taken within moments of each other."""
    # In a process of its own: what else a process has allocated can slow pHash by a third.
    with tempfile.TemporaryDirectory() as home:
        script, twice = (
            measure([sys.executable, "-c", FLOORS["pHash"], *some], Path(home)).cpu
            for some in (files, [*files, *files])
        )
    return {
        "phash": (twice - script) / len(files),
        "… as a script, with its start-up": script / len(files),
        "A scan, with the models loaded": _scan_warm(library, files) / len(files),
        "… the whole command": _scan(files, "--jobs", "1").cpu / len(files),
        "A decode at one-eighth size alone": _cpu_each(_decode_reduced, files),
        "… and one look of the backbone": _cpu_each(_decode_and_look, files),
    }


def _scan_warm(library: upkin.Library, files: Sequence[Path]) -> float:
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, environment(Path(home))),
    ):
        before = cpu_used(os.getpid())
        library.scan(files)
        return cpu_used(os.getpid()) - before


def _scan(files: Sequence[Path], *options: str) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        return measure([*UPKIN, "scan", *files, *options], Path(home), memory=True)


def _cpu_each(work: Callable[[Path], object], files: Sequence[Path]) -> float:
    work(files[0])
    started = time.process_time()
    for file in files:
        work(file)
    return (time.process_time() - started) / len(files)


def _imagededup_each(files: Sequence[Path]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            Path(folder, file.name).symlink_to(file)
        return imagededup(Path(folder), Path(folder, "encodings.npy")) / len(files)


def _pdq(file: Path) -> object:
    return pdqhash.compute(np.asarray(Image.open(file).convert("RGB")))


def _decode_reduced(file: Path) -> Image.Image:
    image = Image.open(file)
    image.draft("RGB", (image.width // 8, image.height // 8))
    image.load()
    return image


def _decode_and_look(file: Path) -> object:
    return _backbone().look(np.asarray(_decode_reduced(file)))


@cache
def _backbone() -> Backbone:
    return Backbone(prepare())

"""A whole scan of real camera JPEGs, beside perceptual hashes on the same files.

There are few such files, and Upkin would know a repeated one. So each repeat has its own index,
and what one more photo costs is told apart from what it costs to start.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import imagehash
import numpy as np
import pdqhash
from PIL import Image

from tools.benchmark.running import FLOORS, UPKIN, Cost, measure
from tools.evaluate.copy_peers import has_imagededup, imagededup
from tools.options import Options
from tools.tables import print_table
from upkin.orientation.engines import prepare_engine

_REPEATS = 7


def camera_files(options: Options) -> list[Path]:
    return sorted((options.data / "photos" / "camera").glob("*.jpg"))


def run(options: Options) -> None:
    files = camera_files(options)
    prepare_engine("full")
    with tempfile.TemporaryDirectory() as scratch:
        # Two photos that need no more than a first look: the least that loads all that a scan does.
        small = [Path(scratch, f"{number}.jpg") for number in range(2)]
        for target, source in zip(small, files[-2:], strict=True):
            Image.open(source).reduce(16).save(target)
        rounds = [_round(files, small) for _ in range(_REPEATS)]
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


def _round(files: Sequence[Path], small: Sequence[Path]) -> dict[str, float]:
    """Seconds for a photo, all taken within moments of each other."""
    count, further = len(files), len(files) - len(small)
    with tempfile.TemporaryDirectory() as home:
        script = measure([sys.executable, "-c", FLOORS["pHash"], *files], Path(home)).cpu
    whole, start = (_scan(some, "--jobs", "1").cpu for some in (files, small))
    # The small scan stands for two of the photos in all but their decoding.
    decode = _cpu_each(_decode_reduced, files)
    return {
        "phash": _cpu_each(_phash, files),
        "… as a script, with its start-up": script / count,
        "`upkin scan`, without its start-up": (whole - start - decode * len(small)) / further,
        "… the whole command": whole / count,
        "A decode at one-eighth size alone": decode,
    }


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


def _phash(file: Path) -> object:
    return imagehash.phash(Image.open(file))


def _pdq(file: Path) -> object:
    return pdqhash.compute(np.asarray(Image.open(file).convert("RGB")))


def _decode_reduced(file: Path) -> object:
    image = Image.open(file)
    image.draft("RGB", (image.width // 8, image.height // 8))
    return image.load()

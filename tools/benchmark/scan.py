"""A whole scan of camera-sized JPEGs, beside perceptual hashes on the same files."""

import resource
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from unittest.mock import patch

import imagehash
import numpy as np
import pdqhash
from PIL import Image

from tools.benchmark.camera_set import PHOTOS, camera_set
from tools.benchmark.running import UPKIN, Cost, environment, measure
from tools.evaluate.copy_peers import has_imagededup, imagededup
from tools.options import Options
from tools.tables import print_table
from upkin.core.progress import Progress
from upkin.core.workers import Workers
from upkin.library.library import open_library
from upkin.linking.link import link_photos
from upkin.orientation.engines import prepare_engine
from upkin.photos.decode import read_photo
from upkin.similarity.landmarks import find_landmarks

_SLOW_PEERS_TAKE_EVERY = 10


def run(options: Options) -> None:
    folder = camera_set(options)
    files = sorted(folder.glob("*.jpg"))
    prepare_engine("full")
    floor = _cpu_each(_decode_reduced, files)  # which also brings the files into the page cache
    phash = _cpu_each(_phash, files)
    with tempfile.TemporaryDirectory() as scratch:
        one = _scan(folder, Path(scratch, "one"), "--jobs", "1")
        two = _scan(folder, Path(scratch, "two"), "--jobs", "2")
        classic = _scan(folder, Path(scratch, "classic"), "--jobs", "1", "--engine", "classic")
        grouping = _grouping(Path(scratch, "one"), files)
    few = files[::_SLOW_PEERS_TAKE_EVERY]
    to_whole_set = phash / _cpu_each(_phash, few)
    times = {
        "`imagehash.phash(Image.open(f))`": phash,
        "`upkin scan`, one worker": one.cpu / PHOTOS,
        "`upkin scan`, two workers": two.cpu / PHOTOS,
        "`upkin scan --engine classic`": classic.cpu / PHOTOS,
        "pdqhash": _cpu_each(_pdq, few) * to_whole_set,
        "A decode at one-eighth size alone": floor,
    }
    if has_imagededup():
        times["imagededup's CNN"] = _imagededup_each(few) * to_whole_set
    print_table(
        f"Processor time for each of {PHOTOS} JPEGs of 8 to 24 MP",
        ("", "ms", "Against phash"),
        [(name, f"{1000 * each:.0f}", f"{each / phash:.2f}×") for name, each in times.items()],
    )
    print_table(
        "The same scans",
        ("", "Measured"),
        [
            ("Throughput of two workers against one", f"{one.wall / two.wall:.2f}×"),
            ("Peak memory with two workers", f"{two.peak_memory / 1e6:.0f} MB"),
            ("What grouping adds to a scan", f"{grouping / (one.cpu - grouping):.1%}"),
        ],
    )


def _scan(folder: Path, home: Path, *options: str) -> Cost:
    return measure([*UPKIN, "scan", folder, *options], home, memory=True)


def _grouping(home: Path, files: Sequence[Path]) -> float:
    """Processor time of the link stage, run again, and of the keypoints that only it uses."""
    pictures = [read_photo(file).pixels for file in files]
    with patch.dict("os.environ", environment(home)), open_library() as library:
        library.index.database.execute("UPDATE photos SET linking = 1")
        started = _cpu_with_children()
        for pixels in pictures:
            find_landmarks(pixels)
        with Workers(1) as workers:
            link_photos(library, workers, Progress())
        return _cpu_with_children() - started


def _cpu_with_children() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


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

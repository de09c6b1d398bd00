"""The watcher: how soon a copied photo has its tag, what idling costs, and a flood of files."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from PIL import Image, ImageOps

from tools.benchmark.large_tree import FILES, large_tree
from tools.benchmark.running import UPKIN, cpu_used, environment, resident_memory
from tools.benchmark.scan import camera_files
from tools.options import Options
from tools.tables import print_table
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.watch.timing import Timing

_FLOOD = 5000
_IDLE_SECONDS = 600
"""Long enough to hold a routine rescan."""


def run(options: Options) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [*_latency(options, Path(scratch, "a")), *_flood(options, Path(scratch, "b"))]
    print_table("The watcher", ("", "Measured"), [*rows, _idle(options)])


@contextmanager
def _watching(folder: Path, home: Path, *options: str) -> Iterator[subprocess.Popen[str]]:
    folder.mkdir(parents=True, exist_ok=True)
    with subprocess.Popen(
        [*UPKIN, "watch", str(folder), "--json", *options],
        env=environment(home),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as watcher:
        try:
            assert watcher.stderr
            if not (line := watcher.stderr.readline()).startswith("Watching"):
                raise RuntimeError(line)
            yield watcher
        finally:
            watcher.terminate()


def _latency(options: Options, scratch: Path) -> list[tuple[str, str]]:
    scratch.mkdir()
    sideways = [_on_its_side(file, scratch) for file in camera_files(options)]
    analyse(AnalysisJob(sideways[0], "full"))
    waits, aims = [], []
    with _watching(scratch / "in", scratch / "home", "--xmp") as watcher:
        assert watcher.stdout
        for photo in sideways:
            started = time.perf_counter()
            analyse(AnalysisJob(photo, "full"))
            aim = Timing.settle + time.perf_counter() - started
            copy = shutil.copy(photo, scratch / "in")
            started = time.perf_counter()
            watcher.stdout.readline()  # a record is printed after its sidecar has been written
            if Path(f"{copy}.xmp").exists():
                waits.append(time.perf_counter() - started)
                aims.append(aim)
            time.sleep(0.5)
    return [
        (f"From a finished copy to its tag, median of {len(waits)}", f"{median(waits):.2f} s"),
        ("… against the settling wait plus one analysis", f"{median(waits) / median(aims):.2f}×"),
    ]


def _on_its_side(file: Path, folder: Path) -> Path:
    """Only a photo that lies wrong gets a tag."""
    ImageOps.exif_transpose(Image.open(file)).rotate(90, expand=True).save(folder / file.name)
    return folder / file.name


def _flood(options: Options, scratch: Path) -> list[tuple[str, str]]:
    photos = sorted((options.data / "photos/train").rglob("*.webp"))[:_FLOOD]
    seen, memory = [], []
    with _watching(scratch / "in", scratch / "home", "--xmp") as watcher:
        assert watcher.stdout
        for number, photo in enumerate(photos):
            shutil.copyfile(photo, scratch / "in" / f"{number}.webp")
        for line in watcher.stdout:  # a missed file would leave this waiting
            seen.append(json.loads(line)["path"])
            if len(seen) % 1000 == 0:
                memory.append(resident_memory(watcher.pid))
            if len(seen) == len(photos):
                break
    return [
        (f"Of {len(photos):,} files dropped at once, given one verdict", f"{len(set(seen)):,}"),
        ("… memory after each 1,000, MB", ", ".join(f"{size / 1e6:.0f}" for size in memory)),
    ]


def _idle(options: Options) -> tuple[str, str]:
    with _watching(*large_tree(options)) as watcher:
        time.sleep(10)  # for catching up
        before = cpu_used(watcher.pid)
        time.sleep(_IDLE_SECONDS)
        share = (cpu_used(watcher.pid) - before) / _IDLE_SECONDS
    return f"Share of a core when idle on {FILES:,} files, over {_IDLE_SECONDS} s", f"{share:.2%}"

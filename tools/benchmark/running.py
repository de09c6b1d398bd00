"""Running a command and measuring it, together with the processes that it starts."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

UPKIN = (sys.executable, "-m", "upkin")

FLOORS = {
    "pHash": "import sys, imagehash, PIL.Image as I; "
    "[imagehash.phash(I.open(f)) for f in sys.argv[1:]]",
    "SQLite": "import sqlite3",
    "numpy": "import sqlite3, numpy",
    "exiv2": "import sqlite3, exiv2",
    "OpenCV": "import sqlite3, cv2, onnxruntime",
}
"""Scripts that do the least that some job takes: hashing files, or only loading its libraries."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_memory: int
    output: str


def environment(home: Path) -> dict[str, str]:
    """For a run that has its own index and meets no gallery."""
    return os.environ | dict.fromkeys(("UPKIN_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(home))


def measure(command: Sequence[str | Path], home: Path, *, memory: bool = False) -> Cost:
    """With `memory`, the resident memory of all its processes is added up ten times a second."""
    peak, ended = 0, threading.Event()

    def sample() -> None:
        nonlocal peak
        while memory and not ended.wait(0.1):
            peak = max(peak, resident_memory(process.pid))

    started = time.perf_counter()
    with subprocess.Popen(
        command, env=environment(home), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        threading.Thread(target=sample).start()
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        ended.set()
    if status:
        raise RuntimeError(f"{command} ended with status {os.waitstatus_to_exitcode(status)}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak, output)


def wall_time(command: Sequence[str | Path]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr.decode()}")
    return time.perf_counter() - started


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_used(pid: int) -> float:
    """The processor seconds so far of a process and of its running children."""
    return float(sum(sum(process.cpu_times()[:2]) for process in family(pid)))


def resident_memory(pid: int) -> int:
    with contextlib.suppress(psutil.Error):
        return sum(process.memory_info().rss for process in family(pid))
    return 0

"""Running `upkin` in a fork of this process, which meets a fault at its Nth step.

A step is an SQL statement that writes or commits, or the opening, flushing, renaming or removing
of a file in the working folder. Workers change nothing on disk, so their jobs run in the fork, and
what they have made of a photo is kept for later runs.
"""

import errno
import gc
import hashlib
import importlib
import os
import pickle
import pkgutil
import resource
import signal
import sqlite3
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2

import upkin
from upkin.cli.main import main
from upkin.core.errors import PhotoError
from upkin.core.workers import Workers
from upkin.indexing import analyse, intake
from upkin.orientation.engines import prepare_engine
from upkin.tidying import trash
from upkin.watch.changes import Changes

FAULTS = KILL, FULL_DISK, READ_ONLY, NAME_TAKEN = (
    "kill",
    "full disk",
    "read-only folder",
    "name taken",
)
STRANGER = b"another program's file"
"""What takes the name that the next photo or sidecar is renamed to."""

_NOT_LOADED = ("upkin.__main__", "upkin.core.worker_", "upkin.hosts.desktop.", "upkin.review")


class Outcome(NamedTuple):
    status: int
    """The exit status, or minus the signal."""
    steps: int
    output: str


def warm_up(cache: Path) -> None:
    """Load once what every run needs."""
    cv2.setNumThreads(0)
    for module in pkgutil.walk_packages(upkin.__path__, "upkin."):
        if not module.name.startswith(_NOT_LOADED):
            importlib.import_module(module.name)
    prepare_engine("full")

    def run_here(_: Workers, function: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
        for job in jobs:
            try:
                if function is analyse.analyse:
                    yield job, _analysed(job, cache)
                else:
                    yield job, None if function is analyse.warm_up else function(job)
            except PhotoError as error:
                yield job, error

    Workers.map = run_here  # type: ignore[method-assign, assignment]
    intake.prepare_engine = lambda *_: None
    gc.freeze()  # or a collection in each fork would copy every page


def run(command: Sequence[str], folder: Path, fatal: int = 0, fault: str = KILL) -> Outcome:
    """With `fatal` at 0 it lives. It has its own index in `folder`, and meets no gallery."""
    log = folder.with_name("output")
    reading, writing = os.pipe()
    sys.stdout.flush()
    if child := os.fork():
        os.close(writing)
        with open(reading) as pipe:
            steps = int(pipe.read() or 0)
        return Outcome(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), steps, log.read_text())
    status: object = 70
    try:
        output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        for stream in (1, 2):
            os.dup2(output, stream)
        os.chdir(folder)
        os.environ["UPKIN_HOME"] = str(folder / "home")
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(folder / "none")
        sys.argv[1:] = command
        counter = _Steps(fatal, fault, str(folder))
        trash.send2trash = partial(_to_own_trash, folder / "trash")
        _stop_watching_when_idle()
        try:
            main()
        except SystemExit as end:
            status = end.code or 0
        os.write(writing, b"%d" % counter.taken)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status if isinstance(status, int) else 1)


def _analysed(job: analyse.AnalysisJob, cache: Path) -> analyse.Analysed:
    question = job.path.read_bytes() + repr(replace(job, path=Path())).encode()
    kept = cache / hashlib.sha256(question).hexdigest()
    if not kept.exists():
        kept.write_bytes(pickle.dumps(analyse.analyse(job)))
    return pickle.loads(kept.read_bytes())


class _Steps:
    def __init__(self, fatal: int, fault: str, folder: str) -> None:
        self._fatal, self._fault, self.taken = fatal, fault, 0
        connect, fsync, rename = sqlite3.connect, os.fsync, os.replace

        def on_statement(sql: str) -> None:
            if not sql.lstrip().startswith(("SELECT", "PRAGMA", "WITH")):
                self.take()

        def traced_connect(*arguments: Any, **options: Any) -> Any:
            connection = connect(*arguments, **options)
            connection.set_trace_callback(on_statement)
            return connection

        def traced_fsync(fd: Any) -> None:
            self.take()
            fsync(fd)

        def traced_replace(*arguments: Any, **options: Any) -> None:
            rename(*arguments, **options)
            self.take()

        def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            changes = writes or event in ("os.rename", "os.remove", "os.link", "os.utime")
            if changes and str(arguments[0]).startswith(folder):
                self.take()
                if 0 < fatal <= self.taken and str(arguments[0]).startswith(f"{folder}/photos"):
                    self._hinder(event, arguments)

        sqlite3.connect, os.fsync, os.replace = traced_connect, traced_fsync, traced_replace
        sys.addaudithook(on_audit)

    def take(self) -> None:
        self.taken += 1
        if self.taken == self._fatal and self._fault == KILL:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.taken == self._fatal and self._fault == FULL_DISK:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))  # every write fails, SQLite's too

    def _hinder(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._fault == READ_ONLY:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), arguments[0])
        moves = event == "os.rename" and str(arguments[0]).endswith((".jpg", ".xmp"))
        if self._fault == NAME_TAKEN and moves and "/photos/" in str(arguments[1]):
            self._fault = ""
            for path, data in (arguments[1], STRANGER), ("taken", os.fsencode(arguments[1])):
                with open(path, "xb") as file:
                    file.write(data)


def _to_own_trash(trash: Path, path: str) -> None:
    trash.mkdir(exist_ok=True)
    os.rename(path, trash / os.path.basename(path))


def _stop_watching_when_idle() -> None:
    """It hears no events either, or the number of its steps would depend on their timing."""

    def settled(_: Changes, wait: float) -> list[Any]:
        if wait:
            raise KeyboardInterrupt
        return []

    Changes.settled = settled  # type: ignore[method-assign, assignment]
    Changes.note = lambda *_: None  # type: ignore[method-assign]

"""Worker processes, so that all cores are used and a decoder's crash or hang costs one photo."""

import contextlib
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from upkin.core.errors import PhotoError, UnreachableError, UpkinError

Job = TypeVar("Job")
Result = TypeVar("Result")

IN_THIS_PROCESS = 0
"""As `jobs`: start no worker, and so have no time limit."""
TIME_LIMIT = 180.0
"""Seconds for one job."""
_MEMORY_PER_WORKER = 500 * 2**20
_LOOK_AHEAD = 4
_IDLE = 60.0
"""Seconds without work after which all workers but one end, and give their memory back."""
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
    "1",
)
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
"""Or glibc hands each photo's buffers back to the system, and the next photo faults them in."""

log = logging.getLogger(__name__)


class Workers:
    """Up to `jobs` single-threaded processes, each started when it is first needed."""

    def __init__(self, jobs: int | None = None, time_limit: float = TIME_LIMIT) -> None:
        self._jobs = jobs
        self._time_limit = time_limit
        self._threads: ThreadPoolExecutor | None = None
        self._idle: deque[_Worker] = deque()
        self._started: set[_Worker] = set()
        self._starting = threading.Lock()
        self._closed = False
        self._retiring = threading.Timer(_IDLE, self._retire)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._closed = True
        self._retiring.cancel()
        for worker in list(self._started):
            worker.kill()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        for worker in self._started:
            worker.close()

    def map(
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result | PhotoError]]:
        """Each job with its result or its PhotoError, in order, reading only a few jobs ahead.

        `function` must be importable, and jobs and results must pickle. Any other UpkinError
        that it raises is raised here.
        """
        return (self._map_here if self._jobs == IN_THIS_PROCESS else self._map)(function, jobs)

    @staticmethod
    def _map_here(
        function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result | PhotoError]]:
        for job in jobs:
            try:
                yield job, function(job)
            except PhotoError as error:
                yield job, error

    def _map(
        self, function: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result | PhotoError]]:
        running: deque[tuple[Job, Future[Any]]] = deque()
        try:
            for job in jobs:
                with self._starting:
                    self._jobs = self._jobs or _jobs_that_fit()
                    self._threads = self._threads or ThreadPoolExecutor(self._jobs)
                running.append((job, self._threads.submit(self._run, function, job)))
                while running and (
                    len(running) >= _LOOK_AHEAD * self._jobs or running[0][1].done()
                ):
                    first, future = running.popleft()
                    yield first, future.result()
            for job, future in running:
                yield job, future.result()
        finally:
            for _, future in running:  # the caller has stopped, and the next need not wait
                future.cancel()
            self._retire_later()

    def _retire_later(self) -> None:
        """Without the lock, as a generator may be finalised at any point."""
        if len(self._started) > 1 and not self._closed:
            self._retiring.cancel()
            self._retiring = timer = threading.Timer(_IDLE, self._retire)
            timer.daemon = True
            timer.start()

    def _retire(self) -> None:
        with self._starting:
            while len(self._idle) > 1 and not self._closed:
                self._started.discard(worker := self._idle.popleft())
                worker.close()

    def _run(self, function: Callable[[Job], Result], job: Job) -> Result | PhotoError:
        worker = self._take_worker()
        try:
            result = worker.call(function, job, self._time_limit)
        except UnreachableError as death:
            log.info("A worker ended on %r: %s", getattr(job, "path", function), death)
            self._started.discard(worker)
            worker.close()
            return death
        self._idle.append(worker)
        if isinstance(result, UpkinError) and not isinstance(result, PhotoError):
            raise result
        return result

    def _take_worker(self) -> "_Worker":
        with self._starting:
            if self._closed:
                raise UpkinError("The workers have been stopped.")
            while self._idle:
                if (worker := self._idle.pop()).alive:
                    return worker
            self._started.add(worker := _Worker())
            return worker


class _Worker:
    def __init__(self) -> None:
        # A group of its own keeps Ctrl-C from it. It ends when its input does, however we end.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "upkin.core.worker_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_KEEP_MEMORY | os.environ | _ONE_THREAD,
            process_group=0,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[[Job], Result], job: Job, seconds: float) -> Result:
        assert self._process.stdin and self._process.stdout
        timer = threading.Timer(seconds, self.kill)
        timer.start()
        try:
            self._process.stdin.write(pickle.dumps((function, job)))
            self._process.stdin.flush()
            result: Result = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            timer.join(0.1)
            if not timer.is_alive():
                raise UnreachableError(f"reading it took more than {seconds:g} seconds") from None
            raise UnreachableError("the decoder crashed or ran out of memory") from None
        finally:
            timer.cancel()
        return result

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self._process:
            pass


def _jobs_that_fit() -> int:
    import psutil

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(cores, int(psutil.virtual_memory().available // _MEMORY_PER_WORKER)))

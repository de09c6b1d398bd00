"""Work that takes a while, done in the background while the page stays free."""

import itertools
import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from upkin import Library, Progress, Record, UpkinError
from upkin.library.history import coming_from
from upkin.review.answers import Outcome

log = logging.getLogger(__name__)


class _Stopped(Exception):
    pass


@dataclass(eq=False)
class Job(Progress):
    """As a `Progress`, it stops the work at its next step once the user has asked for that."""

    id: int
    title: str
    label: str = "Waiting"
    done: int = 0
    total: int | None = None
    stopping: bool = False

    def __post_init__(self) -> None:
        self.collected: list[Record] = []
        """Not those of photos to which nothing happened, of which a scan has very many."""
        self.problems: list[str] = []
        self.statuses: Counter[str] = Counter()

    def stage(self, label: str, total: int | None = None) -> None:
        self.label, self.done, self.total = label, 0, total
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self.done += steps
        if self.stopping:
            raise _Stopped

    def record(self, record: Record) -> None:
        self.statuses[record.status] += 1
        if record.changed or record.error or record.sidecar_error or record.skipped:
            self.collected.append(record)

    def problem(self, message: str) -> None:
        self.problems.append(message)

    note = problem


Work = Callable[[Job], Outcome]


class Jobs:
    """They carry on when the page is closed."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._threads: dict[Job, threading.Thread] = {}
        self._outcomes: list[Outcome] = []
        self._lanes: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    @property
    def running(self) -> list[Job]:
        with self._lock:
            return list(self._threads)

    @property
    def has_outcomes(self) -> bool:
        return bool(self._outcomes)

    def start(self, title: str, command: str, work: Work) -> Outcome:
        """What it changes is one run of `command`. Jobs of one command wait for each other."""
        with self._lock:
            job = Job(next(self._numbers), title)
            arguments = (job, command, work, self._lanes[command])
            self._threads[job] = threading.Thread(target=self._run, args=arguments, daemon=True)
            self._threads[job].start()
        return Outcome()

    def stop(self, number: int) -> None:
        for job in self.running:
            job.stopping |= job.id == number

    def take_outcomes(self) -> list[Outcome]:
        with self._lock:
            outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def close(self) -> None:
        with self._lock:
            threads = dict(self._threads)
        for job in threads:
            job.stopping = True
        for thread in threads.values():
            thread.join()

    def _run(self, job: Job, command: str, work: Work, lane: threading.Lock) -> None:
        outcome, run = Outcome(f"{job.title} did not finish."), None
        try:
            with lane, coming_from("review"), self._library.run(command) as run:
                job.stage("Starting")
                outcome = work(job)
        except _Stopped:
            left = f" with {job.total - job.done:,} to go" if job.total else ""
            outcome = Outcome(f"Stopped{left}. What was done so far is kept.")
        except UpkinError as error:
            job.problem(str(error))
        except Exception as error:
            log.exception("%s", outcome.message)
            job.problem(f"That is a fault in Upkin: {error!r}")
        problems = [*outcome.problems, *job.problems]
        with self._lock:
            self._outcomes.append(Outcome(outcome.message, run.id if run else None, problems))
            del self._threads[job]

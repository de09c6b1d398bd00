"""The photo record of the command contract, and how a stage reports to whoever runs it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

OnProgress = Callable[[str, int, int | None], object]
"""Is called with the stage's name, the steps done, and their total if that is known."""

log = logging.getLogger(__name__)


class Record(NamedTuple):
    path: str
    status: str
    turn: int
    confidence: float
    decided: str | None = None
    pending: str | None = None
    error: str | None = None
    sidecar_error: str | None = None
    sideways: float | None = None
    """With `unsure`: the first stage's probability that the turn is 90 or 270."""
    changed: tuple[str, ...] = ()
    """What this command changed for the photo, or would in a dry run: `tags`, `turn`, `file`.

    A file that an undo has moved also has `aside` or `returned`.
    """
    skipped: str | None = None
    """Why a turn was not written into the file, or a change was not undone."""

    @classmethod
    def of_error(cls, path: object, cause: object) -> Self:
        return cls(str(path), "error", 0, 0.0, error=str(cause))


class Progress:
    """Hears everything and does nothing. A caller overrides what it cares about."""

    collected: Sequence[Record] = ()
    """What an operation returns. Whoever takes the records as they come needs no list of them."""

    def stage(self, label: str, total: int | None = None) -> None:
        """A stage of `total` steps begins."""

    def advance(self, steps: int = 1) -> None:
        """Steps of the stage are done."""

    def record(self, record: Record) -> None:
        """A photo has been dealt with."""

    def sum_up(self, statuses: Mapping[str, int]) -> bool:
        """Photos with nothing new, counted by status. Return True to do without their records."""
        return False

    def revised(self, record: Record) -> None:
        """A photo's tags have been looked at again, because its group changed."""

    def passed_over(self, kinds: Sequence[str]) -> None:
        """Pictures were not read: for each its suffix, or `cloud` if it is kept only there."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def problem(self, message: str) -> None:
        """A failure that no photo's record tells of."""


class Collector(Progress):
    """Keeps the records, logs the messages, and passes the count of steps on to a callback."""

    def __init__(self, callback: OnProgress | None = None) -> None:
        self.collected: list[Record] = []
        self.messages: list[str] = []
        self._callback = callback
        self._label, self._done = "", 0
        self._total: int | None = None

    def stage(self, label: str, total: int | None = None) -> None:
        self._label, self._done, self._total = label, 0, total
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._callback:
            self._callback(self._label, self._done, self._total)

    def record(self, record: Record) -> None:
        self.collected.append(record)

    def note(self, message: str) -> None:
        self.messages.append(message)
        log.warning("%s", message)

    problem = note

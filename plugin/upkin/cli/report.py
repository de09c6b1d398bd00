"""What a command prints as it goes through photos, and what it has counted by the end."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Self

from upkin.cli.meter import Meter
from upkin.cli.output import describe, say, show, show_record_json
from upkin.core.progress import Progress, Record


class Report(Progress):
    def __init__(
        self,
        as_json: bool,
        lists: str | Callable[[Record], object],
        most: int = sys.maxsize,
        *,
        line: Callable[[Record], str] = describe,
    ) -> None:
        """Scripts get every record; people get a line for the first that `lists` picks.

        A string picks by status.
        """
        self._listed, self._most = 0, most
        self.statuses: Counter[str] = Counter()
        self.changed: dict[str, set[str]] = defaultdict(set)
        self.skipped: dict[str, str] = {}
        self.unread: Counter[str] = Counter()
        self.pending: dict[str, str] = {}
        self._problems: set[str] = set()
        self._as_json, self._line = as_json, line
        self._lists_status = lists if isinstance(lists, str) else None
        self._lists = (lambda record: record.status == lists) if isinstance(lists, str) else lists
        self._meter = Meter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._meter.stop()
        if self._listed > self._most:
            show(f"… and {self._listed - self._most:,} more. --json lists them all.")
        sys.stdout.flush()

    def stage(self, label: str, total: int | None = None) -> None:
        self._meter.start(label, total)

    def advance(self, steps: int = 1) -> None:
        sys.stdout.flush()
        self._meter.advance(steps)

    def record(self, record: Record) -> None:
        self.statuses[record.status] += 1
        if self._as_json:
            show_record_json(record)
        elif not record.error and self._lists(record):
            self._listed += 1
            if self._listed <= self._most:
                show(self._line(record))
        if record.error:
            self.problem(f"{record.path}: {record.error}")
        if record.changed or record.pending or record.sidecar_error or record.skipped:
            self._count(record)

    def sum_up(self, statuses: Mapping[str, int]) -> bool:
        listed = statuses.get(self._lists_status, 0) if self._lists_status else None
        if self._as_json or listed is None or (listed and self._listed < self._most):
            return False
        self.statuses.update(statuses)
        self._listed += listed
        return True

    def revised(self, record: Record) -> None:
        self._count(record)

    def passed_over(self, kinds: Sequence[str]) -> None:
        self.unread.update(kinds)

    def note(self, message: str) -> None:
        say(message)

    def problem(self, message: str) -> None:
        if message not in self._problems:
            self._problems.add(message)
            self._tell_problem(message)

    @property
    def failures(self) -> int:
        return len(self._problems)

    @property
    def failed(self) -> bool:
        return bool(self._problems)

    def exit_if_failed(self) -> None:
        if self.failed:
            sys.exit(1)

    def _tell_problem(self, message: str) -> None:
        say(message)

    def _count(self, record: Record) -> None:
        for what in record.changed:
            self.changed[what].add(record.path)
        if record.skipped:
            self.skipped[record.path] = record.skipped
        if record.pending:
            self.pending[record.path] = record.pending
        if record.sidecar_error:
            self.problem(record.sidecar_error)

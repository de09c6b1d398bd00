"""Progress with the time left: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING

from upkin.cli.output import say

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_START = 0.5
"""A stage that ends within this many seconds is not shown."""
_BETWEEN_LINES = 15.0


class Meter:
    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._on_terminal = sys.stderr.isatty()
        self.start("", None)

    def start(self, label: str, total: int | None) -> None:
        self.stop()
        self._label, self._total, self._done = label, total, 0
        self._started = self._told = time.monotonic()

    def advance(self, steps: int) -> None:
        self._done += steps
        now = time.monotonic()
        if self._on_terminal and now - self._started > _QUIET_START:
            self._bar = self._bar or self._open_bar()
            self._bar.update(self._bar.task_ids[0], completed=self._done)
        elif now - self._told > _BETWEEN_LINES and self._done:
            self._told = now
            left = ""
            if self._total:
                seconds = (now - self._started) * (self._total / self._done - 1)
                left = f" of {self._total:,}, {timedelta(seconds=round(seconds))} left"
            say(f"{self._label}: {self._done:,}{left}")

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def _open_bar(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        columns: list[str | progress.ProgressColumn] = ["{task.description}", progress.BarColumn()]
        if self._total:
            columns += [progress.MofNCompleteColumn(), progress.TimeRemainingColumn(), "left"]
        else:
            columns += ["{task.completed:,}"]
        bar = progress.Progress(
            *columns,
            console=Console(
                stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False
            ),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        bar.add_task(self._label, total=self._total, completed=self._done)
        bar.start()
        return bar

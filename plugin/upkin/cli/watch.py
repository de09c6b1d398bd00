"""`upkin watch`."""

import contextlib
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

from upkin.cli import options
from upkin.cli.report import Report
from upkin.core.errors import UpkinError
from upkin.core.progress import Record
from upkin.core.settings import Settings, load_settings

_BETWEEN_NOTIFICATIONS = 600.0


@click.command()
@options.folders
@options.xmp
@options.jobs
@options.engine
@options.weights
@click.option("--notify", is_flag=True, help="Show failures as desktop notifications too.")
@options.json
def watch(
    folders: Sequence[Path],
    xmp: bool,
    jobs: int | None,
    engine: str | None,
    weights: Path | None,
    notify: bool,
    as_json: bool,
) -> None:
    """Catch up on folders, then follow them and deal with each photo as it arrives.

    With no folder named, it takes those in the settings and those of the galleries. It runs at low
    priority until Ctrl-C. `upkin service install` runs it in the background.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def settings() -> Settings:
        return load_settings(xmp=xmp or None, engine=engine, weights=weights)

    report = _Log(as_json, notify)
    with contextlib.suppress(KeyboardInterrupt):
        from upkin.watch import run

        run.lower_priority()
        try:
            run.watch(folders, settings, report, jobs=jobs)
        except UpkinError as error:
            report.notify(f"Watching has stopped. {error}", urgent=True)
            raise


class _Log(Report):
    """A report without an end: it counts nothing, shows no bar and says each thing once."""

    def __init__(self, as_json: bool, notifies: bool) -> None:
        super().__init__(as_json, lambda record: True)
        self._notifies = notifies
        self._notified = float("-inf")
        self._notes: set[str] = set()

    def advance(self, steps: int = 1) -> None:
        pass

    def record(self, record: Record) -> None:
        super().record(record)
        sys.stdout.flush()

    def note(self, message: str) -> None:
        if message not in self._notes:
            self._notes.add(message)
            super().note(message)

    def notify(self, message: str, urgent: bool = False) -> None:
        from upkin.hosts.notify import notify

        now = time.monotonic()
        if self._notifies and (urgent or now - self._notified > _BETWEEN_NOTIFICATIONS):
            self._notified = now
            notify(message)

    def _tell_problem(self, message: str) -> None:
        super()._tell_problem(message)
        self.notify(message)

    def _count(self, record: Record) -> None:
        if record.sidecar_error:
            self.problem(record.sidecar_error)

"""`upkin watch`."""

import contextlib
import logging
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

from upkin import Library, Record, UpkinError
from upkin.cli import options
from upkin.cli.output import describe
from upkin.cli.report import Report
from upkin.core.logs import log_to_file
from upkin.hosts.notify import notify
from upkin.watch import run

_BETWEEN_NOTIFICATIONS = 600.0

log = logging.getLogger(__name__)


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
    log_to_file()
    report = _Log(as_json, notify)
    library = Library(jobs=jobs, xmp=xmp or None, engine=engine, weights=weights)
    with contextlib.suppress(KeyboardInterrupt), library:
        run.lower_priority()
        try:
            library.watch(folders, progress=report)
        except UpkinError as error:
            report.notify(f"Watching has stopped. {error}", urgent=True)
            raise
        except Exception:
            log.info("Watching has stopped on a fault in Upkin.", exc_info=True)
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
        if not record.error:
            log.info("%s", describe(record))
        sys.stdout.flush()

    def note(self, message: str) -> None:
        if message not in self._notes:
            self._notes.add(message)
            log.info("%s", message)
            super().note(message)

    def notify(self, message: str, urgent: bool = False) -> None:
        log.info("%s", message)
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

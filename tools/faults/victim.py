"""Run `upkin ARGUMENTS`, and die by SIGKILL at the Nth step that changes something on disk.

    python -m tools.faults.victim N ARGUMENTS...

A step is an SQL statement that writes or commits, or the opening, flushing, renaming or removing
of a file in the working folder. With N = 0 it lives, and prints the number of steps last.
A watcher is stopped as soon as it has nothing left to do.
"""

import atexit
import os
import signal
import sqlite3
import sys
from typing import Any

from upkin.cli.main import main
from upkin.watch.changes import Changes


class Steps:
    def __init__(self, fatal: int) -> None:
        self.fatal, self.taken = fatal, 0

    def take(self) -> None:
        self.taken += 1
        if self.taken == self.fatal:
            os.kill(os.getpid(), signal.SIGKILL)


def count_steps(steps: Steps) -> None:
    connect, fsync, replace, here = sqlite3.connect, os.fsync, os.replace, os.getcwd()

    def on_statement(sql: str) -> None:
        if not sql.lstrip().startswith(("SELECT", "PRAGMA")):
            steps.take()

    def traced_connect(*arguments: Any, **options: Any) -> Any:
        connection = connect(*arguments, **options)
        connection.set_trace_callback(on_statement)
        return connection

    def traced_fsync(fd: Any) -> None:
        steps.take()
        fsync(fd)

    def traced_replace(*arguments: Any, **options: Any) -> None:
        replace(*arguments, **options)
        steps.take()

    def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in ("os.rename", "os.remove")) and str(arguments[0]).startswith(here):
            steps.take()

    sqlite3.connect, os.fsync, os.replace = traced_connect, traced_fsync, traced_replace
    sys.addaudithook(on_audit)


def stop_when_idle() -> None:
    settled = Changes.settled

    def impatient(changes: Changes, wait: float) -> Any:
        if wait:
            raise KeyboardInterrupt
        return settled(changes, wait)

    Changes.settled = impatient  # type: ignore[method-assign, assignment]


if __name__ == "__main__":
    steps = Steps(int(sys.argv.pop(1)))
    atexit.register(lambda: print(steps.taken))
    count_steps(steps)
    stop_when_idle()
    main()

"""Files that could not be read, and may only be on their way: they are waited for in silence."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from upkin.core.errors import IncompleteError, UnreachableError
from upkin.indexing.intake import Added
from upkin.watch.changes import Changes, Scope

_RETRY = 3600.0
"""Seconds after which a file that the system would not hand over is tried again."""


@dataclass
class _Wait:
    failure: Added
    since: float
    state: tuple[int, ...] | None
    reported: bool = False


class Waiting:
    def __init__(self, changes: Changes, patience: float) -> None:
        self._changes, self._patience = changes, patience
        self._waits: dict[Path, _Wait] = {}

    def __contains__(self, path: Path) -> bool:
        return path in self._waits

    def holds(self, added: Added) -> bool:
        """Begin to wait for this file, if its failure is of a kind that passes."""
        self._waits.pop(added.path, None)
        if not isinstance(added.error, IncompleteError | UnreachableError):
            return False
        state = _state(added.path)
        if added.stat and state and state[:2] != (added.stat.st_size, added.stat.st_mtime_ns):
            self._changes.note(Scope.PHOTO, added.path)
        elif state:
            self._waits[added.path] = _Wait(added, time.monotonic(), state)
        return True

    def given_up(self) -> Iterator[Added]:
        """The failures that have lasted. A file that has changed is sent to be read again."""
        for path, wait in list(self._waits.items()):
            waited = time.monotonic() - wait.since
            if _state(path) != wait.state or waited > _RETRY:
                del self._waits[path]
                self._changes.note(Scope.PHOTO, path)
            elif waited >= self._patience and not wait.reported:
                wait.reported = True
                if isinstance(wait.failure.error, IncompleteError):
                    del self._waits[path]  # the index remembers it from here on
                yield wait.failure


def _state(path: Path) -> tuple[int, ...] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns

"""Reading a gallery's SQLite database while it runs, without getting in its way.

With a rollback journal even a read lock holds up digiKam's commits, and makes darktable's fail
for good. We therefore take no lock, and check afterwards that no commit overlapped the read.
"""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from upkin.core.errors import UpkinError

Answer = TypeVar("Answer")

PAUSE = 0.02
CALM = 2.0
"""Seconds after which a gallery is no longer in the middle of whatever it last wrote."""
IN_USE = threading.RLock()
"""Closing a file drops all of a process's locks on it, so our threads take turns."""
_PATIENCE = 60.0
_PENDING_BYTE = 0x40000000
"""SQLite has this byte locked for as long as it writes to the file."""


class _State(NamedTuple):
    """Differs after every commit that is not in a write-ahead log."""

    inode: int = 0
    mtime: int = 0
    header: bytes = b""
    has_log: bool = False
    half_written: bool = False


class Database:
    def __init__(self, title: str, path: Path, data: Path | None = None) -> None:
        """`title` names the gallery. `data` is a second file, attached under that name."""
        self.path, self._title = path, title
        self.files = [path, data] if data else [path]
        self._connection: sqlite3.Connection | None = None
        self._connected_at: list[_State] = []

    def __del__(self) -> None:
        self._disconnect()

    def read(self, query: Callable[[sqlite3.Connection], Answer]) -> Answer | None:
        """What `query` finds in one state of the database, or None if there is none yet.

        It may be asked several times. The connection is the same object for as long as nothing
        changes. Text has the bytes that are not UTF-8 escaped, as file names do.
        """
        deadline = time.monotonic() + _PATIENCE
        disturbed: list[Answer] = []
        while True:
            with IN_USE:
                before = self._states()
                if not all(state.header for state in before):
                    return None
                if not any(state.half_written for state in before):
                    try:
                        answer = query(self._connect(before))
                    except sqlite3.DatabaseError as error:
                        self._disconnect()
                        if self._states() == before and self.is_calm():
                            raise self._unreadable(error) from error
                    else:
                        if any(state.has_log for state in before):
                            self._disconnect()
                        # An import commits without pause, but no accident gives one answer twice.
                        if self._states() == before or disturbed == [answer]:
                            return answer
                        disturbed = [answer]
            if time.monotonic() > deadline:
                raise self._unreadable("it is half written")
            time.sleep(PAUSE)

    def is_calm(self) -> bool:
        newest = max(state.mtime for state in self._states())
        return abs(time.time() - newest / 1e9) > CALM

    def _states(self) -> list[_State]:
        try:
            with IN_USE:
                return [_state(file) for file in self.files]
        except OSError as error:
            raise self._unreadable(error) from error

    def _connect(self, states: list[_State]) -> sqlite3.Connection:
        if self._connection is None or states != self._connected_at:
            self._disconnect()
            # With a log a reader blocks nobody, and `immutable` would miss what is in the log.
            main, *attached = (
                address(file, "mode=ro" if state.has_log else "immutable=1")
                for file, state in zip(self.files, states, strict=True)
            )
            self._connection = sqlite3.connect(main, uri=True, check_same_thread=False)
            self._connection.text_factory = lambda text: text.decode(errors="surrogateescape")
            for data in attached:
                self._connection.execute("ATTACH ? AS data", (data,))
            self._connection.execute("BEGIN")
            self._connected_at = states
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _unreadable(self, cause: object) -> UpkinError:
        return UpkinError(
            f"Cannot read {self._title}'s database {self.path}: {cause}. Start {self._title}, "
            "let it finish or repair what it was doing, and try again."
        )


def address(path: Path, options: str) -> str:
    r"""SQLite would take the server of `\\server\share` for a host, so no slash stays as it is."""
    return f"file:{quote(os.fsencode(path), safe='')}?{options}"


def _state(path: Path) -> _State:
    try:
        with open(path, "rb", buffering=0) as file:
            header = file.read(28)  # it ends with the count of commits
            stat = os.fstat(file.fileno())
            half_written = _is_locked(file.fileno()) or _has_live_journal(path)
    except FileNotFoundError:
        return _State()
    has_log = os.path.exists(f"{path}-wal")
    return _State(stat.st_ino, stat.st_mtime_ns, header, has_log, half_written)


def _is_locked(descriptor: int) -> bool:
    if sys.platform != "win32":
        os.lseek(descriptor, _PENDING_BYTE, os.SEEK_SET)
        try:
            os.lockf(descriptor, os.F_TEST, 1)
        except OSError as error:
            return isinstance(error, PermissionError | BlockingIOError)
    return False


def _has_live_journal(path: Path) -> bool:
    """A journal starts with zeros until the moment before SQLite first touches the database."""
    try:
        with open(f"{path}-journal", "rb") as journal:
            return any(journal.read(8))
    except FileNotFoundError:
        return False

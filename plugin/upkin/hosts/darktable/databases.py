"""Reading darktable's two databases while it runs, without getting in its way.

darktable uses a rollback journal and sets no busy timeout, so a write of its own fails for good
if anyone holds even a read lock. We therefore take no lock, and check afterwards that no commit
overlapped the read.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from upkin.core.errors import UpkinError

Answer = TypeVar("Answer")

PAUSE = 0.02
CALM = 2.0
"""Seconds after which darktable is no longer in the middle of whatever it last wrote."""
_PATIENCE = 120.0
_PENDING_BYTE = 0x40000000
"""SQLite has this byte locked for as long as it writes to the file."""
_WAL = b"\x02"


class _State(NamedTuple):
    """Differs after every commit."""

    inode: int = 0
    mtime: int = 0
    header: bytes = b""
    locked: bool = False


class Databases:
    def __init__(self, library: Path, data: Path) -> None:
        self.library, self.data = library, data
        self._connection: sqlite3.Connection | None = None
        self._connected_at: list[_State] = []

    def __del__(self) -> None:
        self._disconnect()

    def read(self, query: Callable[[sqlite3.Connection], Answer]) -> Answer | None:
        """What `query` finds in the library and in `data`, or None if there is no library.

        The connection is the same object for as long as neither file changes. Text is bytes.
        """
        deadline = time.monotonic() + _PATIENCE
        disturbed: list[Answer] = []
        while time.monotonic() < deadline:
            before = self._states()
            if not before[0].header:
                return None
            if not any(state.locked for state in before):
                try:
                    answer = query(self._connect(before))
                except sqlite3.DatabaseError as error:
                    self._disconnect()
                    if self._states() == before and self.is_calm():
                        raise self._unreadable(error) from error
                else:
                    if any(state.header[18:19] == _WAL for state in before):
                        self._disconnect()
                    # An import commits without pause, but no accident gives one answer twice.
                    if self._states() == before or disturbed == [answer]:
                        return answer
                    disturbed = [answer]
            time.sleep(PAUSE)
        raise UpkinError(f"darktable keeps writing to {self.library}. Try again when it is idle.")

    def is_calm(self) -> bool:
        newest = max(state.mtime for state in self._states())
        return abs(time.time() - newest / 1e9) > CALM

    def _states(self) -> list[_State]:
        try:
            return [_state(self.library), _state(self.data)]
        except OSError as error:
            raise self._unreadable(error) from error

    def _connect(self, states: list[_State]) -> sqlite3.Connection:
        if self._connection is None or states != self._connected_at:
            self._disconnect()
            library, data = states
            self._connection = connection = sqlite3.connect(
                _address(self.library, library), uri=True, check_same_thread=False
            )
            connection.text_factory = bytes
            if data.header:
                connection.execute("ATTACH ? AS data", (_address(self.data, data),))
            else:
                connection.executescript(
                    "ATTACH ':memory:' AS data; CREATE TABLE data.tags (id, name)"
                )
            self._connected_at = states
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _unreadable(self, cause: Exception) -> UpkinError:
        return UpkinError(
            f"Cannot read darktable's library {self.library}: {cause}. Upkin needs it to leave "
            "darktable's photos alone. Start darktable, which offers to repair a damaged library."
        )


def _state(path: Path) -> _State:
    try:
        with open(path, "rb", buffering=0) as file:
            header = file.read(28)  # it ends with the count of commits
            stat = os.fstat(file.fileno())
            return _State(stat.st_ino, stat.st_mtime_ns, header, _is_being_written(file.fileno()))
    except FileNotFoundError:
        return _State()


def _is_being_written(descriptor: int) -> bool:
    if sys.platform != "win32":
        os.lseek(descriptor, _PENDING_BYTE, os.SEEK_SET)
        try:
            os.lockf(descriptor, os.F_TEST, 1)
        except OSError as error:
            return isinstance(error, PermissionError | BlockingIOError)
    return False


def _address(path: Path, state: _State) -> str:
    # With a write-ahead log a reader blocks nobody, and `immutable` would miss what is in the log.
    access = "mode=ro" if state.header[18:19] == _WAL else "immutable=1"
    return f"{path.absolute().as_uri()}?{access}"

"""The search files: the index's descriptors as columns that can be mapped into memory.

A photo's row is its id. Rows are written in place, and then `state.json` is replaced to say how far
the columns have caught up; so a writer that is killed leaves only work to repeat. A file never
shrinks, and a rebuild takes new names, so readers need no lock.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from upkin.core.atomic import write_atomically
from upkin.core.errors import UpkinError
from upkin.library.index import MAPPED, Index

if TYPE_CHECKING:  # A scan that changes nothing checks these files, and must not wait for numpy.
    from numpy.typing import NDArray

    Columns = Mapping[str, NDArray[Any]]
    Unpack = Callable[[Sequence[bytes], Sequence[str]], Columns]
    """From descriptors and the names of their models to arrays with a row for each."""

FILLED = "filled"
"""The column that is true where a row holds a descriptor."""
_BATCH = 4096


@dataclass
class _State:
    source: str
    """The identity of the index, and the version of the columns."""
    generation: str = field(default_factory=lambda: os.urandom(4).hex())
    serial: int = 0
    photo: int = 0
    """The last descriptor taken in is the one with this serial, of this photo."""
    rows: int = 0
    longest: int = 0
    """The columns are wide enough for descriptors of this many bytes."""
    columns: dict[str, tuple[str, list[int], int]] = field(default_factory=dict)
    """For each: its type, and the shape and the bytes of one row."""


class Vectors:
    def __init__(self, index: Index, unpack: Unpack, version: int) -> None:
        self._database = index.database
        self._folder = index.derived
        self._unpack = unpack
        self._source = f"{index.fact('identity')}/{version}"

    def refresh(self) -> None:
        if not self._current_state():
            with self._sole_writer():
                self._catch_up()

    def read(self) -> Columns:
        """The columns, up to date and read-only. There are none before the first descriptor."""
        if state := self._current_state():
            with contextlib.suppress(FileNotFoundError):  # Another process has begun a rebuild.
                return _map(self._folder, state)
        with self._sole_writer():
            return _map(self._folder, self._catch_up())

    def unusable(self) -> list[int]:
        """The rows of photos that are absent, or can no longer be read."""
        return self._database.column("SELECT id FROM photos WHERE NOT usable")

    def _current_state(self) -> _State | None:
        state = self._sound_state()
        return state if state and state.serial == self._newest() else None

    def _sound_state(self) -> _State | None:
        """The saved state, if its files are whole and were made from this index."""
        try:
            state = _State(**json.loads((self._folder / "state.json").read_bytes()))
            whole = all(
                _path(self._folder, state, name).stat().st_size >= state.rows * row_bytes
                for name, (_, _, row_bytes) in state.columns.items()
            )
        except (OSError, ValueError, TypeError):
            return None
        # After a power cut, or from a backup, the index may be older than these files.
        last = self._database.value(
            "SELECT photo FROM descriptors WHERE serial = ?", (state.serial,)
        )
        in_step = state.serial <= self._newest() and last in (None, state.photo)
        return state if whole and in_step and state.source == self._source else None

    def _newest(self) -> int:
        return int(self._database.value("SELECT max(serial) FROM descriptors") or 0)

    @contextlib.contextmanager
    def _sole_writer(self) -> Iterator[None]:
        from filelock import FileLock

        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with FileLock(self._folder / "search.lock", mode=0o600):
                yield
        except OSError as error:
            raise UpkinError(
                f"Cannot write the search files in {self._folder}: {error.strerror}. Check that "
                "the disk has room and can be written, then run the command again."
            ) from error

    def _catch_up(self) -> _State:
        state, newest = self._sound_state() or _State(self._source), self._newest()
        sql = "SELECT max(length(data)) FROM descriptors WHERE serial > ?"
        longest = self._database.value(sql, (state.serial,)) or 0
        if longest > state.longest:
            state = _State(self._source, longest=longest)
            for name, column in self._columns([bytes(longest)], [""]).items():
                state.columns[name] = (column.dtype.str, list(column.shape[1:]), column.nbytes)
        for path in self._folder.glob("*.column"):
            if not path.name.startswith(state.generation):
                with contextlib.suppress(PermissionError):  # Windows, while a reader maps it.
                    path.unlink()
        with contextlib.ExitStack() as stack:
            files = {
                name: stack.enter_context(_open(_path(self._folder, state, name)))
                for name in state.columns
            }
            while batch := self._database.execute(
                "SELECT serial, photo, data, model FROM descriptors"
                " WHERE serial > ? AND serial <= ? ORDER BY serial LIMIT ?",
                (state.serial, newest, _BATCH),
            ).fetchall():
                serials, photos, stored, models = zip(*batch, strict=True)
                for name, column in self._columns(stored, models).items():
                    _write_rows(files[name], photos, column, state.columns[name][2])
                state.serial, state.photo = serials[-1], photos[-1]
                state.rows = max(state.rows, max(photos) + 1)
            for file in files.values():
                file.flush()
                os.fsync(file.fileno())
        write_atomically(
            self._folder / "state.json", json.dumps(asdict(state)).encode(), mode=0o600
        )
        return state

    def _columns(self, stored: Sequence[bytes], models: Sequence[str]) -> Columns:
        import numpy as np

        return {**self._unpack(stored, models), FILLED: np.ones(len(stored), bool)}


def _path(folder: Path, state: _State, name: str) -> Path:
    return folder / f"{state.generation}-{name}.column"


def _open(path: Path) -> BinaryIO:
    return open(path, "r+b", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o600))


def _write_rows(file: BinaryIO, rows: Sequence[int], column: NDArray[Any], row_bytes: int) -> None:
    """Write each run of consecutive rows in one go, padded with zeros to the file's width."""
    import numpy as np

    values = np.ascontiguousarray(column).reshape(len(rows), column[0].size).view(np.uint8)
    padded = np.pad(values, ((0, 0), (0, row_bytes - values.shape[1])))
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
    for start, run in zip(starts, np.split(padded, starts[1:]), strict=True):
        file.seek(rows[start] * row_bytes)
        file.write(run.tobytes())


def _map(folder: Path, state: _State) -> Columns:
    """Kept between queries, because the first touch of each mapped page is slow."""
    import numpy as np

    if columns := MAPPED.get(key := (folder, repr(state))):
        return columns
    MAPPED.clear()
    columns = {}
    for name, (dtype, row_shape, _) in state.columns.items():
        shape = (state.rows, *row_shape)
        columns[name] = (
            np.asarray(np.memmap(_path(folder, state, name), dtype, "r", shape=shape))
            if math.prod(shape)
            else np.zeros(shape, dtype)
        )
    MAPPED[key] = columns
    return columns

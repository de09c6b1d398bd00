"""A photo file's bytes, and the key that names them."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from upkin.core.errors import IncompleteError, PhotoError, UnreachableError
from upkin.photos.cloud import require_local

MAX_FILE_BYTES = 2_000_000_000
KEY_BYTES = 16


def content_key(path: Path) -> bytes:
    """The first 16 bytes of the whole file's SHA-256.

    This is a stored format: the journal is keyed by it, so it must never change.
    """
    with open_photo(path) as file:
        return hashlib.file_digest(file, "sha256").digest()[:KEY_BYTES]


@contextmanager
def open_photo(path: Path) -> Iterator[BufferedReader]:
    """Open a regular, non-empty file of bearable size for reading, without ever waiting on a pipe.

    An OSError, from here or from the block, becomes an UnreachableError.
    """
    try:
        require_local(path)
        with open(path, "rb", opener=_without_waiting) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise PhotoError("not a regular file, but a pipe or a device")
            if status.st_size == 0:
                raise IncompleteError("the file is empty")
            if status.st_size > MAX_FILE_BYTES:
                raise PhotoError(
                    f"the file has {status.st_size / 1e9:.1f} GB and the limit is "
                    f"{MAX_FILE_BYTES / 1e9:.0f} GB; exclude it or scan a smaller export"
                )
            yield file
    except OSError as error:
        raise UnreachableError(f"cannot read the file: {error.strerror or error}") from error


def _without_waiting(name: str, flags: int) -> int:
    return os.open(name, flags | getattr(os, "O_NONBLOCK", 0))

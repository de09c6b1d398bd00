"""Keeping libtiff's and LibRaw's complaints off the terminal. Neither has a switch in Python."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2
_redirecting = threading.Lock()


@contextmanager
def without_stderr() -> Iterator[None]:
    if sys.__stderr__ is None:  # a Windows task has none
        yield
        return
    with _redirecting, open(os.devnull, "wb") as nowhere:
        original = os.dup(_STDERR)
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(original, _STDERR)
            os.close(original)

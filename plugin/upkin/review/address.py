"""How other commands find the one review server of an index, how they end it, and its few files.

The server holds a lock, which the system lets go of however it ends, and keeps its address in a
file that only its owner can read. Taking that file away asks it to stop.
"""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock, Timeout

from upkin.core.atomic import write_atomically
from upkin.core.errors import UpkinError
from upkin.core.locations import private_folder, state_folder

LOOPBACK = "127.0.0.1"
THEMES = ("light", "dark")
_FOLDER = "review"
_PATIENCE_TO_STOP = 30


class Address(NamedTuple):
    port: int
    token: str

    @classmethod
    def new(cls, port: int) -> Self:
        return cls(port, secrets.token_urlsafe(24))

    @property
    def origin(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.origin}/{self.token}/"


def review_folder(*names: str) -> Path:
    return private_folder(_FOLDER, *names)


@contextmanager
def sole_server() -> Iterator[None]:
    review_folder()
    try:
        # Wait a moment, as `is_running` may be holding the lock to look.
        held = _lock().acquire(timeout=0.5)
    except Timeout:
        raise UpkinError("Another review page is starting. Run the command again.") from None
    with held:
        _clear()
        try:
            yield
        finally:
            _clear()


def publish(address: Address) -> None:
    write_atomically(_address_file(), f"{address.port} {address.token}".encode(), mode=0o600)


def withdraw() -> None:
    _address_file().unlink(missing_ok=True)


def published() -> Address | None:
    try:
        port, token = _address_file().read_text("ascii").split()
    except FileNotFoundError:
        return None
    return Address(int(port), token)


def is_running() -> bool:
    if not _address_file().parent.is_dir():
        return False
    try:
        with _lock().acquire(timeout=0):
            withdraw()  # a killed server's port may be anyone's by now
            return False
    except Timeout:
        return True


def running_address() -> Address | None:
    return published() if is_running() else None


def stop_review() -> bool:
    """End the server and wait until it has gone. Returns whether there was one."""
    was_running = is_running()
    deadline = time.monotonic() + _PATIENCE_TO_STOP
    while is_running():
        withdraw()  # again and again, since one that is just starting has yet to publish
        if time.monotonic() > deadline:
            raise UpkinError("The review page does not stop. End `upkin review` by hand.")
        time.sleep(0.05)
    return was_running


def chosen_theme() -> str | None:
    with suppress(OSError, ValueError):
        if (theme := _theme_file().read_text("ascii")) in THEMES:
            return theme
    return None


def remember_theme(theme: str) -> None:
    write_atomically(_theme_file(), theme.encode(), mode=0o600)


def remove_review_files() -> None:
    """Leave nothing of the review page behind, its server included."""
    stop_review()
    _clear()
    shutil.rmtree(state_folder() / _FOLDER / "tickets", ignore_errors=True)
    _theme_file().unlink(missing_ok=True)
    Path(_lock().lock_file).unlink(missing_ok=True)
    with suppress(OSError):
        _address_file().parent.rmdir()


def _clear() -> None:
    withdraw()
    shutil.rmtree(state_folder() / _FOLDER / "uploads", ignore_errors=True)


def _address_file() -> Path:
    return state_folder() / _FOLDER / "address"


def _theme_file() -> Path:
    return state_folder() / _FOLDER / "theme"


def _lock() -> FileLock:
    return FileLock(state_folder() / _FOLDER / "server.lock", mode=0o600)

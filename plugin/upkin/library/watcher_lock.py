"""One watcher for each index. The system lets go of the lock however its holder ends."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from upkin.core.errors import UpkinError
from upkin.core.locations import private_folder, state_folder

_NAME = "watch.lock"


@contextmanager
def sole_watcher() -> Iterator[None]:
    try:
        # Wait a moment, as `watcher_is_running` may be holding the lock to look.
        held = FileLock(private_folder() / _NAME, mode=0o600).acquire(timeout=0.5)
    except Timeout:
        raise UpkinError(
            f"A watcher is already running on the index in {state_folder()}. Stop it first, or "
            "add your folder to `folders` in the settings, which it picks up by itself."
        ) from None
    with held:
        yield


def watcher_is_running() -> bool:
    if not (state_folder() / _NAME).exists():
        return False
    try:
        with FileLock(state_folder() / _NAME, mode=0o600).acquire(timeout=0):
            return False
    except Timeout:
        return True

"""Changes that have been heard of, held until they have settled."""

import threading
import time
from enum import Enum, auto
from pathlib import Path

_LONGEST_HOLD = 10.0
"""Seconds after which a folder is looked at even though it keeps changing."""


class Scope(Enum):
    PHOTO = auto()
    FOLDER = auto()
    TREE = auto()


class Changes:
    """Written by the observers' threads, and read by the watcher's."""

    def __init__(self, settle: float) -> None:
        self._settle = settle
        self._heard: dict[tuple[Scope, Path], tuple[float, float]] = {}
        self._news = threading.Condition()

    def note(self, scope: Scope, path: Path) -> None:
        now = time.monotonic()
        with self._news:
            first, _ = self._heard.get((scope, path), (now, now))
            if not self._heard:
                self._news.notify()
            due = now + self._settle
            if scope is not Scope.PHOTO:
                due = min(due, first + _LONGEST_HOLD)
            self._heard[scope, path] = (first, due)

    def is_settling(self, photo: Path) -> bool:
        return (Scope.PHOTO, photo) in self._heard

    def are_settled(self) -> bool:
        return not self._heard

    def settled(self, wait: float) -> list[tuple[Scope, Path]]:
        """Take the changes that are due, waiting up to `wait` seconds for there to be one."""
        with self._news:
            soonest = min((due for _, due in self._heard.values()), default=float("inf"))
            self._news.wait(min(wait, soonest - time.monotonic()))
            now = time.monotonic()
            ready = [change for change, (_, due) in self._heard.items() if due <= now]
            for change in ready:
                del self._heard[change]
        return ready

"""While a page is open: noticing the files that the user deletes, with or without a watcher."""

import logging
import threading
import time

from upkin import Library, UpkinError
from upkin.review.jobs import Jobs

_SHORTEST_REST = 0.5
_LONGEST_REST = 30.0
_RESTS_PER_LOOK = 10
"""A look at a large library on a share takes long, and then comes seldom."""
_PAUSE = 0.002
"""Seconds between folders, in which pages are served at full speed."""

log = logging.getLogger(__name__)


class Follower:
    def __init__(self, library: Library, jobs: Jobs) -> None:
        self._library, self._jobs = library, jobs
        self._wanted = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def look_soon(self) -> None:
        self._wanted.set()

    def close(self) -> None:
        self._closed.set()
        self._wanted.set()
        self._thread.join(5)  # a share that has gone may hold it for minutes

    def _run(self) -> None:
        look = self._library.follow_deletions()
        while self._wanted.wait() and not self._closed.is_set():
            self._wanted.clear()
            began = time.monotonic()
            try:
                if not self._jobs.running and (back := look(self._give_way)):
                    self._library.scan(back)
            except UpkinError as error:
                log.info("%s", error)  # each page says so too
            rest = _RESTS_PER_LOOK * (time.monotonic() - began)
            if self._closed.wait(min(max(rest, _SHORTEST_REST), _LONGEST_REST)):
                return

    def _give_way(self) -> bool:
        return self._closed.wait(_PAUSE) or bool(self._jobs.running)

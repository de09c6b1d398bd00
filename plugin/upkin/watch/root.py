"""One watched folder: by events where they work, else by polling, and through unmounts."""

import time
from pathlib import Path
from typing import NamedTuple

from upkin.core.progress import Progress
from upkin.photos.walk import Excludes
from upkin.watch.changes import Changes
from upkin.watch.events import Events
from upkin.watch.mounts import Mount, mounts_of
from upkin.watch.polling import Polling
from upkin.watch.timing import Rest, Timing

_HOST_HASTE = 10
"""What the user does in a gallery is worth ten times the processor time of a routine rescan."""


class _Identity(NamedTuple):
    device: int
    inode: int
    mounts: frozenset[Mount]


class Root:
    def __init__(
        self, path: Path, excludes: Excludes, changes: Changes, timing: Timing, progress: Progress
    ) -> None:
        self.path = path
        self.rescan_rest = Rest()
        self.host_changed = False
        self._excludes, self._changes = excludes, changes
        self._timing, self._progress = timing, progress
        self._identity: _Identity | None = _Identity(-1, -1, frozenset())
        self._events: Events | None = None
        self._polling: Polling | None = None
        self._poll_rest = Rest()
        self._events_failed = False
        self._was_deaf = False

    def tend(self) -> None:
        """Keep listening, whatever became of the folder."""
        identity = self._identify()
        if self._events and self._events.failure:
            self._give_up_events(self._events.failure)
        elif identity == self._identity and not (self._events and self._events.have_ended()):
            self._poll()
            return
        # Mounting and unmounting send no event, but they change what the path leads to.
        self._identity = identity
        self.stop()
        if identity:
            self._listen(identity.mounts)
        else:
            self._progress.note(f"{self.path} is not there. Waiting for it; nothing is forgotten.")
        self._was_deaf = True

    def claim_rescan(self) -> bool:
        """Whether a rescan is due. If so, the caller must begin it."""
        timing = self._timing
        due = (
            self._was_deaf
            or (self.host_changed and self.rescan_rest.is_over(timing.polled_rescan, _HOST_HASTE))
            or self.rescan_rest.is_over(timing.polled_rescan if self._polling else timing.rescan)
        )
        if due:
            self._was_deaf = self.host_changed = False
        return due

    def stop(self) -> None:
        if self._events:
            self._events.stop()
        self._events = self._polling = None

    def _identify(self) -> _Identity | None:
        try:
            stat = self.path.stat()
        except OSError:
            return None
        return _Identity(stat.st_dev, stat.st_ino, mounts_of(self.path, self._excludes))

    def _listen(self, mounts: frozenset[Mount]) -> None:
        remote = self.path.drive.startswith("\\\\") or any(mount.is_remote for mount in mounts)
        if not self._events_failed and not remote:
            try:
                self._events = Events(self.path, mounts, self._excludes, self._changes)
                return
            except OSError as error:
                self._give_up_events(error.strerror or str(error))
        self._polling = Polling(self.path, self._excludes, self._changes)

    def _give_up_events(self, cause: str) -> None:
        self._events_failed = True
        remedy = " Raising the fs.inotify limits with sysctl brings events back."
        self._progress.note(
            f"No file events for {self.path} ({cause}), so it is polled instead."
            + remedy * ("inotify" in cause)
        )

    def _poll(self) -> None:
        if self._polling and self._poll_rest.is_over(0):
            started = time.thread_time()
            self._polling.poll()
            self._poll_rest.begin(time.thread_time() - started)

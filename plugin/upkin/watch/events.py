"""The system's file events for one folder, through watchdog."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from upkin.photos.cloud import require_local
from upkin.photos.names import is_photo, suffix
from upkin.photos.walk import Excludes
from upkin.watch.changes import Changes, Scope
from upkin.watch.mounts import Mount, Tripwire

_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_FOLDERS_LEAVE_AS_FILES = os.name == "nt"
"""Windows does not say what kind of thing was deleted or moved away."""


class Events(events.FileSystemEventHandler):
    def __init__(
        self, root: Path, mounts: Iterable[Mount], excludes: Excludes, changes: Changes
    ) -> None:
        """Raises OSError where the system cannot watch the folder, as at the inotify limit."""
        self._root, self._excludes, self._changes = root, excludes, changes
        self._complaints = _Complaints()
        self._observer = Observer()
        self._tripwire = Tripwire({root, *(mount.top for mount in mounts)})
        try:
            self._observer.schedule(self, str(root), recursive=True, event_filter=_WANTED)
            self._observer.start()
        except OSError:
            self._tripwire.close()
            raise
        logging.getLogger("watchdog").addHandler(self._complaints)

    @property
    def failure(self) -> str | None:
        """Why events can no longer be relied on."""
        return self._complaints.limit

    def have_ended(self) -> bool:
        """Whether the system has dropped the watches, so that new ones are needed."""
        return self._tripwire.has_tripped()

    def stop(self) -> None:
        self._tripwire.close()
        logging.getLogger("watchdog").removeHandler(self._complaints)
        self._observer.stop()
        self._observer.join()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if event.is_synthetic:
            return  # the event for the folder that holds it has the whole tree looked at
        left = event.event_type in (events.EVENT_TYPE_DELETED, events.EVENT_TYPE_MOVED)
        self._note(Path(os.fsdecode(event.src_path)), event.is_directory, left)
        if event.dest_path:
            self._note(Path(os.fsdecode(event.dest_path)), event.is_directory, left=False)

    def _note(self, path: Path, is_folder: bool, left: bool) -> None:
        if not path.is_relative_to(self._root) or self._excludes.hide(self._root, path):
            return
        if is_folder:
            self._changes.note(Scope.TREE, path)
        elif is_photo(path.name) and not left and _is_local(path):
            self._changes.note(Scope.PHOTO, path)
        elif is_photo(path.name) or suffix(path.name) == "xmp":
            self._changes.note(Scope.FOLDER, path.parent)
        elif left and _FOLDERS_LEAVE_AS_FILES:
            self._changes.note(Scope.TREE, path)


def _is_local(path: Path) -> bool:
    try:
        require_local(path)
    except OSError:
        return False
    return True


class _Complaints(logging.Handler):
    """watchdog raises when it meets the inotify limit at the start, but later it only logs."""

    limit: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        causes = (*(record.args or ()), record.exc_info and record.exc_info[1])
        for cause in causes:
            if isinstance(cause, OSError) and "limit" in str(cause.strerror):
                self.limit = cause.strerror

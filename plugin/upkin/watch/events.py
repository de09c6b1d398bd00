"""The system's file events for one folder, through watchdog."""

import logging
import os
from pathlib import Path

import psutil
from watchdog import events
from watchdog.observers import Observer

from upkin.photos.names import is_photo, suffix
from upkin.photos.walk import Excludes
from upkin.watch.changes import Changes, Scope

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
_REMOTE = (
    *("nfs", "cifs", "smb", "afp", "afs", "9p", "ceph", "davfs", "webdav", "lustre", "glusterfs"),
    *("vboxsf", "virtiofs", "drvfs", "fuse.", "macfuse", "osxfuse"),
)
"""File systems, by the start of their name, whose files can change without this machine hearing."""


class Events(events.FileSystemEventHandler):
    def __init__(self, root: Path, excludes: Excludes, changes: Changes) -> None:
        """Raises OSError where the system cannot watch the folder, as at the inotify limit."""
        self._root, self._excludes, self._changes = root, excludes, changes
        self._complaints = _Complaints()
        self._observer = Observer()
        self._observer.schedule(self, str(root), recursive=True, event_filter=_WANTED)
        self._observer.start()
        logging.getLogger("watchdog").addHandler(self._complaints)

    @property
    def failure(self) -> str | None:
        """Why events can no longer be relied on."""
        return self._complaints.limit

    def stop(self) -> None:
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
        elif is_photo(path.name) and not left:
            self._changes.note(Scope.PHOTO, path)
        elif is_photo(path.name) or suffix(path.name) == "xmp":
            self._changes.note(Scope.FOLDER, path.parent)


class _Complaints(logging.Handler):
    """watchdog raises when it meets the inotify limit at the start, but later it only logs."""

    limit: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        causes = (*(record.args or ()), record.exc_info and record.exc_info[1])
        for cause in causes:
            if isinstance(cause, OSError) and "limit" in str(cause.strerror):
                self.limit = cause.strerror


def is_remote(root: Path) -> bool:
    """Whether the folder is on a network mount, or holds one."""
    mounts = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    holder = next((folder for folder in (root, *root.parents) if folder in mounts), None)
    return root.drive.startswith("\\\\") or any(
        mount.fstype.startswith(_REMOTE) or "remote" in mount.opts.split(",")
        for point, mount in mounts.items()
        if point == holder or point.is_relative_to(root)
    )

"""The file systems that a watched folder spans, and noticing when one of them has gone."""

import ctypes
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import psutil

from upkin.photos.walk import Excludes

_REMOTE = (
    *("nfs", "cifs", "smb", "afp", "afs", "9p", "ceph", "davfs", "webdav", "lustre", "glusterfs"),
    *("vboxsf", "virtiofs", "drvfs", "fuse", "macfuse", "osxfuse"),
)
"""File systems, by the start of their name, whose files can change without this machine hearing."""
_LOCAL_FUSE = "fuseblk"
_IN_DELETE_SELF = 0x400


class Mount(NamedTuple):
    top: Path
    """The mount point, or the watched folder where that lies inside the mount."""
    kind: str
    options: str

    @property
    def is_remote(self) -> bool:
        by_kind = self.kind.startswith(_REMOTE) and self.kind != _LOCAL_FUSE
        return by_kind or "remote" in self.options.split(",")


def mounts_of(root: Path, excludes: Excludes) -> frozenset[Mount]:
    """The one that holds `root`, and those below it that a walk enters."""
    table = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    holder = next((folder for folder in (root, *root.parents) if folder in table), None)
    return frozenset(
        Mount(root if point == holder else point, mount.fstype, mount.opts)
        for point, mount in table.items()
        if point == holder or (point.is_relative_to(root) and not excludes.hide(root, point))
    )


class Tripwire:
    """Trips when one of the folders is deleted or unmounted, even if another takes its place.

    Linux then ends every watch on it. watchdog does not pass that on, and what comes in its place
    often has the same device and inode numbers. Other systems never trip it.
    """

    def __init__(self, folders: Iterable[Path]) -> None:
        self._inotify: int | None = None
        if sys.platform == "linux":
            libc = ctypes.CDLL(None, use_errno=True)
            if (inotify := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
                raise OSError(ctypes.get_errno(), "inotify instance limit reached")
            self._inotify = inotify
            for folder in folders:  # one that cannot be watched has no watches to lose
                libc.inotify_add_watch(inotify, os.fsencode(folder), _IN_DELETE_SELF)

    def has_tripped(self) -> bool:
        try:
            return self._inotify is not None and bool(os.read(self._inotify, 4096))
        except BlockingIOError:
            return False

    def close(self) -> None:
        if self._inotify is not None:
            os.close(self._inotify)

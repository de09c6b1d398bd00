"""Placeholders for files that OneDrive or iCloud keeps online. Reading one downloads it."""

import errno
import os
import sys

POSSIBLE = sys.platform in ("win32", "darwin")

_OFFLINE, _RECALL_ON_OPEN, _RECALL_ON_DATA_ACCESS = 0x1000, 0x40000, 0x400000
_DATALESS = 0x40000000


def is_placeholder(status: os.stat_result) -> bool:
    on_windows = getattr(status, "st_file_attributes", 0)
    on_macos = getattr(status, "st_flags", 0)
    return bool(
        on_windows & (_OFFLINE | _RECALL_ON_OPEN | _RECALL_ON_DATA_ACCESS) or on_macos & _DATALESS
    )


def require_local(path: str | os.PathLike[str]) -> None:
    """Call it before opening a photo. Raises OSError."""
    if POSSIBLE and is_placeholder(os.stat(path)):
        raise OSError(errno.ENODATA, "it is kept only in the cloud", os.fspath(path))

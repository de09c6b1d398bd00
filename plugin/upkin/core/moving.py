"""Renaming files without ever replacing one."""

import contextlib
import ctypes
import errno
import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

Name = str | os.PathLike[str]

_CURRENT_FOLDER, _LINUX_NO_REPLACE, _MACOS_EXCLUSIVE = -100, 1, 4
_NOT_ON_THIS_DRIVE = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def move_new(source: Name, target: Name) -> None:
    """Rename a file within its drive. Raises FileExistsError if the target's name is taken."""
    if sys.platform == "win32":
        os.rename(source, target)  # which never replaces there
        return
    if rename := _exclusive_rename():
        sys.audit("os.rename", source, target, -1, -1)
        if rename(os.fsencode(source), os.fsencode(target)) == 0:
            return
        if (code := ctypes.get_errno()) not in _NOT_ON_THIS_DRIVE:
            raise OSError(code, os.strerror(code), os.fspath(source), None, os.fspath(target))
    # NFS and FUSE cannot do it in one step. An empty file takes the name, and is then replaced.
    os.close(os.open(target, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        os.replace(source, target)
    except BaseException:
        clear_placeholder(target)
        raise


def move_together(moves: Sequence[tuple[str, str]]) -> None:
    """Make all of these moves. If one fails, those before it are taken back."""
    for done, (source, target) in enumerate(moves):
        try:
            move_new(source, target)
        except OSError:
            for old, new in reversed(moves[:done]):
                move_new(new, old)
            raise


def is_read_only(path: Path) -> bool:
    """Root would get round its permissions. On Windows, they mean nothing for a folder."""
    marked = os.name == "posix" and not path.stat().st_mode & 0o222
    return marked or not os.access(path, os.W_OK)


def clear_placeholder(target: Name) -> None:
    """Remove the empty file that a `move_new` to this name leaves if it is killed."""
    with contextlib.suppress(OSError):
        if os.lstat(target).st_size == 0:
            os.unlink(target)


@cache
def _exclusive_rename() -> Callable[[bytes, bytes], int] | None:
    system = ctypes.CDLL(None, use_errno=True)
    if hasattr(system, "renameat2"):
        here = _CURRENT_FOLDER
        return lambda old, new: system.renameat2(here, old, here, new, _LINUX_NO_REPLACE)
    if hasattr(system, "renamex_np"):
        return lambda old, new: system.renamex_np(old, new, _MACOS_EXCLUSIVE)
    return None

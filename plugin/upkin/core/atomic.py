"""Replacing a file so that a reader, or a crash, sees the old bytes or the new, never a mix."""

import contextlib
import errno
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from zlib import crc32

TEMPORARY_SUFFIX = ".upkin-tmp"
_RETRIES = 20 if os.name == "nt" else 0
"""Windows replaces no file that a reader, such as a virus scanner, has open at that moment."""


def write_atomically(
    target: Path,
    data: bytes,
    *,
    mode: int = 0o666,
    mtime_ns: int | None = None,
    before_replace: Callable[[], None] | None = None,
    new: bool = False,
) -> None:
    """Write `data` to `target`, through a symbolic link if it is one.

    An existing file keeps its permissions and, where allowed, its owner; a new one gets `mode`
    less the umask. `before_replace` runs at the last moment and may raise to call the write off.
    With `new`, a file that appears meanwhile stays, and FileExistsError is raised.
    """
    with replacing(target, new=new, before_replace=before_replace) as temporary:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            with contextlib.suppress(FileNotFoundError):
                copy_access(target.stat(), temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mtime_ns is not None:
            os.utime(temporary, ns=(mtime_ns, mtime_ns))


@contextlib.contextmanager
def replacing(
    target: Path, *, new: bool = False, before_replace: Callable[[], None] | None = None
) -> Iterator[Path]:
    """A hidden name beside `target`, for a file that takes its place unless the block raises.

    The name depends on the target alone, so repeating a write that was killed clears what it left.
    Two processes must not write one target at once. The options are those of `write_atomically`.
    """
    target = _resolved(target)
    temporary = _temporary_beside(target)

    def put_in_place() -> None:
        if before_replace:
            before_replace()
        if new and _link(temporary, target):
            with contextlib.suppress(PermissionError):  # the next write or scan clears it
                temporary.unlink()
        else:
            temporary.replace(target)

    temporary.unlink(missing_ok=True)
    try:
        yield temporary
        _patiently(put_in_place)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise


def _patiently(step: Callable[[], object]) -> object:
    for _ in range(_RETRIES):
        with contextlib.suppress(PermissionError):
            return step()
        time.sleep(0.05)
    return step()


@contextlib.contextmanager
def unless_changed(target: Path, expected: bytes) -> Iterator[None]:
    """Puts back a file that the block replaces or removes, if it no longer held `expected` by then.

    That raises FileExistsError. A program that is still saving in place goes on into the same file.
    """
    target = _resolved(target)
    former = _temporary_beside(target.with_name(f"{target.name}~"))
    former.unlink(missing_ok=True)
    linked = _link(target, former)
    try:
        yield
        if linked and former.read_bytes() != expected:
            _patiently(partial(former.replace, target))
            raise FileExistsError(errno.EEXIST, "it has just been saved", str(target))
    finally:
        with contextlib.suppress(OSError):  # the write stands, and the next one clears this
            former.unlink()


def _link(source: Path, target: Path) -> bool:
    """False on a drive without hard links, such as FAT."""
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        return False
    return True


def clear_temporary(target: Path) -> None:
    """Remove what a write to `target` that was killed has left."""
    _temporary_beside(_resolved(target)).unlink(missing_ok=True)


def _resolved(target: Path) -> Path:
    return Path(os.path.realpath(target)) if target.is_symlink() else target


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".{crc32(os.fsencode(target.name)):08x}{TEMPORARY_SUFFIX}")


def copy_access(original: os.stat_result, path: Path) -> None:
    # Only root may give a file away, and FAT or SMB mounts refuse both calls.
    if hasattr(os, "chown"):
        for owner in (-1, original.st_uid):
            with contextlib.suppress(OSError):
                os.chown(path, owner, original.st_gid)
    with contextlib.suppress(OSError):
        path.chmod(original.st_mode & 0o7777)

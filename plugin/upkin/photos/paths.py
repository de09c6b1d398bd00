"""The one path that Upkin knows a file by, and telling another name for it from a copy of it.

exFAT, SMB and macOS answer to a name in any letter case. There, a path that opens need not be the
file's name, and taking the two for two files would call a photo a copy of itself.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from unicodedata import normalize

_Lister = Callable[[str], list[str]]


def canonical(path: Path) -> Path:
    """Absolute, spelled as on disk, and with links among the folders resolved.

    A file that is itself a link keeps its own name, because its sidecar lies beside the link.
    """
    return _as_listed(_resolved(path))


def all_canonical(paths: Iterable[Path]) -> list[Path]:
    """The same for many paths, listing no folder twice."""
    list_names = cache(os.listdir)
    return [_as_listed(_resolved(path), list_names) for path in paths]


def exists_as_spelled(path: Path) -> bool:
    return os.path.lexists(path) and _as_listed(path) == path


def is_file_as_spelled(path: Path) -> bool:
    return os.path.isfile(path) and _as_listed(path) == path


class Files:
    """The files met so far, under whatever names."""

    def __init__(self) -> None:
        self._identities: set[object] = set()
        self._devices: dict[object, set[int]] = defaultdict(set)

    def add(self, path: Path, stat: os.stat_result) -> bool:
        """Whether the file is new: no link to one that was met, nor that one on another mount."""
        identity = (stat.st_dev, stat.st_ino) if stat.st_ino else os.path.realpath(path)
        # A share that is mounted twice has other inodes, but a copy would have its own ctime.
        devices = self._devices[path.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        met = identity in self._identities or any(
            _may_show_the_same(device, stat.st_dev) for device in devices
        )
        self._identities.add(identity)
        devices.add(stat.st_dev)
        return not met


def _may_show_the_same(device: int, other: int) -> bool:
    """Two disks cannot, though FAT has no ctime to say so. Linux gives shares major number 0."""
    if sys.platform == "linux" and os.major(device) and os.major(other):
        return False
    return device != other


def _resolved(path: Path) -> Path:
    if os.path.isdir(path):
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


def _as_listed(path: Path, list_names: _Lister = os.listdir) -> Path:
    spelled = path.anchor
    for name in path.parts[1:]:
        spelled = os.path.join(spelled, _listed_name(spelled, name, list_names))
    return Path(spelled)


def _listed_name(folder: str, name: str, list_names: _Lister) -> str:
    # Listing is dear, and needless where the folder answers to no other spelling.
    ascii_swapped = os.fsdecode(os.fsencode(name).swapcase())
    others = {ascii_swapped, name.swapcase(), normalize("NFC", name), normalize("NFD", name)}
    if not any(os.path.lexists(os.path.join(folder, other)) for other in others - {name}):
        return name
    try:
        names = list_names(folder)
    except OSError:
        return name
    if name in names or not os.path.lexists(os.path.join(folder, name)):
        return name
    folded = _folded(name)
    return next((listed for listed in names if _folded(listed) == folded), name)


def _folded(name: str) -> str:
    return normalize("NFD", name).casefold()

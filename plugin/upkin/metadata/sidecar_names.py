"""Which sidecar belongs to a photo."""

import contextlib
import os
import stat
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

_MARKED_BYTES = 1 << 20


class SidecarPlace(NamedTuple):
    read: Path | None
    """The sidecar that counts now, if there is one."""
    write: Path
    """The same, unless there is none or it is an `IMG.xmp` that several files share."""


class SidecarMark(NamedTuple):
    """What a sidecar is known by under another name."""

    checksum: int
    """Of its bytes and its time."""
    inode: int


def sidecar_names(photo_name: str) -> tuple[str, ...]:
    """The names that a photo's sidecar may have. The first that exists wins."""
    stem = photo_name.rpartition(".")[0] or photo_name
    return (f"{photo_name}.xmp", f"{photo_name}.XMP", f"{stem}.xmp", f"{stem}.XMP")


def sidecar_paths(photo: Path) -> list[str]:
    """As text, since making a `Path` costs more than looking for the file."""
    folder = str(photo).removesuffix(photo.name)
    return [folder + name for name in sidecar_names(photo.name)]


def exists(path: str) -> bool:
    return os.access(path, os.F_OK)


def find_sidecar(photo: Path) -> SidecarPlace:
    paths, names = sidecar_paths(photo), sidecar_names(photo.name)
    name = next((name for name, path in zip(names, paths, strict=True) if exists(path)), None)
    found = photo.with_name(name) if name else None
    if found is None or (name not in names[:2] and _is_shared(found, photo)):
        return SidecarPlace(found, photo.with_name(names[0]))
    return SidecarPlace(found, found)


def sidecar_mark(photo: Path) -> SidecarMark | None:
    for path in sidecar_paths(photo):
        with contextlib.suppress(OSError):
            if stat.S_ISREG((status := os.stat(path)).st_mode):
                with open(path, "rb") as file:
                    checksum = crc32(file.read(_MARKED_BYTES), crc32(b"%d" % status.st_mtime_ns))
                return SidecarMark(checksum, status.st_ino % 2**63)
    return None


def _is_shared(sidecar: Path, photo: Path) -> bool:
    stems = _stems(sidecar.parent, sidecar.parent.stat().st_mtime_ns)
    return stems[sidecar.stem.lower()] > os.path.lexists(photo)


@lru_cache(maxsize=2)
def _stems(folder: Path, _changed: int) -> Counter[str]:
    """How many files, sidecars aside, have each stem."""
    parts = (name.lower().rpartition(".") for name in os.listdir(folder))
    return Counter(stem for stem, _, ending in parts if ending != "xmp")

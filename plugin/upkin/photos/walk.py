"""Listing the photos and sidecars in folders. A rescan spends its time here, so paths are str."""

import contextlib
import fnmatch
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from upkin.core.atomic import TEMPORARY_SUFFIX
from upkin.photos import cloud
from upkin.photos.names import ASIDE_FOLDER, UNREAD_SUFFIXES, is_photo, suffix

IN_THE_CLOUD = "cloud"
_JUNCTION = 0xA0000003
"""The reparse tag of a Windows link to a folder, which Python does not take for a link."""

_MOST_PHOTOS = frozenset((".jpg", ".JPG"))


class Excludes:
    """Globs, in any letter case. One with a slash is matched against the end of the whole path."""

    def __init__(self, globs: Iterable[str]) -> None:
        patterns = [os.path.expanduser(glob).replace(os.sep, "/").rstrip("/") for glob in globs]
        self._names = _any_of(glob for glob in patterns if "/" not in glob)
        self._paths = _any_of(
            glob if os.path.isabs(glob) else f"*/{glob.removeprefix('**/')}"
            for glob in patterns
            if "/" in glob
        )

    def match(self, folder: str, name: str) -> bool:
        if name == ASIDE_FOLDER or (self._names and self._names.match(name)):
            return True
        return bool(self._paths and self._paths.match(f"{folder}/{name}".replace(os.sep, "/")))

    def among(self, folder: str, names: Iterable[str]) -> list[str]:
        """Those that `match`."""
        if self._names and not self._paths:
            return list(filter(self._names.match, names))
        return [name for name in names if self.match(folder, name)]

    def hide(self, root: Path, path: Path) -> bool:
        """Whether a walk from `root` would pass over `path` or a folder on the way to it."""
        steps = path.relative_to(root).parts
        return any(self.match(str(root.joinpath(*steps[:i])), step) for i, step in enumerate(steps))


@dataclass
class Listing:
    """What one folder holds."""

    folder: str
    photos: dict[str, os.stat_result] = field(default_factory=dict)
    sidecars: dict[str, os.stat_result] = field(default_factory=dict)
    subfolders: list[str] = field(default_factory=list)
    linked_folders: list[str] = field(default_factory=list)
    """Symbolic links to folders. A walk does not follow them, so it cannot loop or stray."""
    leftovers: list[str] = field(default_factory=list)
    """Upkin's temporary files."""
    passed_over: list[str] = field(default_factory=list)
    """For each picture that cannot be read here, why: `IN_THE_CLOUD`, or its suffix."""
    error: OSError | None = None


def list_folder(folder: str, excludes: Excludes) -> Listing:
    listing = Listing(folder)
    photos = listing.photos
    descriptor = None
    try:
        # Through a descriptor where there is one, which spares each `stat` the way down the path.
        if os.scandir in os.supports_fd:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        with os.scandir(folder if descriptor is None else descriptor) as entries:
            for entry in entries:
                name = entry.name
                try:
                    if (name[-4:] in _MOST_PHOTOS or is_photo(name)) and entry.is_file():
                        photos[name] = entry.stat()
                    else:
                        _add_other(listing, entry, excludes)
                except OSError:
                    continue  # gone since it was listed, or a link that leads nowhere
    except OSError as error:
        return Listing(folder, error=error)
    finally:
        if descriptor is not None:
            os.close(descriptor)
    for name in excludes.among(folder, photos):
        del photos[name]
    if cloud.POSSIBLE:
        for name in [name for name, stat in photos.items() if cloud.is_placeholder(stat)]:
            del photos[name]
            listing.passed_over.append(IN_THE_CLOUD)
    if os.name == "nt":
        _add_inodes(folder, photos)
    if not os.access(folder, os.X_OK):
        return Listing(folder, error=PermissionError(13, os.strerror(13)))
    return listing


def walk(root: Path, excludes: Excludes) -> Iterator[Listing]:
    """`root` and every folder below it, in order of name."""
    waiting = [str(root)]
    while waiting:
        listing = list_folder(waiting.pop(), excludes)
        waiting += sorted(listing.subfolders, reverse=True)
        yield listing


def has_entries(folder: Path | str) -> bool:
    """A folder that is missing or empty may be on a drive that is unplugged."""
    try:
        with os.scandir(folder) as entries:
            return any(entries)
    except OSError:
        return False


def outermost(paths: Iterable[Path]) -> list[Path]:
    """`paths` in their order, less repeats and those that lie inside another."""
    unique = dict.fromkeys(paths)
    return [path for path in unique if not any(parent in unique for parent in path.parents)]


def _add_other(listing: Listing, entry: os.DirEntry[str], excludes: Excludes) -> None:
    if entry.is_dir():
        if not excludes.match(listing.folder, entry.name):
            linked = entry.is_symlink() or (os.name == "nt" and _is_junction(entry))
            (listing.linked_folders if linked else listing.subfolders).append(
                os.path.join(listing.folder, entry.name)
            )
    elif suffix(entry.name) == "xmp":
        listing.sidecars[entry.name] = entry.stat()
    elif entry.name.endswith(TEMPORARY_SUFFIX):
        listing.leftovers.append(os.path.join(listing.folder, entry.name))
    elif suffix(entry.name) in UNREAD_SUFFIXES and not excludes.match(listing.folder, entry.name):
        listing.passed_over.append(suffix(entry.name))


def _add_inodes(folder: str, photos: dict[str, os.stat_result]) -> None:
    """A listing has none on Windows. Only they tell files of one size and time apart."""
    alike = Counter((stat.st_size, stat.st_mtime_ns) for stat in photos.values())
    for name, stat in photos.items():
        if alike[stat.st_size, stat.st_mtime_ns] > 1:
            with contextlib.suppress(OSError):
                photos[name] = os.stat(os.path.join(folder, name))


def _is_junction(entry: os.DirEntry[str]) -> bool:
    return getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION


def _any_of(globs: Iterable[str]) -> re.Pattern[str] | None:
    pattern = "|".join(map(fnmatch.translate, globs))
    return re.compile(pattern, re.IGNORECASE) if pattern else None

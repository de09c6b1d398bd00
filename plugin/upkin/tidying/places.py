"""Where in a `.upkin-aside` folder a file goes, and the files that lie beside it."""

import contextlib
import ctypes
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count
from pathlib import Path

import psutil

from upkin.core.moving import is_read_only
from upkin.metadata.sidecar_names import sidecar_names
from upkin.photos.names import ASIDE_FOLDER, is_photo, is_raw
from upkin.tidying.results import Stays

_HIDDEN = 2
_DUPLICATE = re.compile(r"(.+)_\d{2,}(\.\w+)\.xmp")  # darktable's IMG_01.jpg.xmp for IMG.jpg


class Under:
    """Whether a file is one of some paths, or lies below one."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = set(map(str, paths))
        self.top = cache(self._top)

    def __call__(self, folder: str, path: str) -> bool:
        return path in self._paths or self.top(folder) is not None

    def _top(self, folder: str) -> str | None:
        """The outermost of the paths that is this folder or holds it."""
        parent = os.path.dirname(folder)
        above = self.top(parent) if parent != folder else None
        return above or (folder if folder in self._paths else None)


class Places:
    """Gives out names in the aside folders. It is for one piece of work."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._roots = Under(roots)
        self._mounts = {mount.mountpoint for mount in psutil.disk_partitions(all=True)}
        self._given: set[str] = set()
        self._folder_for = cache(self._find_folder)

    def find(self, folder: str, name: str, sidecars: Sequence[str]) -> tuple[str, list[list[str]]]:
        """A free path for the photo, and each sidecar's name here and there. Raises Stays."""
        there, stem, ending = self._folder_for(folder), *os.path.splitext(name)
        for number in count(1):
            new = stem if number == 1 else f"{stem} ({number})"
            renamed = [[each, new + each[len(stem) :]] for each in sidecars]
            paths = [there + new + ending, *(there + each for _, each in renamed)]
            if not any(path in self._given or is_taken(path) for path in paths):
                self._given.update(paths)
                return paths[0], renamed
        raise AssertionError

    def _find_folder(self, folder: str) -> str:
        """Below the outermost root, or as far up as the same drive can be written."""
        if is_read_only(Path(folder)):
            raise Stays("its folder is read-only", failed=True)
        base, top = folder, self._roots.top(folder) or folder
        while base != top and base not in self._mounts and not os.path.ismount(base):
            if is_read_only(Path(above := os.path.dirname(base))):
                break
            base = above
        there = os.path.normpath(os.path.join(base, ASIDE_FOLDER, os.path.relpath(folder, base)))
        if os.path.realpath(there) != there:
            raise Stays(f"{there} leads elsewhere through a link", failed=True)
        return there + os.sep


class Neighbours:
    """The files that go by a photo's name. It lists each folder once."""

    def __init__(self) -> None:
        self._folders = cache(_by_stem)

    def sidecars(self, folder: str, name: str) -> tuple[list[str], list[str]]:
        """Those that it has at this moment, the one that counts first; and those not shared."""
        prefix = folder + os.sep
        found = [each for each in sidecar_names(name) if is_taken(prefix + each)]
        if not found:
            return [], []
        # Where letter case does not count, a sidecar answers to both spellings.
        namesakes = self._namesakes(folder, name)
        listed = [each for each in found if each in namesakes]
        spelled = {each.lower() for each in listed}
        found = listed + list(
            {e.lower(): e for e in found[::-1] if e.lower() not in spelled}.values()
        )
        found.sort(key=sidecar_names(name).index)
        stem = name.rpartition(".")[0].lower()
        shared = any(
            each.rpartition(".")[0].lower() == stem and each not in (name, *found)
            for each in namesakes
            if is_taken(prefix + each)
        )
        return found, [each for each in found if each.startswith(f"{name}.") or not shared]

    def dependant(self, folder: str, name: str) -> str | None:
        """A file of another program that would be left without its photo."""
        stem = name.rpartition(".")[0].lower()
        for each in self._namesakes(folder, name):
            lower = each.lower()
            if each == name or lower in (f"{name.lower()}.xmp", f"{stem}.xmp"):
                continue
            duplicate = _DUPLICATE.fullmatch(each)
            if duplicate and duplicate[1] + duplicate[2] == name:
                if not is_taken(os.path.join(folder, each[: -len(".xmp")])):
                    return each
            elif is_photo(each):
                if is_raw(name) and not is_raw(each) and lower.rpartition(".")[0] == stem:
                    return each
            elif lower == f"{stem}.wav" or (
                lower.startswith(f"{name.lower()}.") and not lower.endswith(".xmp")
            ):
                return each
        return None

    def _namesakes(self, folder: str, name: str) -> list[str]:
        return self._folders(folder).get(_key(name), [])


def is_taken(path: str) -> bool:
    return os.access(path, os.F_OK)


def is_aside(path: str) -> bool:
    return f"{os.sep}{ASIDE_FOLDER}{os.sep}" in path


def aside_folder_of(path: str) -> str:
    return path.rpartition(f"{os.sep}{ASIDE_FOLDER}{os.sep}")[0] + os.sep + ASIDE_FOLDER


def make_folders(paths: Iterable[str]) -> None:
    """For these files to be set aside in. They are private, as the files' own may have been."""
    for folder in {os.path.dirname(path) for path in paths}:
        with contextlib.suppress(OSError):  # the move then fails, and says why
            if not os.path.isdir(top := aside_folder_of(folder + os.sep)):
                os.mkdir(top, 0o700)
                if sys.platform == "win32":
                    ctypes.windll.kernel32.SetFileAttributesW(top, _HIDDEN)
            os.makedirs(folder, exist_ok=True)


def prune_folders(paths: Iterable[str]) -> None:
    """Remove the aside folders in which these files lay, as far as they are empty."""
    for folder in {os.path.dirname(path) for path in paths}:
        while is_aside(folder + os.sep):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
            folder = os.path.dirname(folder)


def _by_stem(folder: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in os.listdir(folder):
        found[_key(name)].append(name)
        if name.endswith(".xmp") and (duplicate := _DUPLICATE.fullmatch(name)):
            found[_key(duplicate[1] + duplicate[2])].append(name)
    return found


def _key(name: str) -> str:
    """What `IMG.jpg`, `IMG.xmp` and `IMG.jpg.json` have in common."""
    parts = name.lower().split(".")
    end = next((n for n in range(1, len(parts)) if is_photo(f".{parts[n]}")), len(parts) - 1)
    return ".".join(parts[:end])

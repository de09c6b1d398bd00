"""Which file types Geeqie should group by name, since it reads no sidecar outside a photo's group.

A group is moved and deleted as one. So a type is left out if the user has, say, `scan.tif` beside
`scan.jpg`: deleting the copy would then take the master with it.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from upkin.photos.names import PHOTO_SUFFIXES, RAW_SUFFIXES, is_photo, suffix


def with_photo_types(grouped: str, folders: Iterable[Path]) -> str:
    """Geeqie's list of extensions with ours added. The earliest in a group stands for it."""
    listed = [extension for extension in grouped.split(";") if extension]
    added = [f".{ending}" for ending in sorted(ungrouped(grouped) - _with_namesakes(folders))]
    listed += [] if ".xmp" in listed else [".xmp"]
    place = listed.index(".xmp")
    return ";".join(listed[:place] + added + listed[place:])


def ungrouped(grouped: str) -> set[str]:
    listed = {extension.lstrip(".") for extension in grouped.lower().split(";")}
    return set() if "%image" in listed else set(PHOTO_SUFFIXES - RAW_SUFFIXES - listed)


def _with_namesakes(folders: Iterable[Path]) -> set[str]:
    found: set[str] = set()
    for root in folders:
        for _, _, names in os.walk(root):
            endings = defaultdict(set)
            for name in filter(is_photo, names):
                endings[name.rpartition(".")[0]].add(suffix(name))
            found.update(*(each for each in endings.values() if len(each) > 1))
    return found

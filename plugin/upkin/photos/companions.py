"""The files that make one shot together, under the names and folders that cameras give them."""

import os
import re
from collections import defaultdict
from pathlib import Path

from upkin.photos.names import RAW_SUFFIXES, is_photo, is_raw, suffix

RAW, VIDEO, EDIT_LIST = "a RAW file", "a live photo's video", "an edit list"

_KINDS = dict.fromkeys(RAW_SUFFIXES, RAW) | {"mov": VIDEO, "mp4": VIDEO}
_KINDS |= dict.fromkeys(("aae", "pp3", "arp", "dop"), EDIT_LIST)
_RAW = "|".join(sorted(RAW_SUFFIXES))
_FORMAT_FOLDER = re.compile(rf"(?:{_RAW}|jpe?g|hei[cf])s?|camera", re.IGNORECASE)
_ADDED_TO_STEM = re.compile(
    r"\.raw-\d+(\.mp)?(\.\w+)?$"  # Pixel: PXL_1.RAW-01.COVER.jpg, PXL_1.RAW-02.ORIGINAL.dng
    r"|\.mp$|__highres$|_hevc$"  # Pixel; Lumia; a live photo's video from iCloud
    rf"|[._](?:{_RAW})(_shotwell|_embedded)?$"  # IMG_1.CR2.jpg; Shotwell's IMG_1_CR2_embedded.jpg
)

ShotName = tuple[Path, str]


def shot_name(path: Path) -> ShotName:
    """What the paths of a RAW and of its JPEG have in common, also in folders RAW/ and JPG/."""
    return _home(path.parent), _stem(path.name)


def are_raw_and_developed(first: Path, second: Path) -> bool:
    return is_raw(first.name) != is_raw(second.name) and shot_name(first) == shot_name(second)


class Companions:
    """Finds what belongs to photos. It lists each folder once, so it is for one piece of work."""

    def __init__(self) -> None:
        self._homes: dict[Path, dict[str, dict[Path, str]]] = {}

    def of(self, photo: Path) -> dict[Path, str]:
        """The RAW, video or edit list beside a photo, each with its kind in words."""
        home, stem = shot_name(photo)
        if home not in self._homes:
            self._homes[home] = _by_stem(home)
        found = self._homes[home].get(stem, {})
        return {path: kind for path, kind in found.items() if kind != RAW or not is_raw(photo.name)}


def _by_stem(home: Path) -> dict[str, dict[Path, str]]:
    listed = {home: _names(home)}
    for name in filter(_FORMAT_FOLDER.fullmatch, listed[home]):
        listed[home / name] = _names(home / name)
    found: dict[str, dict[Path, str]] = defaultdict(dict)
    for folder, names in listed.items():
        for name in names:
            if kind := _KINDS.get(suffix(name)):
                photo = name.rpartition(".")[0]  # RawTherapee and DxO: IMG_1.jpg.pp3
                found[_stem(photo if is_photo(photo) else name)][folder / name] = kind
    return found


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _home(folder: Path) -> Path:
    return folder.parent if _FORMAT_FOLDER.fullmatch(folder.name) else folder


def _stem(name: str) -> str:
    return _ADDED_TO_STEM.sub("", name.rpartition(".")[0].lower())

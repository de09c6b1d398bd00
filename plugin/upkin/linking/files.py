"""Files, and when several are one photo: links to one file, and a RAW beside its JPEG."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from upkin.core.orientation import Orientation
from upkin.library.photo import Analysis, IndexedPhoto, is_unchanged
from upkin.photos.companions import ShotName, shot_name
from upkin.photos.names import is_raw
from upkin.photos.paths import Files

_SECTOR, _PIECE = 512, 16_384


@dataclass(frozen=True)
class AnalysedFile:
    """A file as a worker is told of it."""

    path: Path
    size: int
    mtime: int
    analysis: Analysis
    landmarks: bytes

    @property
    def frame(self) -> tuple[int, int]:
        """Width and height, upright."""
        width, height = self.analysis.width, self.analysis.height
        return (height, width) if self.analysis.described.swaps_sides else (width, height)

    @property
    def as_stored(self) -> Orientation:
        """From upright to the way that the pixels are stored."""
        return self.analysis.described.inverse()

    @property
    def as_declared(self) -> Orientation:
        """From upright to the way that the file itself asks to be shown."""
        return self.as_stored.then(self.analysis.embedded)


def is_as_analysed(file: AnalysedFile | IndexedPhoto) -> bool:
    """Whether a file can be read, and is the one that its record describes."""
    return is_unchanged(file.path, file.size, file.mtime) and os.access(file.path, os.R_OK)


def differ_only_by_zeros(whole: Path, other: Path) -> bool:
    """Whether a file of the same size is this one, but for sectors that are zeros in it."""
    lost = 0
    try:
        with open(whole, "rb") as first, open(other, "rb") as second:
            while ours := first.read(_PIECE):
                if ours != (theirs := second.read(_PIECE)):
                    if any(b and a != b for a, b in zip(ours, theirs, strict=True)):
                        return False
                    lost += theirs.count(0) - ours.count(0)
    except (OSError, ValueError):
        return False
    return lost >= _SECTOR // 2


def content_of(photo: IndexedPhoto) -> bytes:
    assert photo.analysis
    return photo.analysis.content


def one_name_each(photos: Sequence[IndexedPhoto]) -> list[IndexedPhoto]:
    """Of photos with the same bytes, one for each file on disk, under its real name if it is here.

    Deleting a link's target leaves nothing, and deleting a hard link frees nothing.
    """
    if len(photos) < 2:
        return list(photos)
    files, names = Files(), []
    out_of_reach: dict[int, IndexedPhoto] = {}
    for photo in sorted(photos, key=lambda photo: (os.path.islink(photo.path), photo.id)):
        try:
            if files.add(photo.path, photo.path.stat()):
                names.append(photo)
        except OSError:
            # Names of one file agree on the time at least.
            if out_of_reach.setdefault(photo.mtime, photo) is photo:
                names.append(photo)
    return names


def are_several(shots: Sequence[Sequence[IndexedPhoto]]) -> bool:
    """Whether any two shots are left once each that holds a RAW is one with that of its JPEG."""
    named: dict[ShotName, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for number, shot in enumerate(shots):
        for photo in shot:
            named[shot_name(photo.path)][is_raw(photo.path.name)].add(number)
    pairs = [developed | raw for developed, raw in named.values() if developed and raw]
    one = {0}
    while joined := [pair for pair in pairs if pair & one and pair - one]:
        one.update(*joined)
    return len(one) < len(shots)

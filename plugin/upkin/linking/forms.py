"""One photo under several names: links to one file, and a RAW beside its JPEG."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from upkin.library.photo import IndexedPhoto
from upkin.photos.names import is_raw
from upkin.photos.paths import Files


def content_of(photo: IndexedPhoto) -> bytes:
    assert photo.analysis
    return photo.analysis.content


def are_raw_and_developed(first: Path, second: Path) -> bool:
    return is_raw(first.name) != is_raw(second.name) and _stem(first) == _stem(second)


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
    forms: dict[tuple[Path, str], tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for number, shot in enumerate(shots):
        for photo in shot:
            forms[_stem(photo.path)][is_raw(photo.path.name)].add(number)
    pairs = [developed | raw for developed, raw in forms.values() if developed and raw]
    one = {0}
    while joined := [pair for pair in pairs if pair & one and pair - one]:
        one.update(*joined)
    return len(one) < len(shots)


def _stem(path: Path) -> tuple[Path, str]:
    return path.parent, path.stem.lower()

"""Which of the files that have arrived is which of those that have left. It only looks."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache

from upkin.features.miniature import find_same, resaved_as
from upkin.library.departures import State, Trace
from upkin.library.photos import Photos
from upkin.metadata.sidecar_names import sidecar_mark
from upkin.photos.walk import has_entries
from upkin.sync.moves import Move

_Clue = Callable[[Trace], Hashable]

_CLUES: dict[str, _Clue] = {
    "content": lambda file: file.content,
    "picture": lambda file: file.picture,
    "path": lambda file: file.path,
    "name": lambda file: file.path.name,
    "folder": lambda file: file.path.parent,
    "time": lambda file: file.mtime,
    "inode": lambda file: file.inode,
    "sidecar": lambda file: file.last_seen.sidecar and file.last_seen.sidecar.checksum,
}
_RANKS = ("content time", "content name", "content", "picture name", "picture folder", "picture")


def match(departures: Sequence[Trace], arrivals: Sequence[Trace], photos: Photos) -> list[Move]:
    """Each file is in one move at most. The best evidence is used first, over the whole batch."""
    if any(file.last_seen.sidecar for file in departures):
        arrivals = [_with_sidecar(file) for file in arrivals]
    is_in_sight = cache(has_entries)

    @cache
    def has_stayed(picture: bytes | None) -> bool:
        same = photos.present_with("picture", picture) if picture else []
        return any(not photo.arriving for photo in same)

    # Long after a file has gone, what arrives is more likely a copy of one that has stayed, even
    # if it has been given the same inode.
    departures = [
        old._replace(state=State.LONG_GONE, inode=None)
        if old.state == State.GONE and old.inode and has_stayed(old.picture)
        else old
        for old in departures
    ]
    batch = _Batch(_with_pictures(departures, arrivals), arrivals)

    def has_left(old: Trace) -> bool:
        if old.state == State.LONG_GONE:
            return False
        successor = photos.at(old.path)
        is_known = (successor and successor.matches_file()) or not old.path.exists()
        return is_known and is_in_sight(old.path.parent)

    # An edited file comes before a backup of its old bytes, unless the sidecar says otherwise.
    contents = {file.content for file in departures}
    edited = [file for file in arrivals if file.content not in contents]
    batch.pair("picture sidecar", edited)
    batch.pair("content inode time sidecar")
    batch.pair("picture path", edited)
    for clues in ("content inode time", "content sidecar", "content path", "picture sidecar"):
        batch.pair(clues)
    for clues in _RANKS:
        batch.pair(clues, eligible=has_left)
    for clues in ("path", "name"):
        batch.pair(clues, eligible=has_left, fits=_look_alike)
    for clues in _RANKS:
        batch.pair(clues)
    return [Move(old, new, _is_renamed(old, new), has_left(old)) for old, new in batch.pairs]


class _Batch:
    def __init__(self, departures: Iterable[Trace], arrivals: Iterable[Trace]) -> None:
        self.pairs: list[tuple[Trace, Trace]] = []
        self._departures = {file.id: file for file in departures}
        self._arrivals = {file.id: file for file in arrivals}

    def pair(
        self,
        clues: str,
        among: Iterable[Trace] | None = None,
        *,
        eligible: Callable[[Trace], bool] = lambda old: True,
        fits: Callable[[Trace, Trace], bool] = lambda old, new: True,
    ) -> None:
        """Pair the files that are still single and agree in all these clues, the latest first."""
        getters = [_CLUES[clue] for clue in clues.split()]
        singles = defaultdict(list)
        for old in self._departures.values():
            if None not in (key := tuple(get(old) for get in getters)):
                singles[key].append(old)
        for new in list(self._arrivals.values() if among is None else among):
            if new.id in self._arrivals:
                same = singles.get(tuple(get(new) for get in getters), [])
                found = (n for n in reversed(range(len(same))) if eligible(same[n]))
                if (n := next((n for n in found if fits(same[n], new)), None)) is not None:
                    self.pairs.append((self._departures.pop(same.pop(n).id), new))
                    del self._arrivals[new.id]


def _with_sidecar(file: Trace) -> Trace:
    return file._replace(last_seen=file.last_seen._replace(sidecar=sidecar_mark(file.path)))


def _with_pictures(departures: Sequence[Trace], arrivals: Sequence[Trace]) -> Iterable[Trace]:
    """A file without a hash of its pixels takes that of the arrival with the same miniature."""
    wanting = {
        file.id: file.miniature for file in departures if file.miniature and not file.picture
    }
    known = [file for file in arrivals if file.picture]
    found = find_same(list(wanting.values()), [file.miniature or b"" for file in known])
    pictures = {
        n: known[at].picture for n, at in zip(wanting, found, strict=True) if at is not None
    }
    return [file._replace(picture=file.picture or pictures.get(file.id)) for file in departures]


def _look_alike(old: Trace, new: Trace) -> bool:
    return bool(old.miniature and new.miniature and resaved_as(old.miniature, new.miniature))


def _is_renamed(old: Trace, new: Trace) -> bool:
    """Whether the photo or its sidecar is the very file that it was, on a drive that is here."""
    sidecar = old.last_seen.sidecar
    same_file = old.inode and (old.inode, old.mtime) == (new.inode, new.mtime)
    if not (same_file or (sidecar and sidecar.inode and sidecar == new.last_seen.sidecar)):
        return False
    try:
        nearest = next(filter(os.path.exists, old.path.parents))
        return nearest.stat().st_dev == new.path.stat().st_dev
    except (OSError, StopIteration):
        return False

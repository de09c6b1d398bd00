"""A few small edits to a file's bytes, which can be made, checked and exactly reversed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple


class Splice(NamedTuple):
    offset: int
    old: bytes
    new: bytes

    def moved(self, distance: int) -> "Splice":
        return self._replace(offset=self.offset + distance)


def tidied(splices: Iterable[Splice]) -> list[Splice]:
    """In order, and cut down to the bytes that differ. Raises ValueError if two overlap."""
    kept: list[Splice] = []
    for offset, old, new in sorted(splices, key=lambda each: (each.offset, len(each.old))):
        head = _alike(old, new)
        tail = _alike(old[head:][::-1], new[head:][::-1])
        if old != new:
            if kept and offset + head < kept[-1].offset + len(kept[-1].old):
                raise ValueError("its parts overlap")
            kept.append(Splice(offset + head, *(x[head : len(x) - tail] for x in (old, new))))
    return kept


def _alike(one: bytes, other: bytes) -> int:
    """How many bytes at their start."""
    both = range(min(len(one), len(other)))
    return next((at for at in both if one[at] != other[at]), len(both))


def pieces(data: bytes, splices: Sequence[Splice]) -> Iterator[bytes | memoryview]:
    """The edited bytes, without a copy. `splices` are in order."""
    position = 0
    for offset, old, new in splices:
        yield memoryview(data)[position:offset]
        yield new
        position = offset + len(old)
    yield memoryview(data)[position:]


def growth(splices: Iterable[Splice]) -> int:
    return sum(len(new) - len(old) for _, old, new in splices)


def inverse(splices: Sequence[Splice]) -> list[Splice]:
    return [
        Splice(offset + growth(splices[:number]), new, old)
        for number, (offset, old, new) in enumerate(splices)
    ]

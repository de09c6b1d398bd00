"""The nearest rows, by cosine, of many queries in a table of one-byte vectors.

Products of such vectors are whole numbers below 2²⁴, which float32 holds exactly. So a score does
not depend on the BLAS, its threads or the size of a block, and equal vectors tie exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.similarity.descriptor import Rows, quantise, unit

EXACT_LIMIT = 20_000
"""Up to this many members, every query is compared with every one."""

_CELL = 512  # The mean number of members in a cell.
_LARGEST_CELL = 8 * _CELL
_SAMPLES_PER_CELL = 24
_ROUNDS = 4
_BLOCK = 256
_CACHED_VALUES = 200_000  # As float32, these stay in the processor's cache.

Hits = NDArray[np.int64]
"""A score's float32 bits above a row's inverted bits, so that one integer sort ranks by score and
then by lowest row. A hit is positive if its score is."""

_NO_HIT = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Selection:
    """Some rows of a table, which may be a mapped file. They are copied out a block at a time."""

    table: NDArray[Any]
    rows: Rows

    @classmethod
    def whole(cls, table: NDArray[Any]) -> "Selection":
        return cls(table, np.arange(len(table)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, positions: slice | Rows) -> "Selection":
        return Selection(self.table, self.rows[positions])

    def blocks(self, size: int = _BLOCK) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        for start in range(0, len(self), size):
            part = slice(start, start + size)
            yield part, self.table[self.rows[part]].astype(np.float32)


def rows_of(hits: Hits) -> Rows:
    return (~hits & 0xFFFF_FFFF).astype(np.intp)


def nearest(queries: Selection, members: Selection, count: int, probes: int = 4) -> Hits:
    """The `count` nearest members of each query: (queries, count), the best last.

    The members' rows must ascend. The result is exact for few members or few queries. Otherwise
    k-means splits the members into cells, and a query looks in the `probes` nearest cells only.
    """
    # Splitting compares each member with each centre, which a few queries do not repay.
    if len(members) <= EXACT_LIMIT or len(queries) <= 2 * len(members) // _CELL:
        return _compare_all(queries, members, count)
    centres = _k_means(members, len(members) // _CELL)
    visits = rows_of(nearest(queries, centres, probes))
    homes = _homes(members, centres, queries, visits)
    found = np.full((len(queries), count), _NO_HIT)
    for inside, visitors in zip(_by_cell(homes, centres), _by_cell(visits, centres), strict=True):
        if len(inside) > 0.9 * len(members):
            # Only equal vectors refuse to split, and any few of them stand for the rest.
            inside = inside[:_LARGEST_CELL]
        hits = nearest(queries[visitors], members[inside], count, probes)
        found[visitors] = _merge(found[visitors], hits)
    return found


def _compare_all(queries: Selection, members: Selection, count: int) -> Hits:
    found = np.full((len(queries), count), _NO_HIT)
    # Long spans spare many queries the merging; short ones spare a few the trips to memory.
    short = max(_BLOCK, _CACHED_VALUES // members.table.shape[1])
    for span, vectors in members.blocks(_LARGEST_CELL if len(queries) > _BLOCK else short):
        scale = 1 / np.sqrt(np.maximum(np.vecdot(vectors, vectors), 1))
        for part, block in queries.blocks():
            scores = block @ vectors.T
            scores *= scale
            if found[part, 0].min() > 0 and not _may_improve(found[part], scores):
                continue
            found[part] = _merge(found[part], _take_best(scores, members.rows[span], count))
    return found


def _may_improve(found: Hits, scores: NDArray[np.float32]) -> bool:
    return bool((scores.max(axis=1).view(np.int32) > found[:, 0] >> 32).any())


def _take_best(scores: NDArray[np.float32], rows: Rows, count: int) -> Hits:
    # For a handful, argmax again and again beats a partition, and takes the first of equals.
    columns = np.empty((min(count, len(rows)), len(scores)), np.intp)
    best = np.empty(columns.shape, np.float32)
    flat, starts = scores.ravel(), np.arange(len(scores)) * len(rows)
    for place, column in enumerate(columns):
        cells = scores.argmax(axis=1, out=column) + starts
        best[place], flat[cells] = flat[cells], -np.inf
    return (best.view(np.int32).astype(np.int64) << 32 | ~rows[columns] & 0xFFFF_FFFF).T


def _merge(found: Hits, more: Hits) -> Hits:
    return np.sort(np.concatenate([found, more], axis=1))[:, -found.shape[1] :]


def _k_means(members: Selection, cells: int) -> Selection:
    random = np.random.default_rng(0)
    sample = members[random.choice(len(members), cells * _SAMPLES_PER_CELL, replace=False)]
    centres = Selection.whole(sample.table[sample.rows[:cells]])
    for _ in range(_ROUNDS):
        for cell, inside in enumerate(_by_cell(rows_of(nearest(sample, centres, 1)), centres)):
            if len(inside):
                total = unit(sample.table[sample.rows[inside]]).sum(axis=0)
                centres.table[cell] = quantise(total, centres.table.dtype.type)
    return centres


def _homes(members: Selection, centres: Selection, queries: Selection, visits: Rows) -> Rows:
    """Each member's nearest centre, (members, 1). Those that are queries too know it already."""
    homes = np.full((len(members.table), 1), -1)
    if queries.table is members.table:
        homes[queries.rows] = visits[:, -1:]
    homeless = members[np.flatnonzero(homes[members.rows] < 0)]
    homes[homeless.rows] = rows_of(nearest(homeless, centres, 1))
    return homes[members.rows]


def _by_cell(cells: Rows, centres: Selection) -> list[Rows]:
    """For each centre, the rows of `cells`, (n, visits), that name it, ascending."""
    order = np.argsort(cells, axis=None, kind="stable")
    starts = np.searchsorted(cells.ravel()[order], np.arange(len(centres) + 1))
    return np.split(order // cells.shape[1], starts)[1:-1]

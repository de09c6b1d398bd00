"""Candidates for links: the few photos nearest to each, by embedding and by Ri-HOG."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.features.rihog import mirrored
from upkin.similarity.descriptor import Descriptors, Rows
from upkin.similarity.nearest import Hits, Selection, nearest, rows_of

_BLOCK = 128
_EMBEDDING_PROBES = 5
_RIHOG_PROBES = 2  # Ri-HOG tells a copy only when it is very close, and so in a very near cell.


@dataclass(frozen=True)
class Pairs:
    """Parallel arrays. Each pair stands once, with `first < second`, and they are sorted."""

    first: Rows
    second: Rows
    embedding: NDArray[np.float32]
    """The cosine of the embeddings; NaN unless both photos have one from the same model."""
    rihog: NDArray[np.float32]
    """The cosine of the Ri-HOGs, with one of them mirrored if that is higher."""
    mirrored: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.first)


def nearest_pairs(
    descriptors: Descriptors,
    queries: Rows,
    count: int = 6,
    among: NDArray[np.bool_] | None = None,
) -> Pairs:
    """Each query row paired with its `count` nearest by embedding and as many by Ri-HOG.

    Rows where `among` is false take no part. Of equal vectors the lowest rows win, so any number
    of exact copies hang together through their first few.
    """
    among = np.ones(len(descriptors), bool) if among is None else among
    queries = np.unique(queries[among[queries]])
    keys = [_by_rihog(descriptors, queries, np.flatnonzero(among), count)]
    models = descriptors.model[queries]
    for model in np.unique(models[models > 0]):
        members = np.flatnonzero(among & (descriptors.model == model))
        keys.append(_by_embedding(descriptors, queries[models == model], members, count))
    ordered = np.sort(np.concatenate(keys))
    first, second = np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], len(descriptors))
    return _measure(descriptors, first, second)


def _by_embedding(descriptors: Descriptors, queries: Rows, members: Rows, count: int) -> Rows:
    pool = Selection(descriptors.embedding, members)
    asking = pool if len(queries) == len(members) else Selection(descriptors.embedding, queries)
    hits = nearest(asking, pool, count + 1, _EMBEDDING_PROBES)
    return _keys(queries, hits, count, len(descriptors))


def _by_rihog(descriptors: Descriptors, queries: Rows, members: Rows, count: int) -> Rows:
    plain = descriptors.rihog[queries]
    textured = plain.any(axis=1)
    queries, plain = queries[textured], plain[textured]
    both = Selection.whole(np.vstack([plain, mirrored(plain)]))
    hits = nearest(both, Selection(descriptors.rihog, members), count + 1, _RIHOG_PROBES)
    return _keys(queries, np.hstack(np.split(hits, 2)), count, len(descriptors))


def _keys(queries: Rows, hits: Hits, count: int, size: int) -> Rows:
    """The best `count` pairs of each query with another row, each as first × size + second."""
    own = queries[:, None]
    hits = np.sort(np.where(rows_of(hits) == own, 0, hits))[:, -count:]
    others = rows_of(hits)
    return (np.minimum(own, others) * size + np.maximum(own, others))[hits >> 32 > 0]


def _measure(descriptors: Descriptors, first: Rows, second: Rows) -> Pairs:
    embedding, plain, mirror = np.empty((3, len(first)), np.float32)
    for start in range(0, len(first), _BLOCK):
        part = slice(start, start + _BLOCK)
        a, b = first[part], second[part]
        embedding[part] = _cosines(descriptors.embedding[a], descriptors.embedding[b])
        plain[part] = _cosines(descriptors.rihog[a], descriptors.rihog[b])
        mirror[part] = _cosines(mirrored(descriptors.rihog[a]), descriptors.rihog[b])
    models = descriptors.model[first]
    embedding[(models == 0) | (models != descriptors.model[second])] = np.nan
    return Pairs(first, second, embedding, np.maximum(plain, mirror), mirror > plain)


def _cosines(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.float32]:
    a, b = a.astype(np.float32), b.astype(np.float32)
    return np.vecdot(a, b) / np.sqrt(np.maximum(np.vecdot(a, a) * np.vecdot(b, b), 1))

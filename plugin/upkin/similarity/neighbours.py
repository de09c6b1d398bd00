"""Candidates for links: the few photos nearest to each, by embedding and by Ri-HOG."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.features.rihog import mirrored
from upkin.similarity.descriptor import TWIN_RIHOG, Descriptors, Mask, Rows, are_twins
from upkin.similarity.nearest import EXACT_LIMIT, Hits, Selection, nearest, rows_of
from upkin.similarity.ranking import SHORTLIST, shortlist

_BLOCK = 128
_FEW_QUERIES = 8
_EQUALS_KEPT = 3
_UNFRAMED = 16
_CORNERS = [0, 7, 56, 63]  # Of the layout's 8 × 8 cells.
_EMBEDDING_PROBES = 5
_RIHOG_PROBES = 2  # Ri-HOG tells a copy only when it is very close, and so in a very near cell.


@dataclass(frozen=True)
class Pairs:
    """Parallel arrays. Each pair stands once, with `first < second`, and they are sorted."""

    first: Rows
    second: Rows
    embedding: NDArray[np.float32]
    """The cosine of the embeddings; NaN unless both photos have one from the same model."""
    twins: Mask
    """Whether Ri-HOG and layout agree that the two show one whole picture."""

    def __len__(self) -> int:
        return len(self.first)


def nearest_pairs(
    descriptors: Descriptors,
    queries: Rows,
    count: int = 6,
    among: Mask | None = None,
) -> Pairs:
    """Each query row paired with its `count` nearest by embedding and as many by Ri-HOG.

    Rows where `among` is false take no part. Of equal descriptors only the lowest few rows can be
    found, so any number of exact copies hang together through those and crowd out nothing else.
    """
    among = np.ones(len(descriptors), bool) if among is None else among
    queries = np.unique(queries[among[queries]])
    among = _without_surplus_equals(descriptors, among)
    keys = [_by_rihog(descriptors, queries, np.flatnonzero(among), count)]
    models = descriptors.model[queries]
    for model in np.unique(models[models > 0]):
        peers = among & (descriptors.model == model)
        keys.append(_by_embedding(descriptors, queries[models == model], peers, count))
    ordered = np.sort(np.concatenate(keys))
    first, second = np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], len(descriptors))
    return measure(descriptors, first, second)


def with_unframed(pairs: Pairs, descriptors: Descriptors, queries: Rows, among: Mask) -> Pairs:
    """`pairs`, and each query that has blank corners with its nearest that have none.

    A tilt or a scanner's lid leaves such corners. To the backbone these pictures look more like
    each other than like their originals, so they fill each other's lists of nearest.
    """
    embedded = among & (descriptors.model > 0)
    queries = queries[embedded[queries] & _has_blank_corners(descriptors.layout[queries])]
    if not len(queries):
        return pairs
    pool = np.flatnonzero(embedded & ~_has_blank_corners(descriptors.layout))
    table, size = descriptors.embedding, len(descriptors)
    hits = nearest(Selection(table, queries), Selection(table, pool), _UNFRAMED)
    own, others = queries[:, None], rows_of(hits)
    keys = (np.minimum(own, others) * size + np.maximum(own, others))[hits >> 32 > 0]
    more = measure(
        descriptors, *np.divmod(np.setdiff1d(keys, pairs.first * size + pairs.second), size)
    )
    return Pairs(*map(np.concatenate, zip(vars(pairs).values(), vars(more).values(), strict=True)))


def _has_blank_corners(layout: np.ndarray) -> Mask:
    """Two corners pure black or pure white, or all four of one tone."""
    corners = np.sort(layout[:, _CORNERS], axis=1)
    return (corners[:, 1] <= 1) | (corners[:, 2] >= 254) | (corners[:, 3] - corners[:, 0] <= 3)


def _without_surplus_equals(descriptors: Descriptors, among: Mask) -> Mask:
    hashes = descriptors.model.astype(np.uint64)
    for words in (descriptors.rihog.view(np.uint64), descriptors.signs):
        hashes += words @ (np.random.default_rng(0).bit_generator.random_raw(words.shape[1]) | 1)
    rows = np.flatnonzero(among)
    rows = rows[np.argsort(hashes[rows], kind="stable")]
    later, earlier = rows[_EQUALS_KEPT:], rows[:-_EQUALS_KEPT]
    kept = among.copy()
    kept[later[hashes[later] == hashes[earlier]]] = False
    return kept


def _by_embedding(descriptors: Descriptors, queries: Rows, peers: Mask, count: int) -> Rows:
    members = np.flatnonzero(peers)
    if len(queries) <= _FEW_QUERIES and len(members) > EXACT_LIMIT:
        # A photo that arrives alone should not cost a pass over every embedding.
        lists = [
            shortlist(descriptors[row], descriptors, peers, SHORTLIST) for row in queries[:, None]
        ]
        members = np.unique(np.concatenate(lists))
    pool = Selection(descriptors.embedding, members)
    asking = Selection(descriptors.embedding, queries)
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


def measure(descriptors: Descriptors, first: Rows, second: Rows) -> Pairs:
    """How alike these pairs of rows are."""
    embedding, plain, mirror = np.empty((3, len(first)), np.float32)
    for start in range(0, len(first), _BLOCK):
        part = slice(start, start + _BLOCK)
        a, b = first[part], second[part]
        embedding[part] = _cosines(descriptors.embedding[a], descriptors.embedding[b])
        plain[part] = _cosines(descriptors.rihog[a], descriptors.rihog[b])
        mirror[part] = _cosines(mirrored(descriptors.rihog[a]), descriptors.rihog[b])
    models = descriptors.model[first]
    embedding[(models == 0) | (models != descriptors.model[second])] = np.nan
    twins = np.zeros(len(first), bool)
    close = np.flatnonzero(np.maximum(plain, mirror) >= TWIN_RIHOG)
    for some in np.split(close, range(_BLOCK, len(close), _BLOCK)):
        twins[some] = are_twins(descriptors[first[some]], descriptors[second[some]])
    return Pairs(first, second, embedding, twins)


def _cosines(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.float32]:
    a, b = a.astype(np.float32), b.astype(np.float32)
    return np.vecdot(a, b) / np.sqrt(np.maximum(np.vecdot(a, a) * np.vecdot(b, b), 1))

"""Ranking a library by likeness to one photo."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.features.rihog import mirrored
from upkin.similarity.descriptor import Descriptors, Mask, Rows, are_twins, unit

SHORTLIST = 2048
"""The embeddings that are compared in full, after a first pass over their signs."""

ALIKE = 0.25
"""Below this score two photos have nothing in common."""

LARGE = 65_536
"""A library with more photos is searched by sketches first."""

_SKETCHES_PER_PLACE = 16
_RIHOG_SHORTLIST = 64
_RIHOG_WEIGHT = 0.1
_EXPANDED = 256
_EXPANSION_NEIGHBOURS = 10
_EXPANSION_FADE = 0.1
_BLOCK = 2048
_SKETCH_BLOCK = 16_384

Scores = NDArray[np.float32]


@dataclass(frozen=True)
class Ranking:
    rows: Rows
    """The best first; of equals, the lowest row."""
    scores: Scores
    """From 0 to 1, never rising."""


def has_peers(query: Descriptors, library: Descriptors, among: Mask) -> bool:
    """Whether the query has an embedding that can be compared with any in the library."""
    return bool(_peers(query, library, among).any())


def rank_by_rihog(query: Descriptors, library: Descriptors, among: Mask, count: int) -> Ranking:
    """The paper's ranking: the cosine of the Ri-HOGs."""
    scores = _rihog_cosines(query, library, mirror=False)
    rows = _best(scores, among, count)
    return Ranking(rows, np.minimum(scores[rows], 1))


def rank(
    query: Descriptors,
    library: Descriptors,
    among: Mask,
    count: int,
    copies: Collection[int] = (),
    *,
    linked: bool = False,
) -> Ranking:
    """The best `count` of the rows that `among` allows, for a query of one row.

    Confirmed `copies` come first. Then come twins, which Ri-HOG finds even if they were embedded
    another way up. The rest follow by embedding and Ri-HOG together, or by Ri-HOG alone.

    A query that is `linked` has had its twins looked for already, so in a large library only the
    rows whose embeddings do not compare are searched by Ri-HOG.
    """
    confirmed = np.array([row for row in copies if row < len(library) and among[row]], np.intp)
    peers, pool = _peers(query, library, among), [confirmed]
    by_shape = among ^ peers if linked and len(library) > LARGE else among
    if by_shape.any():
        shapes = _rihog_cosines(query, library, mirror=True)
        pool.append(_best(shapes, by_shape, max(count, _RIHOG_SHORTLIST)))
    if peers.any():
        pool.append(shortlist(query, library, peers, max(count, shortlist_size(library))))
    rows = np.unique(np.concatenate(pool), return_counts=True)[0]  # or it loads numpy.ma
    found = library[rows]
    shapes = _rihog_cosines(query, found, mirror=True)
    scores = shapes.copy()
    if (comparable := peers[rows]).any():
        scores *= _RIHOG_WEIGHT
        embeddings = found.embedding if comparable.all() else found.embedding[comparable]
        cosines = _expanded_cosines(query, embeddings)
        scores[comparable] += (1 - _RIHOG_WEIGHT) * cosines
    twins = are_twins(query, found)
    scores[twins] = shapes[twins]
    order = np.lexsort((rows, -scores, ~twins, ~np.isin(rows, confirmed)))
    # A photo that was moved up takes the best score below it, so that scores never rise.
    descending = np.maximum.accumulate(scores[order][::-1])[::-1]
    return Ranking(rows[order[:count]], np.clip(descending[:count], 0, 1))


def shortlist_size(library: Descriptors) -> int:
    """Half as many in a large library, where fetching them from memory is much of the time."""
    return SHORTLIST if len(library) <= LARGE else SHORTLIST // 2


def shortlist(query: Descriptors, library: Descriptors, peers: Mask, count: int) -> Rows:
    """The rows whose embeddings agree with the query's in the most signs."""
    words = library.signs[:, : query.signs.shape[1]]  # Another model's rows may be wider.
    if len(library) <= LARGE:
        return _best(_agreement(query, words), peers, count)
    rows = _nearest_sketches(query, library, peers, _SKETCHES_PER_PLACE * count)
    return rows[_best(_agreement(query, np.take(words, rows, axis=0)), peers[rows], count)]


def _nearest_sketches(query: Descriptors, library: Descriptors, peers: Mask, count: int) -> Rows:
    """At least `count` rows, if there are as many: all that lie within one Hamming distance."""
    own = np.tile(query.sketch, (_SKETCH_BLOCK, 1))
    differing, distances = np.empty_like(own), np.empty(len(library), np.uint8)
    for start in range(0, len(library), _SKETCH_BLOCK):
        block = library.sketch[start : start + _SKETCH_BLOCK]
        bits = np.bitwise_xor(block, own[: len(block)], out=differing[: len(block)])
        # Taken as one number, a row's four counts add up in the top byte of this product.
        counts = np.bitwise_count(bits).view(np.uint32)[:, 0]
        distances[start : start + _SKETCH_BLOCK] = counts * np.uint32(0x01010101) >> 24
    distances |= peers.view(np.uint8) - np.uint8(1)  # 255 for all others
    limit = bisect_left(range(255), count, key=lambda n: int(np.count_nonzero(distances <= n)))
    return np.flatnonzero(distances <= limit)


def _agreement(query: Descriptors, words: NDArray[np.uint64]) -> Scores:
    """Minus the number of signs that differ."""
    own = np.tile(query.signs, (_BLOCK, 1))
    minus_ones = np.full(words.shape[1], -1, np.float32)  # A product outruns a sum of short rows.
    agreement = np.empty(len(words), np.float32)
    for start in range(0, len(words), _BLOCK):
        block = words[start : start + _BLOCK]
        differing = np.bitwise_count(block ^ own[: len(block)]).astype(np.float32)
        np.matmul(differing, minus_ones, out=agreement[start : start + _BLOCK])
    return agreement


def _peers(query: Descriptors, library: Descriptors, among: Mask) -> Mask:
    return among & (library.model == query.model[0]) if query.model[0] else np.zeros_like(among)


def _expanded_cosines(query: Descriptors, embeddings: NDArray[np.int8]) -> Scores:
    """The cosines after the query and its best matches have each moved towards their neighbours.

    The pull between two photos fades with how much closer each is to its own nearest. So one of
    three shots of a scene listens to the other two, and one of a hundred sunsets to many.
    """
    own = unit(query.embedding[0])
    vectors = embeddings[:, : len(own)].astype(np.float32)
    scales = 1 / np.sqrt(np.maximum(np.vecdot(vectors, vectors), 1))
    best = np.argsort(-(vectors @ own * scales), kind="stable")[:_EXPANDED]
    group = np.vstack([own, vectors[best] * scales[best, None]])
    cosines = np.maximum(group @ group.T, 0)
    np.fill_diagonal(cosines, 0)
    top = np.sort(cosines)[:, -_EXPANSION_NEIGHBOURS:]
    lag = (top[:, -1:] + top[:, -1]) / 2 - cosines
    pull = cosines * (cosines >= top[:, :1]) * np.exp(-lag / _EXPANSION_FADE)
    group = unit(group + pull @ group)
    scores: Scores = vectors @ group[0] * scales
    scores[best] = group[1:] @ group[0]
    return scores


def _rihog_cosines(query: Descriptors, library: Descriptors, *, mirror: bool) -> Scores:
    own = query.rihog[0].astype(np.float32)
    reflected = mirrored(own)
    products = np.empty(len(library), np.float32)
    for start in range(0, len(library), _BLOCK):
        block = library.rihog[start : start + _BLOCK].astype(np.float32)
        found = np.matmul(block, own, out=products[start : start + _BLOCK])
        if mirror:
            np.maximum(found, block @ reflected, out=found)
    products *= library.rihog_scale
    products *= query.rihog_scale[0]
    return products


def _best(scores: NDArray[Any], among: Mask, count: int) -> Rows:
    """The `count` rows with the highest scores, best first and then by row."""
    allowed = scores[among]
    if count < len(allowed):
        allowed.partition(-count)
        among = among & (scores >= allowed[-count])
    rows = np.flatnonzero(among)
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]

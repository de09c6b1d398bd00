"""Ranking a library by likeness to one photo."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.features.rihog import mirrored
from upkin.similarity.descriptor import Descriptors, Mask, Rows, are_twins, unit

SHORTLIST = 2048
"""The embeddings that are compared in full, after a first pass over their signs."""

_RIHOG_SHORTLIST = 64
_RIHOG_WEIGHT = 0.1
_EXPANDED = 256
_EXPANSION_NEIGHBOURS = 10
_EXPANSION_FADE = 0.05
_BLOCK = 2048

Scores = NDArray[np.float32]


@dataclass(frozen=True)
class Ranking:
    rows: Rows
    """The best first; of equals, the lowest row."""
    scores: Scores
    """At most 1."""


def has_peers(query: Descriptors, library: Descriptors, among: Mask) -> bool:
    """Whether the query has an embedding that can be compared with any in the library."""
    return bool(_peers(query, library, among).any())


def rank_by_rihog(query: Descriptors, library: Descriptors, among: Mask, count: int) -> Ranking:
    """The paper's ranking: the cosine of the Ri-HOGs."""
    scores = _rihog_cosines(query, library, mirror=False)
    rows = _best(scores, among, count)
    return Ranking(rows, np.minimum(scores[rows], 1))


def rank(query: Descriptors, library: Descriptors, among: Mask, count: int) -> Ranking:
    """The best `count` of the rows that `among` allows, for a query of one row.

    Twins come first: they are found by Ri-HOG, so also where they were embedded another way up.
    The rest follow by embedding and Ri-HOG together, or by Ri-HOG alone without embeddings.
    """
    shapes = _rihog_cosines(query, library, mirror=True)
    rows = _best(shapes, among, max(count, _RIHOG_SHORTLIST))
    peers = _peers(query, library, among)
    if peers.any():
        listed = shortlist(query, library, peers, max(count, SHORTLIST))
        rows = _union(rows, listed)
        meanings = np.zeros(len(rows), np.float32)
        meanings[peers[rows]] = _expanded_cosines(query, library.embedding[rows[peers[rows]]])
        scores = (1 - _RIHOG_WEIGHT) * meanings + _RIHOG_WEIGHT * shapes[rows]
    else:
        scores = shapes[rows]
    twins = are_twins(query, library[rows])
    scores[twins] = shapes[rows[twins]]
    order = np.lexsort((rows, -scores, ~twins))[:count]
    return Ranking(rows[order], descending(scores[order]))


def shortlist(query: Descriptors, library: Descriptors, peers: Mask, count: int) -> Rows:
    """The rows whose embeddings agree with the query's in the most signs."""
    words = library.signs[:, : query.signs.shape[1]]  # Another model's rows may be wider.
    own = np.tile(query.signs, (_BLOCK, 1))
    minus_ones = np.full(words.shape[1], -1, np.float32)  # A product outruns a sum of short rows.
    agreement = np.empty(len(words), np.float32)
    for start in range(0, len(words), _BLOCK):
        block = words[start : start + _BLOCK]
        differing = np.bitwise_count(block ^ own[: len(block)]).astype(np.float32)
        np.matmul(differing, minus_ones, out=agreement[start : start + _BLOCK])
    return _best(agreement, peers, count)


def descending(scores: Scores) -> Scores:
    """Scores for a list in which some were moved up: each is raised to the best below it."""
    return np.clip(np.maximum.accumulate(scores[::-1])[::-1], 0, 1)


def _peers(query: Descriptors, library: Descriptors, among: Mask) -> Mask:
    return among & (library.model == query.model[0]) & bool(query.model[0])


def _union(a: Rows, b: Rows) -> Rows:
    return np.array(sorted({*a.tolist(), *b.tolist()}), np.intp)


def _expanded_cosines(query: Descriptors, embeddings: NDArray[np.int8]) -> Scores:
    """The cosines after the query and its best matches have each moved towards their neighbours.

    A neighbour's pull fades with how far it lags behind the nearest, so one of three shots of a
    scene listens to the other two, and one of a hundred sunsets to many.
    """
    own = unit(query.embedding[0])
    vectors = unit(embeddings[:, : len(own)])
    best = np.argsort(-(vectors @ own), kind="stable")[:_EXPANDED]
    group = np.vstack([own, vectors[best]])
    cosines = np.maximum(group @ group.T, 0)
    np.fill_diagonal(cosines, 0)
    top = np.sort(cosines)[:, -_EXPANSION_NEIGHBOURS:]
    pull = cosines * (cosines >= top[:, :1]) * np.exp((cosines - top[:, -1:]) / _EXPANSION_FADE)
    group = unit(group + pull @ group)
    vectors[best] = group[1:]
    return vectors @ group[0]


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

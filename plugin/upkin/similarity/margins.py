"""More candidates for pictures with blank corners, as a tilt or a scanner's lid leaves them.

To the backbone such pictures look more like each other than like their originals, so they fill
each other's lists of nearest. Each is therefore also looked up among the pictures without.
"""

import numpy as np

from upkin.similarity.descriptor import Descriptors, Mask, Rows
from upkin.similarity.nearest import Selection, nearest, rows_of
from upkin.similarity.neighbours import Pairs, measure

_CORNERS = [0, 7, 56, 63]  # Of the layout's 8 × 8 cells.
_COUNT = 16


def with_unframed(pairs: Pairs, descriptors: Descriptors, queries: Rows, among: Mask) -> Pairs:
    """`pairs`, and each query that has blank corners with its nearest that have none."""
    embedded = among & (descriptors.model > 0)
    queries = queries[embedded[queries] & _has_blank_corners(descriptors.layout[queries])]
    if not len(queries):
        return pairs
    pool = np.flatnonzero(embedded & ~_has_blank_corners(descriptors.layout))
    table, size = descriptors.embedding, len(descriptors)
    hits = nearest(Selection(table, queries), Selection(table, pool), _COUNT)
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

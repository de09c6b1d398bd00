"""Which indexed photos are worth comparing closely with which."""

from collections.abc import Sequence

import numpy as np

from upkin.library.index import Index
from upkin.linking.search import searchable
from upkin.similarity.neighbours import Pairs, nearest_pairs


def candidate_pairs(index: Index, photos: Sequence[int], count: int = 6) -> Pairs:
    """The ids of these photos paired with those of their nearest, among all that are present."""
    descriptors, present = searchable(index)
    rows = np.array(photos, np.intp)
    return nearest_pairs(descriptors, rows[rows < len(descriptors)], count, present)

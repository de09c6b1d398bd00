"""What descriptors alone say of candidate pairs: which are scenes, and which may be copies."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upkin.similarity.landmarks import count_landmarks, count_votes
from upkin.similarity.neighbours import Pairs

MIN_LANDMARKS = 3
"""With fewer, a picture is too bare to be linked by its descriptors."""
_RICH = 12
"""With fewer landmarks, there is too little in a picture for its embedding to speak alone."""

_MIN_COSINE = 0.2
_SCENE_COSINES = np.array([np.inf, np.inf, 0.78, 0.5, 0.35])
"""The cosine that makes a scene, given that 0, 1, 2, 3 or more landmarks agree."""
_SCENE_IN_ONE_FOLDER, _SCENE_ANYWHERE = 0.86, 0.92
"""The same without landmarks. Across a large library, mere look-alikes come very close."""


class Screened(NamedTuple):
    may_be_copies: NDArray[np.bool_]
    """Whether the two may be copies, which only their pixels can tell."""
    scene: NDArray[np.float64]
    """The strength of their link as a scene, should they be no copies; 0 for none."""


def within_reach(pairs: Pairs) -> NDArray[np.bool_]:
    """Which pairs are worth screening at all."""
    return pairs.twins | ~(pairs.embedding < _MIN_COSINE)


def screen(
    first: NDArray[Any],
    second: NDArray[Any],
    cosine: NDArray[np.float32],
    twins: NDArray[np.bool_],
    same_folder: NDArray[np.bool_],
) -> Screened:
    """Judge n pairs by their landmarks, their embeddings' cosine (or NaN) and their Ri-HOGs."""
    votes = count_votes(first, second)
    fewest = np.minimum(count_landmarks(first), count_landmarks(second))
    alone = np.where(same_folder, _SCENE_IN_ONE_FOLDER, _SCENE_ANYWHERE)
    scene = np.where(
        np.isnan(cosine),
        votes >= 4,
        (cosine >= _SCENE_COSINES[np.minimum(votes, 4)]) | ((cosine >= alone) & (fewest >= _RICH)),
    )
    strength = (np.nan_to_num(cosine, nan=0.7) + np.minimum(votes, 8) / 16) / 1.5
    may_be_copies = twins | (votes >= 3) | ((votes == 2) & scene)
    seen = fewest >= MIN_LANDMARKS
    return Screened(may_be_copies & seen, np.where(scene & seen, strength, 0.0))

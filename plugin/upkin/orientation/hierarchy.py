"""Lyu's two stages: three calibrated binary SVMs that together give the odds of four turns."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from upkin.core.orientation import TURNS
from upkin.features.runtime import open_session

Odds = NDArray[np.float64]

STAGES = {
    "sideways": ((0, 180), (90, 270)),
    "upside-down": ((0,), (180,)),
    "left": ((90,), (270,)),
}
"""Each SVM, with the turns that it answers no and yes to."""

GUARD = "drawn"
"""A fourth SVM, not in the paper: is this a screenshot or a page rather than a photograph?"""


class Hierarchy:
    """An engine's ONNX model: scaling, projection, the SVMs and their Platt sigmoids."""

    def __init__(self, model: Path | bytes) -> None:
        self._session = open_session(model)

    def log_odds(self, features: NDArray[np.float32]) -> Odds:
        """For one view's features, the answers of `STAGES` and then of `GUARD`, if it has one."""
        return self._session.run(None, {"features": features[None]})[0][0].astype(np.float64)


def combine_stages(log_odds: Odds) -> Odds:
    """The log probability of each of `TURNS`, (..., 4), from a `Hierarchy`'s log odds."""
    signs = np.array(
        [[(turn in yes) - (turn in no) for turn in TURNS] for no, yes in STAGES.values()]
    )
    return -(np.logaddexp(0, -log_odds[..., : len(STAGES), None] * signs) * np.abs(signs)).sum(
        axis=-2
    )

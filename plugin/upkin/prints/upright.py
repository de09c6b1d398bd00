"""Which way up the prints of one page are."""

from collections.abc import Sequence

import numpy as np

from upkin.core.orientation import TURNS

_PAGE = np.array([0.7, 0.1, 0.1, 0.1])
"""The odds on each of `TURNS` for a page, as it is shown."""
_PRINT = 0.6 * np.eye(4) + 0.1
"""The odds for a print, given its page's turn: in an album they agree, and on the glass less so."""


def turns_of(likelihoods: Sequence[Sequence[float]]) -> list[int]:
    """From each print's log likelihood of `TURNS`, its clockwise turn. Its neighbours count too."""
    own = np.exp(np.reshape(likelihoods, (-1, 4)))
    votes = np.log(own @ _PRINT)
    others = votes.sum(axis=0) - votes + np.log(_PAGE)
    page = np.exp(others - others.max(axis=1, keepdims=True))
    return [TURNS[turn] for turn in (own * (page @ _PRINT)).argmax(axis=1)]

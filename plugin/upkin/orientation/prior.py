"""From evidence to verdicts, by Bayes' rule, with odds that a folder's own photos help to set.

The SVMs were trained on all four turns alike, and no library is like that. Each source has default
odds. Photos of one source in one folder then move them by expectation-maximisation (Saerens,
Latinne and Decaestecker, 2002), which needs no labels but takes the user's decisions as such.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from upkin.core.orientation import TURNS, Orientation
from upkin.orientation.provenance import Source
from upkin.orientation.verdict import Evidence, Verdict

if TYPE_CHECKING:  # deciding about a photo needs no model
    from upkin.orientation.hierarchy import Odds

_BOX = np.array([1, 0.32, 0.32, 0.32])
DEFAULT_ODDS = {
    Source.LEVELLED: np.array([1, 0.04, 0.005, 0.04]),
    Source.CAMERA: np.array([1, 0.08, 0.005, 0.08]),
    Source.UNKNOWN: np.array([1, 0.08, 0.02, 0.08]),
    Source.SCANNER: _BOX,
    Source.PAGE: np.array([1, 0.08, 0.08, 0.08]),
    Source.DRAWING: np.array([1, 0.001, 0.001, 0.001]),
    Source.BLANK: np.ones(len(TURNS)),
    Source.IGNORED: np.ones(len(TURNS)),
}
"""Of each of `TURNS` against upright. Nobody holds a camera upside down, but prints land so."""

LOWEST_ODDS = DEFAULT_ODDS[Source.LEVELLED]
"""However upright a folder is, good evidence still turns a photo in it."""
_HIGHEST_ODDS = 16

_SURE_BELIEF = np.array([0, 0.8, 0.92, 0.8])
"""What a sure turn needs with the prior, beside the engine's threshold without it."""
_WORTH_A_CHECK = 1 / 3
"""For a turn that the looks plainly favour. Split looks mostly mean that there is no top."""
_HARDLY_UPRIGHT = 0.3
_JUMBLED = 0.6
"""With such odds on some turn, as in a box of scans, the looks alone decide on a tag."""
_LEAN = 1.5
"""A near tie goes to upright, since any other guess earns the photo a tag."""

_DEFAULT_WEIGHT = 12
"""The default odds count as this many photos."""
_OWN_GROUP = 20
"""With this many photos in a folder, a device has odds of its own."""
_PLAINLY_A_BOX = 3.0
"""In log odds: more than any one photo can give."""
_ROUNDS = 30
_MISLEADING = np.array([np.roll((0.95, 0.01, 0.03, 0.01), quarters) for quarters in range(4)])
"""How often a photo has the looks of another turn: a ceiling passes for a floor upside down."""

_SIDEWAYS = np.array([Orientation.of(turn).swaps_sides for turn in TURNS])


def conclude_together(
    evidence: Sequence[Evidence], decided: Sequence[int | None] = ()
) -> list[Verdict]:
    """The verdicts on one folder's photos, which do not depend on their order.

    `decided` has, for each photo, the turn that the user has settled on, or None.
    """
    devices = Counter((each.source, each.device) for each in evidence)
    groups = defaultdict(list)
    for place, each in enumerate(evidence):
        own = devices[each.source, each.device] >= _OWN_GROUP
        groups[each.source, each.device if own else None].append(place)
    seen = np.exp([each.likelihoods for each in evidence]).reshape(-1, len(TURNS))
    known = seen @ _MISLEADING
    for place, turn in enumerate(decided):
        if turn is not None:
            known[place] = np.equal(TURNS, turn)
    odds = np.empty_like(seen)
    for (source, _), places in groups.items():
        odds[places] = learn_odds(known[places], source)
    return _conclude(evidence, seen, odds)


def conclude(evidence: Evidence, odds: Odds | None = None) -> Verdict:
    """The verdict on a photo by itself: under `odds`, or else the default for its source."""
    odds = DEFAULT_ODDS[evidence.source] if odds is None else odds
    return _conclude([evidence], np.exp([evidence.likelihoods]), odds[None])[0]


def learn_odds(likelihoods: Odds, source: Source) -> Odds:
    """The odds of `TURNS` among some photos, (n, 4), as the default times a power of two.

    Such coarse steps leave the odds, and so the tags, as they are when one more photo arrives.
    """
    default = DEFAULT_ODDS[source]
    if source in (Source.DRAWING, Source.BLANK, Source.IGNORED):
        return default
    rows = likelihoods[np.lexsort(likelihoods.T)]  # or rounding would depend on the order
    # Weak evidence would hardly move a roll's default, however plain it is in the mass.
    as_roll, as_box = (np.log(rows @ each / each.sum()).sum() for each in (default, _BOX))
    default = _BOX if as_box - as_roll > _PLAINLY_A_BOX else default
    imagined = _DEFAULT_WEIGHT * default / default.sum()
    shares = imagined
    for _ in range(_ROUNDS):
        counts = believed(rows, shares).sum(axis=0)
        # The first photo of each turn does not count, so that none vouches for itself.
        shares = imagined + np.maximum(counts - 1, 0)
    doublings = np.rint(np.log2(shares / shares[0] / default))
    return np.clip(default * 2**doublings, LOWEST_ODDS, _HIGHEST_ODDS)


def believed(likelihoods: Odds, odds: Odds) -> Odds:
    """Bayes' rule, along the last axis."""
    joint = likelihoods * odds
    return joint / joint.sum(axis=-1, keepdims=True)


def likeliest(likelihoods: Odds) -> int:
    """The turn that a picture's looks alone favour."""
    return TURNS[int((likelihoods * [_LEAN, 1, 1, 1]).argmax())]


def _conclude(evidence: Sequence[Evidence], seen: Odds, odds: Odds) -> list[Verdict]:
    rows = np.arange(len(seen))
    belief = believed(seen, odds)
    best = 1 + belief[:, 1:].argmax(axis=1)
    jumbled = odds[:, 1:].sum(axis=1) >= _JUMBLED
    # The prior may hold a turn back, or choose between two. It is no evidence against upright.
    tagged = (belief[rows, best] >= _WORTH_A_CHECK) & (seen[rows, best] > 0.5)
    tagged |= (belief[:, 0] < _HARDLY_UPRIGHT) | jumbled
    tagged &= seen[rows, best] > _LEAN * seen[:, 0]
    even = np.column_stack([odds[rows, best], odds[:, 1:]])
    support = np.maximum(seen, believed(seen, even))[rows, best]
    sure_turn = support >= [each.sure_turn for each in evidence]
    sure_turn &= belief[rows, best] >= np.where(jumbled, _SURE_BELIEF[1], _SURE_BELIEF[best])
    sure_upright = np.minimum(seen[:, 0], belief[:, 0]) >= [each.sure_upright for each in evidence]
    guess = np.where(tagged, best, 0)
    columns = (
        np.take(TURNS, guess),
        belief[rows, guess].round(4),
        np.where(tagged, sure_turn, sure_upright),
        belief[:, _SIDEWAYS].sum(axis=1).round(4),
    )
    return [Verdict(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

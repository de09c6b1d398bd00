"""Choosing a cascade's rules, from evidence on photos that the SVMs had not seen."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from tools.train.samples import still_needed
from upkin.core.orientation import TURNS
from upkin.orientation.cascade import (
    STEPS,
    Ask,
    Rules,
    View,
    calibrated,
    deliberate,
    settledness,
)
from upkin.orientation.hierarchy import Odds
from upkin.orientation.prior import conclude
from upkin.orientation.provenance import Source
from upkin.orientation.verdict import Verdict

_FALSE_ALARMS = 0.002
"""The share of upright photos that may get a sure turn: two thirds of what is promised."""
_MISSES = 0.01
"""The share of turned photos that may be called surely upright."""
_HASTE = 0.0004
"""The share of pictures that a step may settle wrongly, where going on would have been right."""
_LEAST_ENOUGH = (0.9, 0.98, 0.98)
"""The later steps can end in a turn, and must not stop short of being sure of it."""
_LEAST_SURE = 0.9
NEVER = 1.01


@dataclass(frozen=True)
class Trials:
    """Every photo in each of the four turns."""

    looks: Odds
    """(photos, 4 or 8, 4): for the views of `Samples`, the log probability of each turn."""
    votes: Odds | None = None
    """The same from the SVMs of the vote, if the engine has them."""

    @property
    def truth(self) -> NDArray[np.int64]:
        """For each trial, the index of the right turn."""
        return np.tile(np.arange(len(TURNS)), len(self.looks))

    def run(self, rules: Rules) -> list[list[Odds]]:
        """What `deliberate` gives for each trial."""
        return [
            deliberate(_asking(self.looks, photo, turn), _asking(self.votes, photo, turn), rules)
            for photo in range(len(self.looks))
            for turn in TURNS
        ]


def _asking(evidence: Odds | None, photo: int, turn: int) -> Ask:
    def ask(view: View) -> Odds:
        assert evidence is not None
        return evidence[photo, TURNS.index(still_needed(turn, view.turn)) + len(TURNS) * view.fine]

    return ask


def choose_rules(trials: Trials) -> Rules:
    steps = 1 if trials.votes is None else len(STEPS)
    plain = Rules([1.0] * steps, [NEVER] * (steps - 1), NEVER, NEVER)
    evidence = np.log(np.array(trials.run(plain)) + 1e-300)  # (trials, steps, turns)
    truth = trials.truth
    right_in_the_end = evidence[:, -1].argmax(axis=1) == truth

    sharpness, enough = [], []
    final = np.empty((len(truth), len(TURNS)))
    going = np.arange(len(truth))
    for step in range(steps):
        sharpness.append(_sharpness(evidence[going, step], truth[going]))
        odds = final[going] = calibrated(evidence[going, step], sharpness[-1])
        if step < steps - 1:
            hasty = (odds.argmax(axis=1) != truth[going]) & right_in_the_end[going]
            settled = settledness(step, odds)
            enough.append(_threshold(settled[hasty], _HASTE * len(truth), _LEAST_ENOUGH[step]))
            going = going[settled < enough[-1]]

    upright, turned = final[truth == 0], final[truth != 0]
    return replace(
        plain,
        sharpness=sharpness,
        enough=enough,
        sure_upright=_threshold(turned[:, 0], _MISSES * len(turned), least=0.8),
        sure_turn=_threshold(upright[:, 1:].max(axis=1), _FALSE_ALARMS * len(upright), _LEAST_SURE),
    )


def under_even_odds(odds: Odds, rules: Rules) -> Verdict:
    """The verdict with no prior, as the thresholds are chosen."""
    return conclude(rules.evidence(odds, Source.UNKNOWN), np.ones(len(TURNS)))


def _sharpness(evidence: Odds, truth: NDArray[np.int64]) -> float:
    def loss(sharpness: float) -> float:
        # The floor keeps the few photos that were published sideways from blunting the rest.
        odds = calibrated(evidence, sharpness)[np.arange(len(truth)), truth]
        return -np.log(odds + 1e-3).sum()

    return round(float(minimize_scalar(loss, bounds=(0.2, 5), method="bounded").x), 3)


def _threshold(mistakes: Odds, allowed: float, least: float) -> float:
    """The lowest threshold, from `least` up, that no more than `allowed` of `mistakes` reach."""
    worst = np.sort(mistakes)[::-1][int(allowed) :]
    return max(round(float(worst.max(initial=0)) + 1e-5, 5), least)

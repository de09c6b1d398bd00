"""From looks at a picture to a verdict: one cheap look, and more only while in doubt."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from upkin.metadata.orientation import TURNS, Orientation
from upkin.orientation.hierarchy import Odds
from upkin.orientation.verdict import Verdict

STEPS = ("first look", "second look", "all four turns", "more pixels")

NO_OPINION = Verdict(turn=0, confidence=0.25, sure=False, sideways=0.5)

_LEAN = np.array([1.5, 1, 1, 1])
"""A near tie goes to upright: most photos are, and any other guess earns the photo a tag."""

_DRAWN_PRIOR = 1000.0
"""The odds on a screenshot or a page being upright. They are hardly ever anything else."""


@dataclass(frozen=True)
class View:
    """The picture turned clockwise. A fine view has more pixels, and is mirrored for variety."""

    turn: int
    fine: bool = False

    @property
    def orientation(self) -> Orientation:
        turned = Orientation.of(self.turn)
        return turned.then(Orientation.MIRROR) if self.fine else turned

    def for_picture(self, evidence: Odds) -> Odds:
        """Evidence on how to turn this view, as evidence on how to turn the picture."""
        needs = [self.orientation.turn_to(Orientation.of(turn)) for turn in TURNS]
        return evidence[..., [TURNS.index(turn) for turn in needs]]


@dataclass(frozen=True)
class Rules:
    """The numbers that training chose, on photos that the SVMs had not seen."""

    sharpness: list[float]
    """For each step in use, the factor on the mean evidence that calibrates it."""
    enough: list[float]
    """For each step but the last, the probability that ends the cascade."""
    sure_upright: float
    sure_turn: float

    @classmethod
    def read(cls, file: Path) -> Rules:
        return cls(**json.loads(file.read_bytes()))


def deliberate(look: Callable[[View], Odds], rules: Rules) -> list[Odds]:
    """The probability of each of `TURNS` after each step that was needed.

    `look` gives the log probabilities of the turns that a view needs.
    """
    seen: dict[View, Odds] = {}
    opinions: list[Odds] = []
    for step, sharpness in enumerate(rules.sharpness):
        for view in views_of(step, seen.get(View(0))):
            if view not in seen:
                seen[view] = view.for_picture(look(view))
        opinions.append(calibrated(np.mean(list(seen.values()), axis=0), sharpness))
        if step < len(rules.enough) and settledness(step, opinions[-1]) >= rules.enough[step]:
            break
    return opinions


def views_of(step: int, first_evidence: Odds | None) -> list[View]:
    if first_evidence is None:
        return [View(0)]
    if step == 1:  # if the likeliest turn is right, the embedding needs this view anyway
        return [View(TURNS[1 + int(first_evidence[1:].argmax())])]
    return [View(turn, fine=step == 3) for turn in TURNS]


def calibrated(evidence: Odds, sharpness: float) -> Odds:
    weights = np.exp(sharpness * (evidence - evidence.max(axis=-1, keepdims=True)))
    return weights / weights.sum(axis=-1, keepdims=True)


def settledness(step: int, odds: Odds) -> Odds:
    """One look can confirm an upright photo, but is never enough to turn one."""
    return odds[..., 0] if step == 0 else odds.max(axis=-1)


def conclude(odds: Odds, drawn: bool, rules: Rules) -> Verdict:
    """The best guess, rejected unless it reaches the threshold for its kind of answer."""
    belief = odds * [_DRAWN_PRIOR if drawn else 1, 1, 1, 1]
    belief /= belief.sum()
    guess = int((belief * _LEAN).argmax())
    # The prior may hold an answer back, but is no evidence for one.
    support = min(odds[guess], belief[guess])
    return Verdict(
        turn=TURNS[guess],
        confidence=float(belief[guess]),
        sure=bool(support >= (rules.sure_turn if guess else rules.sure_upright)),
        sideways=float(belief[[Orientation.of(turn).swaps_sides for turn in TURNS]].sum()),
    )

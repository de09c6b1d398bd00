"""From looks at a picture to a verdict: one cheap look, and more only while in doubt."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from upkin.core.orientation import TURNS, Orientation
from upkin.orientation.hierarchy import Odds
from upkin.orientation.verdict import Verdict

STEPS = ("first look", "second look", "vote of four turns", "vote with more pixels")

NO_OPINION = Verdict(turn=0, confidence=0.25, sure=False, sideways=0.5)

_LEAN = np.array([1.5, 1, 1, 1])
"""A near tie goes to upright: most photos are, and any other guess earns the photo a tag."""

_SIDEWAYS = np.array([Orientation.of(turn).swaps_sides for turn in TURNS])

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

    def in_every_turn(self) -> list[View]:
        """This view turned further by each of `TURNS`."""
        alike = {View(turn, self.fine).orientation: View(turn, self.fine) for turn in TURNS}
        return [alike[self.orientation.turned(turn)] for turn in TURNS]

    def for_picture(self, evidence: Odds) -> Odds:
        """Evidence on how to turn this view, as evidence on how to turn the picture."""
        needs = [self.orientation.turn_to(Orientation.of(turn)) for turn in TURNS]
        return evidence[..., [TURNS.index(turn) for turn in needs]]


Ask = Callable[[View], Odds]
"""Gives the log probability that a view needs each of `TURNS`: from one look at it, or from a vote
among its four turns."""


@dataclass(frozen=True)
class Rules:
    """The numbers that training chose, on photos that the SVMs had not seen."""

    sharpness: list[float]
    """For each step in use, the factor on the evidence that calibrates it."""
    enough: list[float]
    """For each step but the last, the probability that ends the cascade."""
    sure_upright: float
    sure_turn: float

    @classmethod
    def read(cls, file: Path) -> Rules:
        return cls(**json.loads(file.read_bytes()))


def deliberate(look: Ask, vote: Ask, rules: Rules) -> list[Odds]:
    """The probability of each of `TURNS` after each step that was needed."""
    opinions = []
    for step, (sharpness, evidence) in enumerate(
        zip(rules.sharpness, _steps(look, vote), strict=False)
    ):
        opinions.append(calibrated(evidence, sharpness))
        if step < len(rules.enough) and settledness(step, opinions[-1]) >= rules.enough[step]:
            break
    return opinions


def _steps(look: Ask, vote: Ask) -> Iterator[Odds]:
    """The evidence of each of `STEPS`, computed only when it is asked for."""
    first = look(View(0))
    yield first
    # If the likeliest turn is right, the embedding needs this view anyway.
    likeliest = View(TURNS[1 + int(first[1:].argmax())])
    yield (first + likeliest.for_picture(look(likeliest))) / 2
    coarse = vote(View(0))
    yield coarse
    fine = View(0, fine=True)
    yield (coarse + fine.for_picture(vote(fine))) / 2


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
    sideways = float(belief[_SIDEWAYS].sum())
    # Without a cascade the stages answer in the paper's order, and the first is not overruled.
    allowed = True if rules.enough else np.equal(_SIDEWAYS, sideways > 0.5)
    guess = int((belief * _LEAN * allowed).argmax())
    # The prior may hold an answer back, but is no evidence for one.
    support = min(odds[guess], belief[guess])
    return Verdict(
        turn=TURNS[guess],
        confidence=float(belief[guess]),
        sure=bool(support >= (rules.sure_turn if guess else rules.sure_upright)),
        sideways=sideways,
    )

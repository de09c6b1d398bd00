"""From looks at a picture to evidence: one cheap look, and more only while in doubt."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from upkin.core.orientation import TURNS, Orientation
from upkin.orientation.hierarchy import Odds
from upkin.orientation.prior import LOWEST_ODDS, believed
from upkin.orientation.provenance import Source
from upkin.orientation.verdict import Evidence

STEPS = ("first look", "second look", "vote of four turns", "vote with more pixels")

_CAMERAS = {Source.LEVELLED: 0.5, Source.CAMERA: 0.7}
"""Looks that favour upright this much make it 97% likely, given the source."""
_SAFE_BELIEF = (0, 0.8, 0.97, 0.8)
"""What each of `TURNS` must reach in the most upright of folders. Two looks can both take a ceiling
for a floor, where the vote is more wary."""
_NO_TAG_IN_SIGHT = 0.8
_NEARLY_SURE = 0.9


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

    def evidence(self, odds: Odds, source: Source) -> Evidence:
        likelihoods = tuple(np.log(odds + 1e-12).round(3).tolist())
        return Evidence(likelihoods, source, self.sure_upright, self.sure_turn)


def deliberate(look: Ask, vote: Ask, rules: Rules, source: Source | None = None) -> list[Odds]:
    """The probability of each of `TURNS`, under even odds, after each step that was needed.

    When to stop depends on the picture's own source and never on its folder, so that the evidence
    is the same whatever else has been scanned. Without a source, `rules` alone decide.
    """
    opinions = []
    for step, (sharpness, evidence) in enumerate(
        zip(rules.sharpness, _steps(look, vote), strict=False)
    ):
        opinions.append(calibrated(evidence, sharpness))
        if step < len(rules.enough) and _is_settled(step, opinions[-1], rules, source):
            break
    return opinions


def _is_settled(step: int, odds: Odds, rules: Rules, source: Source | None) -> bool:
    """Whether further steps are unlikely to change the tag, in any folder."""
    enough = bool(settledness(step, odds) >= rules.enough[step])
    if source is None:
        return enough
    best = odds.argmax()
    if enough and believed(odds, LOWEST_ODDS)[best] >= _SAFE_BELIEF[best]:
        return True
    voted = step == len(STEPS) - 2
    if source not in _CAMERAS:
        return bool(voted and odds[0] >= _NO_TAG_IN_SIGHT)
    # On ceilings and floors, which are most of a camera's doubtful photos, more pixels do not help.
    if voted:
        return not (best and odds[best] >= _NEARLY_SURE)
    return bool(odds[0] >= _CAMERAS[source])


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

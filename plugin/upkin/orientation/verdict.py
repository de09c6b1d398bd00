"""What an engine has seen of one picture, and the verdict that follows. Light to import."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from upkin.core.orientation import Orientation
from upkin.orientation.provenance import Source


class Evidence(NamedTuple):
    """All that a verdict needs of a picture, so that a new prior needs no new look."""

    likelihoods: tuple[float, ...]
    """The log probability of each of `TURNS`, had all four been equally likely beforehand."""
    source: Source
    sure_upright: float
    sure_turn: float
    """The engine's thresholds."""
    device: str = ""
    shown: Orientation = Orientation.NORMAL
    """How the stored pixels were shown to the engine. The turns count from there."""

    def pack(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @classmethod
    def unpack(cls, text: str) -> "Evidence":
        likelihoods, source, upright, turn, device, shown = json.loads(text)
        return cls(tuple(likelihoods), Source(source), upright, turn, device, Orientation(shown))


@dataclass(frozen=True)
class Verdict:
    """Relative to the picture as the engine was given it."""

    turn: int
    """0, 90, 180 or 270 degrees clockwise to upright. Not 0 only where it is worth a tag."""
    confidence: float
    """The probability that `turn` is right."""
    sure: bool
    """False where the engine rejects the photo."""
    sideways: float
    """The first stage's answer: the probability that the turn is 90 or 270."""


def sideways_under(orientation: Orientation, sideways: float) -> float:
    """The first stage's answer for the same picture with `orientation` applied, or taken back."""
    return round(1 - sideways if orientation.swaps_sides else sideways, 4)

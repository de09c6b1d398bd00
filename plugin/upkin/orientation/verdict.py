"""What an engine says about one picture."""

from dataclasses import dataclass

from upkin.core.orientation import Orientation


@dataclass(frozen=True)
class Verdict:
    """Relative to the picture as the engine was given it."""

    turn: int
    """The best guess: 0, 90, 180 or 270 degrees clockwise to upright."""
    confidence: float
    """The calibrated probability that `turn` is right."""
    sure: bool
    """False where the engine rejects the photo."""
    sideways: float
    """The first stage's answer: the probability that the turn is 90 or 270."""


def sideways_under(orientation: Orientation, sideways: float) -> float:
    """The first stage's answer for the same picture with `orientation` applied, or taken back."""
    return round(1 - sideways if orientation.swaps_sides else sideways, 4)

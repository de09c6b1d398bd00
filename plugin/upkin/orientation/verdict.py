"""What an engine says about one picture."""

from dataclasses import dataclass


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

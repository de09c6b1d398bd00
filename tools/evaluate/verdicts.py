"""The rates by which a set of orientation verdicts is judged."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from upkin.core.orientation import Orientation
from upkin.orientation.verdict import Verdict

_BINS = 10


@dataclass(frozen=True)
class Verdicts:
    """Parallel arrays: the right turn, then the fields of `Verdict`."""

    truth: NDArray[np.float64]
    turn: NDArray[np.float64]
    confidence: NDArray[np.float64]
    sure: NDArray[np.float64]
    sideways: NDArray[np.float64]

    @classmethod
    def of(cls, truth: ArrayLike, verdicts: Sequence[Verdict]) -> "Verdicts":
        return cls(np.asarray(truth, float), *np.array([astuple(v) for v in verdicts], float).T)

    @property
    def right(self) -> NDArray[np.bool_]:
        return self.turn == self.truth

    @property
    def first_stage_right(self) -> NDArray[np.bool_]:
        swapped = [Orientation.of(int(turn)).swaps_sides for turn in self.truth]
        return (self.sideways > 0.5) == swapped

    @property
    def caught(self) -> NDArray[np.bool_]:
        """For each turned picture: was it told to turn, the right way?"""
        return (self.right & (self.sure > 0))[self.truth != 0]

    @property
    def misled(self) -> NDArray[np.bool_]:
        """For each turned picture: was the verdict sure and wrong?"""
        return (~self.right & (self.sure > 0))[self.truth != 0]

    @property
    def false_alarms(self) -> NDArray[np.bool_]:
        """For each upright picture: was it told to turn?"""
        return ((self.turn != 0) & (self.sure > 0))[self.truth == 0]

    @property
    def needless_checks(self) -> NDArray[np.bool_]:
        """For each upright picture: would it get the tag Check?"""
        return ((self.turn != 0) & (self.sure == 0))[self.truth == 0]

    def reliability(self) -> list[tuple[int, float, float]]:
        """The count, mean confidence and accuracy in each tenth of the scale that is not empty."""
        bins = np.minimum(self.confidence * _BINS, _BINS - 1).astype(int)
        return [
            (int(inside.sum()), self.confidence[inside].mean(), self.right[inside].mean())
            for inside in (bins == number for number in np.unique(bins))
        ]

    def calibration_error(self) -> float:
        gaps = (count * abs(said - found) for count, said, found in self.reliability())
        return sum(gaps) / len(self.truth)


def percent(flags: NDArray[np.bool_], digits: int = 1) -> str:
    return f"{flags.mean():.{digits}%}"


def counted(flags: NDArray[np.bool_]) -> str:
    return f"{percent(flags, 2)} ({flags.sum()} of {len(flags):,})"

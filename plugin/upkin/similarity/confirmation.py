"""Whether two pictures are one exposure, and how the one differs from the other.

The limits were chosen on copies of training photos, on made-up bursts, and on the half of the
Holidays scenes that the evaluation does not report on.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from upkin.core.orientation import Orientation
from upkin.similarity.alignment import (
    Picture,
    Size,
    Warp,
    carry,
    overlay,
    refine,
    scale_of,
    turning,
)
from upkin.similarity.comparison import Residual, compare
from upkin.similarity.framing import Beyond, beyond, has_slid, shares_centre
from upkin.similarity.link import Difference

MAX_BEND = 0.08
"""In pixels of a picture whose short side is 256."""
MAX_STRETCH, MAX_KEYSTONE = 1.03, 1.15
MAX_OUTSIDE = 0.85
MAX_MISFIT = 1.05
MAX_MISFIT_REFRAMED = 0.42
"""A copy that keeps the whole frame may be rougher: no hand holds a camera that still."""
MAX_SPOT = 5.1
SPOT_PER_MISFIT = 1.8
"""A rough copy is rough all over; where water or leaves moved, the rest stayed clean."""
MAX_CONFLICT = 0.25
MAX_GAIN = 1.55
"""About 1.4 stops. From there on it is taken for the next frame of a bracket."""

_TILT_DEGREES = 0.4
_TONED = 4.0
_COLOURLESS = 4.0
_SAME_SIZE = 1.03
_FAR_LARGER = 1.5


@dataclass(frozen=True)
class Proof:
    """That the second picture is a copy of the first."""

    warp: Warp
    residual: Residual
    beyond: tuple[Beyond, Beyond]
    enlargement: float
    """How many pixels of the second photo lie along one of the first, both at full size."""
    sizes: tuple[Size, Size]

    @property
    def centre(self) -> Warp:
        """Where the middle of the second lies from that of the first, in the first's frames."""
        ours, theirs = np.array(self.sizes)
        return (carry((theirs[None] - 1) / 2, np.linalg.inv(self.warp))[0] - (ours - 1) / 2) / ours

    @property
    def strength(self) -> float:
        return 1 / (1 + self.residual.misfit + self.residual.spot / 10)

    @property
    def way(self) -> Orientation:
        """The quarter turn or mirror that comes nearest to the warp."""
        return _nearest_way(self.warp[:2, :2])

    def reversed(self) -> "Proof":
        residual = self.residual._replace(colour=self.residual.colour[::-1])
        warp = np.linalg.inv(self.warp)
        return Proof(warp, residual, self.beyond[::-1], 1 / self.enlargement, self.sizes[::-1])


def confirm(
    first: Picture, second: Picture, guesses: Iterable[Warp | None], *, spots: bool = False
) -> Proof | None:
    """Try each rough warp in turn, until one lays the pictures over each other.

    With `spots`, they may differ in small areas.
    """
    straight = MAX_BEND * max(256, min(*first.size, *second.size)) / 256
    for guess in guesses:
        if guess is None or not (aligned := refine(first, second, guess)):
            continue
        # Only a print that lies within a margin may have been photographed at an angle.
        if aligned.bend > straight and _is_print(*_beyond_both(first, second, aligned.warp)):
            aligned = refine(first, second, aligned.warp, keystone=True)
        if aligned and aligned.bend <= straight:
            return _examine(first, second, aligned.warp, spots)
    return None


def differences(proof: Proof, first: Orientation, second: Orientation) -> Difference:
    """How the second photo differs. Each orientation takes a picture to how its file shows it."""
    shown = turning(second)[:2, :2] @ proof.warp[:2, :2] @ turning(first)[:2, :2].T
    way = _nearest_way(shown)
    rest = shown @ turning(way)[:2, :2].T
    tilt = np.degrees(np.arctan2(rest[1, 0] - rest[0, 1], rest[0, 0] + rest[1, 1]))
    ours, theirs = proof.beyond
    greyed, coloured = _lost_colour(proof), _lost_colour(proof.reversed())
    traits = {
        Difference.TURNED: way.degrees != 0,
        Difference.MIRRORED: way.mirrored,
        Difference.TILTED: abs(tilt) > _TILT_DEGREES,
        Difference.CROPPED: ours.shows_more,
        Difference.UNCROPPED: theirs.shows_more and not ours.shows_more,
        Difference.BORDERED: theirs.margin,
        Difference.SMALLER: proof.enlargement < 1 / _SAME_SIZE,
        Difference.LARGER: proof.enlargement > _SAME_SIZE,
        Difference.GREY: greyed,
        Difference.COLOUR: coloured,
        Difference.TONED: not (greyed or coloured) and proof.residual.tone > _TONED,
    }
    return Difference(sum(trait for trait, holds in traits.items() if holds))


def _nearest_way(linear: Warp) -> Orientation:
    return max(Orientation, key=lambda way: float(np.vdot(turning(way)[:2, :2], linear)))


def _examine(first: Picture, second: Picture, warp: Warp, spots: bool) -> Proof | None:
    ours, theirs = _beyond_both(first, second, warp)
    reframed = bool(ours.share or theirs.share)
    longest, shortest = np.linalg.svd(warp[:2, :2], compute_uv=False)
    if reframed and longest > shortest * (MAX_KEYSTONE if _is_print(ours, theirs) else MAX_STRETCH):
        return None
    if max(ours.share, theirs.share) > MAX_OUTSIDE:
        return None
    if ours.shows_more and theirs.shows_more and not shares_centre(first.size, second.size, warp):
        return None
    if not (ours.margin or theirs.margin) and has_slid(first.size, second.size, warp):
        return None
    enlargement = scale_of(warp) * second.reduction / first.reduction
    if _may_be_zoomed(ours, enlargement) or _may_be_zoomed(theirs, 1 / enlargement):
        return None
    residual = compare(overlay(first.pixels, second.pixels, warp))
    if (
        residual.misfit > (MAX_MISFIT_REFRAMED if reframed else MAX_MISFIT)
        or (residual.spot > MAX_SPOT - SPOT_PER_MISFIT * residual.misfit and not spots)
        or residual.conflict > MAX_CONFLICT
        or residual.gain > MAX_GAIN
    ):
        return None
    return Proof(warp, residual, (ours, theirs), enlargement, (first.size, second.size))


def _may_be_zoomed(wide: Beyond, enlargement: float) -> bool:
    """Whether the other picture shows a far smaller part, with far more pixels for it.

    Cropping adds no pixels; a longer lens does, and a still, distant view has nothing to betray it.
    """
    return wide.shows_more and wide.share > 1 - _FAR_LARGER**-2 and enlargement >= _FAR_LARGER


def _beyond_both(first: Picture, second: Picture, warp: Warp) -> tuple[Beyond, Beyond]:
    return beyond(first, second.size, warp), beyond(second, first.size, np.linalg.inv(warp))


def _is_print(ours: Beyond, theirs: Beyond) -> bool:
    """Whether one picture lies wholly within the other, amid a margin."""
    return (ours.margin and not theirs.share) or (theirs.margin and not ours.share)


def _lost_colour(proof: Proof) -> bool:
    had, has = proof.residual.colour
    return has < _COLOURLESS and had > 2 * _COLOURLESS

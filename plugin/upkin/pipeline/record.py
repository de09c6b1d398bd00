"""The photo record of the command contract."""

from typing import NamedTuple, Self

from upkin.library.photo import Analysis, Standing
from upkin.metadata.orientation import Orientation
from upkin.orientation.verdict import sideways_under


class Record(NamedTuple):
    path: str
    status: str
    turn: int
    confidence: float
    decided: str | None = None
    pending: str | None = None
    error: str | None = None
    sidecar_error: str | None = None
    sideways: float | None = None
    """With `unsure`: the first stage's probability that the turn is 90 or 270."""
    changed: tuple[str, ...] = ()
    """What this command changed for the photo, or would in a dry run: `tags`, `turn`."""

    @classmethod
    def of(cls, path: object, now: Standing, analysis: Analysis, shown: Orientation) -> Self:
        sideways = sideways_under(shown, analysis.sideways)
        return cls(str(path), *now, sideways=sideways if now.status == "unsure" else None)

    @classmethod
    def of_error(cls, path: object, cause: object) -> Self:
        return cls(str(path), "error", 0, 0.0, error=str(cause))

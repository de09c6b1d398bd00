"""What a worker is asked to cut, and what it answers. Only the worker loads OpenCV."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from upkin.core.orientation import Orientation
from upkin.indexing.prints.jobs import Judged
from upkin.library.prints import Place


@dataclass(frozen=True)
class CutPage:
    size: tuple[int, int] = (0, 0)
    embedded: Orientation = Orientation.NORMAL
    picture: str = ""
    """A hash of its pixels."""
    suffix: str = ""
    prints: Sequence[Judged] = ()
    files: Sequence[bytes] = ()


class CutJob(NamedTuple):
    path: Path
    places: Sequence[Place] | None
    """None to have them found."""
    engine: str
    keep_border: bool
    dry_run: bool

    def run(self) -> CutPage:
        from upkin.splitting.cutting import cut_page

        return cut_page(self)

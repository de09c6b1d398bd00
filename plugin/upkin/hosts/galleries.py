"""All the galleries as one, for the commands that move or rewrite photo files."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from upkin.core.errors import GalleryBusyError
from upkin.core.orientation import Orientation
from upkin.hosts import darktable, digikam
from upkin.hosts.darktable.gallery import Darktable
from upkin.hosts.digikam.gallery import Digikam
from upkin.hosts.geeqie.gallery import Geeqie
from upkin.hosts.holdings import Held, Holdings
from upkin.hosts.installation import load_installation
from upkin.hosts.registry import galleries
from upkin.metadata.annotations import Annotations

log = logging.getLogger(__name__)


class Galleries(Holdings):
    def __init__(self, each: Sequence[Holdings], geeqie: Geeqie) -> None:
        self._each, self._geeqie = each, geeqie
        self._has_private_files = geeqie.private_folder.is_dir()

    @classmethod
    def load(cls) -> Self:
        present = galleries()
        return cls(
            [
                darktable.holdings.DarktableHoldings(each)
                for each in present
                if isinstance(each, Darktable)
            ]
            + [
                digikam.holdings.DigikamHoldings(each)
                for each in present
                if isinstance(each, Digikam)
            ],
            Geeqie(load_installation("geeqie")),
        )

    def private_sidecar(self, photo: Path) -> Path | None:
        """The XMP file that Geeqie keeps for it, and shows in place of any other."""
        if not self._has_private_files:
            return None
        return private if (private := self._geeqie.private_file(photo)).is_file() else None

    def held(self, paths: Sequence[Path]) -> dict[Path, Held]:
        found: dict[Path, Held] = {}
        for holdings in self._each:
            for path, held in holdings.held(paths).items():
                found[path] = _together(found[path], held) if path in found else held
        return found

    def refusal(self, keeper: Path, annotations: Annotations, spare: Path) -> str | None:
        reasons = (each.refusal(keeper, annotations, spare) for each in self._each)
        return next(filter(None, reasons), None)

    def give(self, keeper: Path, annotations: Annotations, spare: Path) -> bool:
        return max((each.give(keeper, annotations, spare) for each in self._each), default=False)

    def take_back(self, keeper: Path, annotations: Annotations) -> bool:
        return max((each.take_back(keeper, annotations) for each in self._each), default=False)

    def leaving(self, paths: Sequence[Path]) -> None:
        for each in self._each:
            each.leaving(paths)

    def left(self, paths: Sequence[Path]) -> None:
        for each in self._each:
            each.left(paths)

    def returned(self, paths: Sequence[Path]) -> None:
        for each in self._each:
            each.returned(paths)

    def rewritten(self, path: Path, before: Orientation, after: Orientation) -> None:
        for each in self._each:
            try:
                each.rewritten(path, before, after)
            except GalleryBusyError as error:  # the file has changed, whatever the gallery says
                log.warning("%s may show as it did. %s", path, error)


def _together(one: Held, other: Held) -> Held:
    first, second = one.annotations, other.annotations
    differing = {f"another {name} in digiKam" for name in second.conflicts(first)}
    extras = one.extras | other.extras | differing
    return Held(first.over(second), extras, one.edits + other.edits, one.obstacle or other.obstacle)

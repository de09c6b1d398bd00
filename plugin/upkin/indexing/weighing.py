"""Drawing verdicts a folder at a time, since its photos tell how common each turn is in it."""

import contextlib
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from upkin import orientation
from upkin.core.orientation import Orientation
from upkin.library.index import Index
from upkin.library.verdicts import Drawn
from upkin.orientation.verdict import Evidence, sideways_under

Result = TypeVar("Result")

_MOST_HELD = 1000
"""By then a folder's odds have all but settled, and its tags need wait no longer."""


def draw(packed: Sequence[str], chosen: Sequence[Orientation | None]) -> list[Drawn]:
    """The verdicts on one folder's photos, from their evidence and from the user's choices."""
    evidence = [Evidence.unpack(each) for each in packed]
    decided = [way and each.shown.turn_to(way) for each, way in zip(evidence, chosen, strict=True)]
    verdicts = orientation.prior.conclude_together(evidence, decided)
    return [
        Drawn(
            each.shown.turned(verdict.turn),
            verdict.confidence,
            verdict.sure,
            sideways_under(each.shown, verdict.sideways),
        )
        for each, verdict in zip(evidence, verdicts, strict=True)
    ]


def weigh_folder(index: Index, folder: str) -> list[int]:
    """Bring a folder's verdicts up to date, reading no photo. Returns those that changed."""
    if not index.verdicts.is_outdated(folder):
        return []
    with index.transaction():
        cases = index.verdicts.cases(folder)
        fresh = draw([c.evidence for c in cases], [c.chosen for c in cases]) if cases else []
        changed = {c.photo: now for c, now in zip(cases, fresh, strict=True) if now != c.drawn}
        index.verdicts.store(folder, changed.items())
    return list(changed)


def weigh_folders(index: Index, quiet: float = 0) -> None:
    """All that are out of date, save those that are still filling: changed within `quiet` s."""
    for folder in index.verdicts.outdated_folders():
        with contextlib.suppress(OSError):
            if quiet and abs(time.time() - os.stat(folder).st_mtime) < quiet:
                continue
        weigh_folder(index, folder)


def by_folder(
    results: Iterable[tuple[Path, Result]], paths: Iterable[Path], most_held: int = _MOST_HELD
) -> Iterator[tuple[str, list[Result]]]:
    """Hold each result back until the other `paths` in its folder have theirs."""
    awaited = Counter(map(os.path.dirname, paths))
    held: dict[str, list[Result]] = defaultdict(list)
    for path, result in results:
        folder = os.path.dirname(path)
        awaited[folder] -= 1
        held[folder].append(result)
        if not awaited[folder] or len(held[folder]) >= most_held:
            yield folder, held.pop(folder)
    yield from held.items()

"""A page's prints as they stand: where they lie, and which are cut out or there already."""

import contextlib
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from upkin.core.errors import PhotoError, UpkinError
from upkin.core.orientation import TURNS
from upkin.library.history import Step
from upkin.library.photo import Analysis, IndexedPhoto
from upkin.library.prints import Place, Points
from upkin.library.storage import Storage
from upkin.photos.content import content_key
from upkin.photos.names import is_photo
from upkin.similarity.link import COPY

STEP = "split"
MOST_PRINTS = 100
_SMALLEST_SIDE = 8
_SAME_PLACE = 0.025
"""How far corners may differ, as a share of the diagonal, for a print to be one that was cut."""


class Print(NamedTuple):
    corners: Points
    """Four x and y around the picture, clockwise, in the scan's stored pixels."""
    turn: int | None = None
    """Clockwise to upright, once it is straightened with its first corner at the top left."""
    file: str | None = None
    """Where it has been written, or would be in a dry run."""
    new: bool = False
    """Whether this run wrote it, or would."""
    copies: Sequence[str] = ()
    """Other files of the library that hold the same picture."""


class SplitPage(NamedTuple):
    """One line of `upkin split`."""

    path: str
    prints: Sequence[Print]
    error: str | None = None


class Cuts:
    """The files that `split` has written, and that are still in the library."""

    def __init__(self, library: Storage) -> None:
        self._photos = library.index.photos
        self._steps: dict[str, list[Step]] = defaultdict(list)
        self._listed: dict[Path, dict[int, list[Path]]] = {}
        for step in library.journal.history.steps_of_kind(STEP):
            self.add(step)

    def add(self, step: Step) -> None:
        for key in ("page", "pixels", "picture"):
            self._steps[step.data[key]].append(step)

    def of_page(self, *keys: str | None) -> list[Step]:
        """By the page's content, or by a hash of its pixels, which outlasts an edit of metadata."""
        return [step for key in keys if key for step in self._steps.get(key, ())]

    def file(self, steps: Iterable[Step], corners: Points) -> Path | None:
        for step in steps:
            if _same_place(step.data["corners"], corners) and (path := self.locate(step)):
                return path
        return None

    def locate(self, step: Step) -> Path | None:
        """Where a scan has seen it, or else under any name in its folder."""
        if os.path.exists(step.path):
            return step.path
        known = self._photos.with_content(step.content)
        for photo in known:
            if photo.usable and os.path.exists(photo.path):
                return photo.path
        size = known[0].size if known else step.data.get("size", 0)
        for path in self._by_size(step.path.parent).get(size, ()):
            with contextlib.suppress(PhotoError):
                if content_key(path) == step.content:
                    return path
        return None

    def _by_size(self, folder: Path) -> dict[int, list[Path]]:
        if folder not in self._listed:
            files = self._listed.setdefault(folder, {})
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if is_photo(entry.name) and entry.is_file():
                        files.setdefault(entry.stat().st_size, []).append(Path(entry.path))
        return self._listed[folder]


def places_of(library: Storage, page: Analysis) -> list[Place]:
    """The user's outlines if there are any, or else those that the scan found."""
    drawn = library.journal.outlines.get(page.content, page.picture)
    if drawn is not None:
        return drawn
    described = [each.place for each in library.index.prints.on_page(page.content)]
    return described or [Place(*outline) for outline in page.details.get("prints", ())]


def as_it_stands(library: Storage, photo: IndexedPhoto, cuts: Cuts) -> SplitPage:
    page, index = photo.analysis, library.index
    assert page
    steps = cuts.of_page(page.content.hex(), (page.picture or b"").hex())
    described, prints = index.prints.on_page(page.content), []
    for corners, _, turn in places_of(library, page):
        file = cuts.file(steps, corners)
        contents = [
            content
            for each in described
            if _same_place(each.place.corners, corners)
            for content, kind in index.prints.links_of(each.id).items()
            if kind == COPY
        ]
        copies = files_holding(library, contents, file)
        prints.append(Print(corners, turn, str(file) if file else None, copies=copies))
    return SplitPage(str(photo.path), prints)


def files_holding(library: Storage, contents: Iterable[bytes], but: Path | None) -> list[str]:
    photos = (photo for content in contents for photo in library.index.photos.with_content(content))
    return sorted(
        {str(photo.path) for photo in photos if photo.path != but and photo.matches_file()}
    )


def set_outlines(library: Storage, photo: IndexedPhoto, prints: Sequence[Print] | None) -> None:
    """Keep the user's outlines, or with None go back to those that were found."""
    page = photo.analysis
    assert page
    places = None
    if prints is not None:
        if len(prints) > MOST_PRINTS:
            raise UpkinError(f"A page can have {MOST_PRINTS} prints at most.")
        before = [
            *places_of(library, page),
            *(Place(*each) for each in page.details.get("prints", ())),
        ]
        places = [_place(each, page, before) for each in prints]
    journal = library.journal
    was_blank = journal.outlines.get(page.content, page.picture) == []
    with journal.database.transaction():
        journal.outlines.set(page.content, page.picture, places)
        if was_blank != (places == []):  # Without prints it is no page, and loses its tag.
            decisions = journal.decisions(page.content)
            removed = decisions.removed - {"page"} if was_blank else decisions.removed | {"page"}
            journal.set_decisions(page.content, replace(decisions, removed=removed))
    library.index.photos.touch(same.id for same in library.index.photos.with_content(page.content))


def _place(drawn: Print, page: Analysis, before: Sequence[Place]) -> Place:
    """A print keeps the border that was found around it."""
    corners = _checked(drawn.corners, page.width, page.height)
    if drawn.turn is not None and drawn.turn not in TURNS:
        raise UpkinError(f"A print's turn is 0, 90, 180 or 270, not {drawn.turn!r}.")
    old = next((each for each in before if _same_place(each.corners, corners, 0.25)), None)
    sheet = corners
    if old:
        rows = zip(corners, old.corners, old.sheet, strict=True)
        sheet = [[now + paper - was for now, was, paper in zip(*row, strict=True)] for row in rows]
    return Place(corners, sheet, drawn.turn)


def _checked(corners: Points, width: int, height: int) -> list[list[float]]:
    try:
        a, b, c, d = points = [complex(float(x), float(y)) for x, y in corners]
    except (TypeError, ValueError, OverflowError) as error:
        raise UpkinError("A print needs four corners, each with an x and a y.") from error
    # A print that hung over the edge of the glass has corners beyond the scan.
    if not all(
        abs(p.real / width - 0.5) < 0.75 and abs(p.imag / height - 0.5) < 0.75 for p in points
    ):
        raise UpkinError("A print's corners must lie on the page.")
    sides = [b - a, c - b, d - c, a - d]
    bends = [
        (one.conjugate() * other).imag for one, other in zip(sides, sides[1:] + sides, strict=False)
    ]
    if min(map(abs, sides)) < _SMALLEST_SIDE or min(bends) <= 0:
        raise UpkinError("A print's corners must go clockwise around it, and its sides not cross.")
    return [[round(point.real, 1), round(point.imag, 1)] for point in points]


def _same_place(first: Points, second: Points, within: float = _SAME_PLACE) -> bool:
    return max(map(math.dist, first, second)) <= within * math.dist(first[0], first[2])

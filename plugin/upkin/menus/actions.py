"""What the manifest's actions do, whichever menu they were chosen in."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from upkin import Library, PhotoError, Record, Tidied, UpkinError
from upkin.core.progress import Collector, Progress
from upkin.core.wording import amount, count

_ROLES = {"keep": "keep", "spare": "spare copy", "version": "version"}


class Row(NamedTuple):
    """One photo in a list of matches or copies."""

    path: Path
    remark: str
    details: str


class Menu(ABC):
    """Where an action was chosen, and so where its results go."""

    progress = Progress()

    @abstractmethod
    def tell(self, message: str, *, obvious: bool = False) -> None:
        """`obvious` if the user sees the result anyway."""

    @abstractmethod
    def confirmed(self, question: str, plan: str) -> bool:
        """Whether the user has agreed to the plan that this digest names. If not, asks them."""

    lists_photos = False
    """Whether it has `show`. If not, the review page shows them."""

    def show(self, photo: Path, title: str, rows: Sequence[Row]) -> None:
        raise NotImplementedError

    def change(
        self, photos: Sequence[Path], how: Callable[[Sequence[Path]], list[Record]]
    ) -> list[Record]:
        """Run `how` on the photos, and have the result show."""
        return how(photos)

    def waiting(self, records: Sequence[Record]) -> str:
        """What to say of turns that their gallery has yet to make."""
        return f"{records[0].pending} owns these photos, so the change shows there and not here."

    def refresh(self) -> None:
        """Photos have been set aside."""
        return

    def add(self, paths: Sequence[Path]) -> str:
        """New photos have been written. Returns what the user has to do to see them."""
        return ""


def perform(library: Library, menu: Menu, command: str, photos: Sequence[Path]) -> None:
    """Raises UpkinError for the first thing that failed, once the rest has been done."""
    library.settings()  # a mistake in that file comes before any other
    if command == "review":
        library.review()
    elif not photos:
        raise UpkinError("Select a photo first.")
    else:
        _COMMANDS[command](library, menu, photos)


def _similar(library: Library, menu: Menu, photos: Sequence[Path]) -> None:
    photo = photos[0]
    if not menu.lists_photos:
        library.review(similar_to=photo)
        return
    try:
        matches = library.similar(photo)
    except PhotoError as error:
        raise UpkinError(f"Cannot read {photo.name}: {error}.") from error
    if not matches:
        menu.tell("There is no other photo to compare it with yet.")
        return
    rows = [
        Row(Path(each.path), f"{each.kind} {each.score:.2f}", ", ".join(each.differences))
        for each in matches
    ]
    menu.show(photo, f"Similar to {photo.name}", rows)
    if matches.fell_back:
        menu.tell("Ranked by Ri-HOG alone. The full engine does better.", obvious=True)


def _copies(library: Library, menu: Menu, photos: Sequence[Path]) -> None:
    photo = photos[0]
    if not (groups := library.groups(photo, kind="copy")):
        menu.tell(f"Upkin knows no copy of {photo.name}.")
    elif not menu.lists_photos:
        library.review(copies_of=photo if photo.is_file() else groups[0].best)
    else:
        members = zip(groups[0].paths, groups[0].roles, groups[0].reasons, strict=True)
        rows = [Row(Path(path), _ROLES[role], reason) for path, role, reason in members]
        menu.show(photo, f"Copies of {photo.name}", rows)


def _apply(library: Library, menu: Menu, photos: Sequence[Path]) -> None:
    # Whoever picks out one photo has looked at it, and means it whatever they said before.
    alone = len(photos) == 1 and photos[0].is_file()
    with _Changes(library, menu, "apply") as changes:
        records = changes.make(photos, partial(library.apply, doubtful=alone, dismissed=alone))
        left = [record for record in records if "turn" not in record.changed]
        if turned := len(records) - len(left):
            done = f"{turned:,} of {len(records):,} photos" if left else count(turned, "photo")
            changes.tell(f"Turned {done}. {_why_not(left, alone)}".strip(), obvious=not left)
        elif records:
            changes.tell(f"Nothing was turned. {_why_not(left, alone)}")


def _why_not(left: Sequence[Record], alone: bool) -> str:
    if doubtful := sum(record.status == "unsure" and record.turn != 0 for record in left):
        return f"Upkin is in doubt about {doubtful}. Select one alone to take the best guess."
    if cropped := sum(record.status == "turn" and not record.decided for record in left):
        return (
            f"Turning would move the crop of {cropped}. Select one alone to turn it all the same."
        )
    decided = {record.decided for record in left}
    if "dismissed" in decided and not alone:
        return "Where you declined a turn, your choice stands. Select one alone to turn it."
    if "turned" in decided:
        return "Where you have turned a photo yourself, your choice stands."
    return "Upkin sees nothing else to turn." if left else ""


def _undo(library: Library, menu: Menu, photos: Sequence[Path]) -> None:
    with _Changes(library, menu, "undo") as changes:
        records = changes.make(photos, library.undo)
        if turned := sum("turn" in record.changed for record in records):
            changes.tell(f"Turned {count(turned, 'photo')} back.", obvious=True)
        elif records:
            changes.tell("Nothing to undo: Upkin has not turned these photos.")


def _leave(library: Library, menu: Menu, photos: Sequence[Path]) -> None:
    with _Changes(library, menu, "dismiss") as changes:
        if records := changes.make(photos, library.leave):
            menu.tell(f"{count(len(records), 'photo')} will be neither turned nor set aside.")


def _tidy(library: Library, menu: Menu, photos: Sequence[Path]) -> None:
    plan = library.set_aside(photos, dry_run=True)
    if not plan.moved:
        menu.tell(
            _why_it_stays(plan) or "No selected photo is a spare copy. Show copies says which are."
        )
        return
    digest = hashlib.sha256(os.fsencode(repr([(s.path, s.keeper) for s in plan.moved]))).hexdigest()
    keepers = sorted({os.path.dirname(spare.keeper or "") for spare in plan.moved})
    where = keepers[0] + (f" and {count(len(keepers) - 1, 'other folder')}" if keepers[1:] else "")
    question = f"Set {_spares(plan)} aside? The copies that are kept are in {where}."
    if menu.confirmed(question, digest):
        done = library.carry_out(plan, progress=menu.progress)
        menu.refresh()
        way_back = "The history in Open Upkin takes that back."
        menu.tell(f"Set {_spares(done)} aside. {way_back} {_why_it_stays(done)}".strip())


def _spares(plan: Tidied) -> str:
    return f"{count(len(plan.moved), 'spare copy', 'spare copies')} ({amount(plan.bytes)})"


def _why_it_stays(plan: Tidied) -> str:
    stays = [f"{os.path.basename(spare.path)} stays: {spare.reason}." for spare in plan.stayed]
    return _first_of(stays)


def _split(library: Library, menu: Menu, photos: Sequence[Path]) -> None:
    pages = library.split(photos, progress=menu.progress)
    prints = [each for page in pages for each in page.prints]
    if new := [Path(each.file) for each in prints if each.new and each.file]:
        done = f"Cut {count(len(new), 'photo')} out, beside the scan, which stays as it is."
        menu.tell(f"{done} {menu.add(new)}".strip())
    elif not any(page.error for page in pages):
        menu.tell(
            "Its prints have been cut out before." if prints else "Upkin sees no prints here."
        )
    if failed := [f"{Path(page.path).name}: {page.error}" for page in pages if page.error]:
        raise UpkinError(_first_of(failed))


def _first_of(messages: Sequence[str]) -> str:
    return "".join(messages[:1]) + (f" (and {len(messages) - 1:,} more)" if messages[1:] else "")


class _Changes:
    """One run of the history. A photo that fails holds up no other, and is reported at the end."""

    def __init__(self, library: Library, menu: Menu, command: str) -> None:
        self._library, self._menu, self._command = library, menu, command
        self._problems: list[str] = []
        self._waiting: list[Record] = []

    def __enter__(self) -> "_Changes":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._problems and not failure:
            raise UpkinError(_first_of(self._problems))

    def make(self, photos: Sequence[Path], method: Callable[..., list[Record]]) -> list[Record]:
        def how(batch: Sequence[Path]) -> list[Record]:
            records = method(batch, progress=(heard := Collector()))
            self._problems += heard.messages
            return records

        there = [photo for photo in photos if photo.exists()]
        self._problems += [
            f"Cannot open {photo.name}: it is not there." for photo in photos if not photo.exists()
        ]
        with self._library.run(self._command):
            records = self._menu.change(there, how) if there else []
        causes = ((Path(each.path).name, each.error or each.sidecar_error) for each in records)
        self._problems += [f"{name}: {cause}" for name, cause in causes if cause]
        self._waiting = [each for each in records if each.pending and "turn" in each.changed]
        return [record for record in records if not (record.error or record.sidecar_error)]

    def tell(self, message: str, *, obvious: bool = False) -> None:
        if self._waiting:
            self._menu.tell(self._menu.waiting(self._waiting))
        else:
            self._menu.tell(message, obvious=obvious)


_COMMANDS = {
    "similar": _similar,
    "copies": _copies,
    "apply": _apply,
    "undo": _undo,
    "leave": _leave,
    "tidy": _tidy,
    "split": _split,
}

"""Taking a run back, newest step first. Each kind of step has its own undoer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.library.history import Step
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import Storage
from upkin.sync.rules import record_of

_MARKED_AT_ONCE = 200


class Undone(NamedTuple):
    """What became of a step. With neither `left` nor `failed`, it has been taken back."""

    step: Step
    record: Record | None = None
    """How the photo stands now, if there is one to report."""
    left: str | None = None
    """Why it stays: the user has changed something since."""
    failed: str | None = None
    """Why it could not be taken back now, though it may be later."""
    later_run: int | None = None
    """The run that is in its way."""


@dataclass
class Undoing:
    """What an undoer has to work with."""

    library: Storage
    settings: Settings
    rescan: Callable[[Path], None]
    """Brings the index up to date with a folder."""
    dry_run: bool = False
    _rescanned: set[Path] = field(default_factory=set)

    def locate(self, step: Step) -> IndexedPhoto | None:
        """The step's photo, wherever a scan has found it since. None if it is out of reach.

        A photo that is not as the index has it may have been renamed or saved again, so its folder
        is looked through. Call this outside any transaction.
        """
        step = self.library.journal.history.current(step)
        photo = self.library.index.photos.at(step.path)
        if photo and photo.analysis and photo.matches_file():
            return photo if photo.analysis.content == step.content else None
        if step.path.parent in self._rescanned or not step.path.parent.is_dir():
            return None
        self._rescanned.add(step.path.parent)
        self.rescan(step.path.parent)
        return self.locate(step)

    def superseded(self, step: Step, *kinds: str) -> Undone | None:
        """The outcome for a step whose photo a later run has changed in one of these ways."""
        if not (run := self.library.journal.history.later_run(step, *kinds)):
            return None
        photo = self.library.index.photos.at(step.path)
        record = None
        if photo and photo.analysis:
            record = record_of(photo.path, photo.standing, photo.analysis, photo.shown)
        return Undone(
            step, record, left=f"run {run} has changed it since; undo that first", later_run=run
        )

    def missing(self, step: Step) -> Undone:
        """The outcome for a step whose photo `locate` does not find."""
        if self.library.journal.history.current(step).path.exists():
            return Undone(step, left="another picture has taken its name")
        return Undone(step, failed="it is gone: plug in its drive, or scan the folder it went to")


Undoer = Callable[[Undoing, Sequence[Step]], Iterator[Undone]]
"""Takes steps of one kind, newest first, and yields an outcome for each once that is final.

A kill may come at any point, so it must be safe to repeat, and must cope with a step that was
recorded and never carried out.
"""


def undo_run(context: Undoing, run: int, undoers: Mapping[str, Undoer]) -> Iterator[Undone]:
    history = context.library.journal.history
    finished: list[Undone] = []
    pretended: set[Path] = set()  # in a dry run, a step is not in the way of those before it

    def mark() -> None:
        if not context.dry_run:
            with context.library.journal.database.transaction():
                history.mark((each.step for each in finished if each.left), "left")
                history.mark((each.step for each in finished if not each.left), "undone")
        finished.clear()

    for kind, steps in groupby(history.steps(run), lambda step: step.kind):
        # Undoing a later step may have moved a photo, or given it its earlier bytes back.
        for outcome in undoers[kind](context, [history.current(step) for step in steps]):
            if outcome.step.path in pretended and not outcome.later_run:
                outcome = outcome._replace(left=None)
            elif context.dry_run and not (outcome.left or outcome.failed):
                pretended.add(outcome.step.path)
            if not outcome.failed:
                finished.append(outcome)
            if len(finished) >= _MARKED_AT_ONCE:
                mark()
            yield outcome
        mark()

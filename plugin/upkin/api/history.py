"""The runs that changed something, and taking one back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from upkin import indexing, sync
from upkin.api.base import AnyProgress, Base, as_progress, operation
from upkin.core.errors import UpkinError
from upkin.core.progress import Progress, Record
from upkin.library.history import History, OpenRun, Run, Step
from upkin.library.storage import open_storage
from upkin.orientation.engines import ENGINES

UNDOERS = {
    "split": "upkin.splitting.undo:undo_split",
    "tidy": "upkin.tidying.tidy:undo_tidy",
    "turn": "upkin.sync.undoers:undo_turns",
    "embed": "upkin.sync.undoers:undo_embeds",
    "choices": "upkin.sync.undoers:undo_choices",
}
"""For each kind of step, its `Undoer`, by name so that it loads only when it is needed."""
_MOVE_NO_FILE = {"turn", "choices"}


class Undo(Base):
    @operation
    def history(self, *, limit: int | None = None, before: int | None = None) -> list[Run]:
        """Each run that changed something, newest first; with `before`, those older than it."""
        with open_storage() as library:
            return library.journal.history.runs(limit, before)

    @operation
    def find_run(self, run: int | None = None) -> Run | None:
        """The run with this number or, without one, the newest that still stands."""
        with open_storage() as library:
            history = library.journal.history
            found = history.last() if run is None else history.get(run)
        if run is not None and not found:
            raise UpkinError(f"There is no run {run}. `upkin history` lists them.")
        return found

    @contextmanager
    def run(self, command: str) -> Iterator[OpenRun]:
        """All that this thread changes in the block is one run. Its number is `id` afterwards."""
        with History.run(command) as run:
            yield run

    @operation
    def undo_run(
        self, run: int | None = None, *, dry_run: bool = False, progress: AnyProgress = None
    ) -> list[Record]:
        """Take back a run, by default the last. Returns a record for each of its photos.

        One that the user has changed since stays, and `skipped` says why. One that is out of reach
        has an `error`, and its part of the run can be undone later.
        """
        heard = as_progress(progress)
        if not (found := self.find_run(run)):
            return []
        with open_storage() as library:
            history = library.journal.history
            settings = self.settings(engine=library.index.fact("engine"), auto_turn=False)
            stages = indexing.scan.Stages(
                library, settings, self._workers, ENGINES, dry_run=dry_run, deciding=True
            )

            def rescan(folder: Path) -> None:
                names = stages.survey.folder(folder).unread
                for added in stages.intake.add([folder / name for name in names]):
                    stages.conclude(added)

            kinds = [step.kind for step in history.steps(found.run)]
            heard.stage("Taking back", len(kinds))
            # A scan that is under way, or was stopped, may have minutes of comparing before it.
            index, others = library.index, set(library.index.photos.touched())
            leaves_linking = set(kinds) <= _MOVE_NO_FILE and index.links.to_compare(0, 1)
            records: dict[str, Record] = {}
            undoers = dict.fromkeys(UNDOERS, _undo)
            for outcome in sync.undo.undo_run(
                sync.undo.Undoing(library, settings, rescan, dry_run), found.run, undoers
            ):
                if record := _record_of(outcome):
                    records[record.path] = _merged(records.get(record.path), record)
                heard.advance()
            for record in sorted(records.values(), key=lambda record: record.path):
                heard.record(record)
            if leaves_linking:
                ours = [(photo, None) for photo in index.photos.touched() if photo not in others]
                list(stages.syncer.sync_all(ours, in_scope=False))
                stages.syncer.notify_hosts()
            else:
                stages.finish(Progress())
        return list(heard.collected)


def _undo(context: sync.undo.Undoing, steps: Sequence[Step]) -> Iterator[sync.undo.Undone]:
    yield from resolve_name(UNDOERS[steps[0].kind])(context, steps)


def _record_of(outcome: sync.undo.Undone) -> Record | None:
    step, record, left, failed, _ = outcome
    if failed and not (record and record.sidecar_error):
        return Record.of_error(step.path, failed)
    if left:
        return (record or Record(str(step.path), "unsure", 0, 0.0))._replace(skipped=left)
    return record


def _merged(earlier: Record | None, later: Record) -> Record:
    """A photo may have several steps in a run."""
    if not earlier or earlier.error:
        return earlier or later
    return later._replace(
        changed=tuple(sorted({*earlier.changed, *later.changed})),
        sidecar_error=later.sidecar_error or earlier.sidecar_error,
        skipped=earlier.skipped or later.skipped,
    )

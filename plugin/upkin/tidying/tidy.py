"""Setting spares aside, a batch at a time, and taking that back."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.moving import move_together
from upkin.core.progress import Progress, Record
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.hosts.galleries import Galleries
from upkin.library.aside import Entry, Keeper
from upkin.library.history import Step
from upkin.library.spares import Pair, are_still_spare
from upkin.library.storage import Storage
from upkin.sync.undo import Undoing, Undone
from upkin.tidying import plan
from upkin.tidying.checks import Check, Checked, check_all, signature
from upkin.tidying.moves import Mover, file_moves, moving
from upkin.tidying.places import aside_folder_of, make_folders
from upkin.tidying.plan import Move, Planner, Request, staying
from upkin.tidying.results import Spare, Stays

STEP = "tidy"

_RETURNED_AT_ONCE = 200


def plan_only(library: Storage, request: Request, progress: Progress) -> list[Spare]:
    """What `set_aside` would do, short of reading the pictures again."""
    pairs, results = plan.choose(library, request, progress)
    planner = Planner(library, request.roots, Galleries.load())
    progress.stage("Looking at spares", len(pairs))
    for batch in plan.batches(pairs):
        for outcome in planner.assess(batch):
            if isinstance(outcome, Move):
                planner.carrier.promise(outcome.pair.keeper.path, outcome.legacy)
            results.append(outcome.as_result() if isinstance(outcome, Move) else outcome)
        progress.advance(len(batch))
    return sorted(results)


def set_aside(
    library: Storage, settings: Settings, request: Request, workers: Workers, progress: Progress
) -> list[Spare]:
    with moving(library, settings) as mover:
        pairs, results = plan.choose(library, request, progress)
        planner = Planner(library, request.roots, mover.galleries)
        progress.stage("Setting spares aside", len(pairs))
        for batch in plan.batches(pairs):
            results += _Batch(mover, planner, workers).run(batch)
            progress.advance(len(batch))
    return sorted(results)


class _Batch:
    def __init__(self, mover: Mover, planner: Planner, workers: Workers) -> None:
        self._mover, self._planner, self._workers = mover, planner, workers
        self._index, self._journal = mover.library.index, mover.library.journal
        self._results: list[Spare] = []
        self._called_off: list[Entry] = []

    def run(self, pairs: Sequence[Pair]) -> list[Spare]:
        ready = self._recorded(self._checked(self._assessed(pairs)))
        ready = [each for each in ready if self._hand_over(*each[:2])]
        self._mover.galleries.leaving([move.path for move, _, _ in ready])
        make_folders(entry.moved_to for _, entry, _ in ready)
        # No sidecar is written, and no keeper chosen, while this lock is held.
        with self._index.transaction():
            spare = are_still_spare(self._index, [move.pair for move, _, _ in ready])
            moved = [each for each in ready if self._move(*each, each[0].pair.spare.id in spare)]
        self._mover.left([each[1] for each in moved], [each[0].pair.spare.id for each in moved])
        self._mover.called_off(self._called_off)
        return self._results

    def _assessed(self, pairs: Sequence[Pair]) -> list[Move]:
        outcomes = list(self._planner.assess(pairs))
        self._results += [each for each in outcomes if not isinstance(each, Move)]
        return [each for each in outcomes if isinstance(each, Move)]

    def _checked(self, moves: list[Move]) -> list[tuple[Move, Checked]]:
        checks = [
            Check(spare.path, spare.content, keeper.path, keeper.content)
            for (spare, keeper, *_), *_ in moves
        ]
        passed = []
        for move, outcome in zip(moves, check_all(checks, self._workers), strict=True):
            if isinstance(outcome, Stays):
                self._results.append(staying(move.pair, outcome))
            else:
                passed.append((move, outcome))
        return passed

    def _recorded(self, moves: list[tuple[Move, Checked]]) -> list[tuple[Move, Entry, Checked]]:
        ready = []
        with self._journal.database.transaction():
            for move, checked in moves:
                (spare, keeper, *_), annotations = move.pair, move.legacy.annotations
                entry = Entry(
                    *(spare.path, move.target, spare.content, move.frees),
                    *(keeper.path, keeper.content, move.sidecars),
                    carried=annotations.to_json() if annotations else {},
                    first=Keeper(keeper.path, keeper.content, keeper.picture),
                    step=self._journal.history.record(STEP, move.path, spare.content, {}).id,
                )
                ready.append((move, entry, checked))
            self._journal.aside.add(entry for _, entry, _ in ready)
        return ready

    def _hand_over(self, move: Move, entry: Entry) -> bool:
        try:
            if entry.carried:
                self._planner.carrier.hand_over(entry, move.legacy)
        except (OSError, UpkinError, Stays) as error:
            what = " and ".join(move.legacy.annotations.names())
            return self._stay(move, entry, f"its {what} cannot go to the keeper: {error}")
        return True

    def _move(self, move: Move, entry: Entry, checked: Checked, is_spare: bool) -> bool:
        try:
            if not is_spare:
                return self._stay(move, entry, "it is no longer a spare of this keeper")
            if checked != (signature(os.lstat(entry.path)), signature(os.stat(entry.keeper))):
                return self._stay(move, entry, "it or its keeper has just changed")
            if not self._planner.sidecars_are_unchanged(move):
                return self._stay(move, entry, "its sidecar has just changed")
            move_together(file_moves(entry))
        except OSError as error:
            if not os.path.lexists(entry.path) and os.path.lexists(entry.moved_to):
                raise  # it could not be put back either, and is finished like an interrupted move
            return self._stay(move, entry, f"it cannot be moved to {move.target}: {error.strerror}")
        self._planner.carrier.promise(entry.keeper, move.legacy)
        self._results.append(move.as_result())
        return True

    def _stay(self, move: Move, entry: Entry, reason: str) -> bool:
        self._results.append(staying(move.pair, Stays(reason, failed=True)))
        self._called_off.append(entry)
        return False


def undo_tidy(context: Undoing, steps: Sequence[Step]) -> Iterator[Undone]:
    """Bring spares back, and take from their keepers what those were given."""
    aside = context.library.journal.aside
    with moving(context.library, context.settings) as mover:
        for start in range(0, len(steps), _RETURNED_AT_ONCE):
            waiting = []
            for step in steps[start : start + _RETURNED_AT_ONCE]:
                if not (entry := aside.of_step(step.id)):
                    yield Undone(step)
                elif obstacle := _obstacle(step, entry := where_it_lies(entry)):
                    yield obstacle
                elif context.dry_run:
                    yield Undone(step, _returned(Record(entry.path, "unsure", 0, 0.0)))
                else:
                    waiting.append((step, entry))
            yield from _bring_back(context, mover, waiting)


def _obstacle(step: Step, entry: Entry) -> Undone | None:
    if entry.state == "trashed":
        return Undone(
            step, left=f"it is in the system's trash, which restores it to {entry.moved_to}"
        )
    here = os.path.lexists(entry.path)
    if not os.path.lexists(entry.moved_to):  # the user may have put it back
        return None if here else Undone(step, failed=f"{entry.moved_to} is gone or out of reach")
    for source, target in file_moves(entry):
        if os.path.lexists(source) and os.path.lexists(target):
            return Undone(
                step,
                failed=f"another file is now called {source}. Rename that one and undo again; "
                f"this one waits in {os.path.dirname(target)}",
            )
    return None


def _bring_back(
    context: Undoing, mover: Mover, waiting: Sequence[tuple[Step, Entry]]
) -> Iterator[Undone]:
    library, back = context.library, []
    with library.journal.database.transaction():
        for _, entry in waiting:
            entry.state = "returning"
            library.journal.aside.update(entry)
    failures = []
    with library.index.transaction():
        for step, entry in waiting:
            try:
                os.makedirs(os.path.dirname(entry.path), exist_ok=True)
                # The photo last, so that no gallery meets it without its sidecar.
                moves = reversed(file_moves(entry))
                move_together([(there, here) for here, there in moves if os.path.lexists(there)])
                back.append((step, entry))
            except OSError as error:
                failures.append(Undone(step, failed=f"it cannot be moved back: {error.strerror}"))
    records = mover.returned([entry for _, entry in back])
    for folder in {Path(entry.path).parent for _, entry in back if entry.id not in records}:
        context.rescan(folder)
    yield from failures
    for step, entry in back:
        record = records.get(entry.id) or Record(entry.path, "unsure", 0, 0.0)
        yield Undone(step, _returned(record), failed=mover.unreturned.get(entry.id))


def _returned(record: Record) -> Record:
    return record._replace(changed=(*record.changed, "file", "returned"))


def where_it_lies(entry: Entry) -> Entry:
    """The entry as it reads now that a folder above it and its keeper has been renamed."""
    if entry.keeper == entry.first.path or os.path.lexists(entry.moved_to):
        return entry
    top = os.path.dirname(aside_folder_of(entry.moved_to))
    old, new = Path(entry.first.path), Path(entry.keeper)
    for old_folder, new_folder in zip(old.parents, new.parents, strict=False):
        if Path(top).is_relative_to(old_folder):
            path, moved_to = (
                str(new_folder / Path(each).relative_to(old_folder))
                for each in (entry.path, entry.moved_to)
            )
            if os.path.lexists(moved_to):
                first = entry.first._replace(path=entry.keeper)
                return replace(entry, path=path, moved_to=moved_to, first=first)
    return entry

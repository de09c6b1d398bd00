"""Handing what was set aside to the system's trash."""

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from send2trash import send2trash

from upkin.core.progress import Progress
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.library.aside import Entry
from upkin.library.storage import Storage
from upkin.tidying.checks import Check, Checked, check_all, signature
from upkin.tidying.moves import Mover, file_moves, moving
from upkin.tidying.places import aside_folder_of
from upkin.tidying.results import TRASH, Spare, Stays
from upkin.tidying.tidy import where_it_lies

_AT_ONCE = 100
_FIXED_DRIVE = 3


def plan_only(library: Storage) -> list[Spare]:
    return sorted(
        _result(where_it_lies(entry)) for entry in library.journal.aside.in_state("aside")
    )


def empty(
    library: Storage,
    settings: Settings,
    workers: Workers,
    progress: Progress,
    rescan: Callable[[Sequence[Path]], None],
) -> list[Spare]:
    """`rescan` is for folders whose keepers may have been renamed or given new metadata."""
    with moving(library, settings) as mover:
        results, doubtful = _empty(
            mover, library.journal.aside.in_state("aside"), workers, progress
        )
        folders = {Path(entry.keeper).parent for entry in doubtful}
        if not (folders := {folder for folder in folders if folder.is_dir()}):
            return sorted(results.values())
        rescan(sorted(folders))
        before = {entry.id: (entry.keeper, entry.keeper_content) for entry in doubtful}
        followed = [
            entry
            for entry in library.journal.aside.in_state("aside")
            if entry.id in before and before[entry.id] != (entry.keeper, entry.keeper_content)
        ]
        results |= _empty(mover, followed, workers, Progress())[0]
    return sorted(results.values())


def _empty(
    mover: Mover, entries: Sequence[Entry], workers: Workers, progress: Progress
) -> tuple[dict[int, Spare], list[Entry]]:
    """The results by entry, and the entries that did not pass the check."""
    aside, results, doubtful = mover.library.journal.aside, {}, []
    successors = {(each.path, each.content): each for each in aside.in_state("aside", "trashed")}
    progress.stage("Handing files to the trash", len(entries))
    for start in range(0, len(entries), _AT_ONCE):
        batch = [where_it_lies(entry) for entry in entries[start : start + _AT_ONCE]]
        last = {each.id: _last_in_line(each, successors) for each in batch if each.keeper}
        checks = {
            each.id: Check(each.moved_to, each.content, heir.keeper, heir.keeper_content)
            for each in batch
            if (heir := last.get(each.id))
        }
        outcomes = dict(zip(checks, check_all(list(checks.values()), workers), strict=True))
        for number, heir in last.items():
            if heir.keeper_content != heir.first.content and isinstance(outcomes[number], Checked):
                outcomes[number] = _loss(mover, heir, checks[number]) or outcomes[number]
        gone = []
        for entry in batch:
            try:
                if _hand_in(entry, checks.get(entry.id), outcomes.get(entry.id)):
                    results[entry.id] = _result(entry)
                gone.append(entry)
            except Stays as why:
                results[entry.id] = _result(entry)._replace(
                    reason=str(why), moved_to=None, failed=True
                )
                doubtful += [entry] * (why is outcomes.get(entry.id))
        mover.trashed(gone)
        progress.advance(len(batch))
    return results, doubtful


def _last_in_line(entry: Entry, successors: dict[tuple[str, bytes], Entry]) -> Entry:
    """A keeper that has been set aside in its turn is stood in for by its own keeper."""
    met = set()
    while entry.id not in met and not os.path.lexists(entry.keeper):
        met.add(entry.id)
        entry = successors.get((entry.keeper, entry.keeper_content), entry)
    return entry


def _loss(mover: Mover, entry: Entry, check: Check) -> Stays | None:
    """The journal follows a keeper through any saving, and only more metadata is harmless."""
    photo = mover.library.index.photos.at(Path(entry.keeper))
    now = photo and photo.analysis and (photo.analysis.content, photo.analysis.picture)
    if not entry.first.picture or now != (entry.keeper_content, entry.first.picture):
        return Stays("its keeper has been edited or compressed again")
    try:
        lost = mover.carrier.lost_by(Path(check.keeper), Path(check.spare))
    except Stays as why:
        return why
    return Stays(f"its keeper has lost its {' and '.join(lost)}") if lost else None


def _hand_in(entry: Entry, check: Check | None, outcome: Checked | Stays | None) -> bool:
    """False if the photo had gone already, by the user's hand or by an emptying that was killed."""
    present = os.path.lexists(entry.moved_to)
    try:
        if not present:
            # An unplugged drive leaves no folder, or an empty one.
            top = os.path.dirname(aside_folder_of(entry.moved_to))
            if not (os.path.isdir(top) and os.listdir(top)):
                raise Stays("it is out of reach: plug in its drive, or scan the folder it went to")
        elif isinstance(outcome, Stays):
            raise outcome
        elif check and outcome != (
            signature(os.lstat(check.spare)),
            signature(os.stat(check.keeper)),
        ):
            raise Stays("it or its keeper has just changed")
        elif not _has_trash(entry.moved_to):
            raise Stays("its drive has no trash; delete it yourself if you are sure")
        # The sidecars of a photo that the user has put back may still be wanted.
        if present or not os.path.lexists(entry.path):
            for _, path in file_moves(entry):
                if os.path.lexists(path):
                    send2trash(path)
    except OSError as error:
        cause = error.strerror or error
        raise Stays(
            f"there is no trash for it ({cause}); delete it yourself if you are sure"
        ) from error
    return present


def _has_trash(path: str) -> bool:
    """Windows deletes for good, without a word, on a share or a removable drive."""
    if sys.platform == "win32":
        return ctypes.windll.kernel32.GetDriveTypeW(Path(path).anchor) == _FIXED_DRIVE
    return True


def _result(entry: Entry) -> Spare:
    return Spare(entry.moved_to, entry.keeper or None, "set aside", TRASH, entry.size)

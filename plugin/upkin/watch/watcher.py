"""The watcher's loop: changes become surveys, surveys a queue, and the queue verdicts."""

import os
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from upkin.core.progress import Progress
from upkin.indexing.intake import Added
from upkin.indexing.scan import Stages, report_listing
from upkin.indexing.survey import Findings
from upkin.photos.paths import is_file_as_spelled
from upkin.photos.walk import Excludes
from upkin.watch.changes import Changes, Scope
from upkin.watch.root import Root
from upkin.watch.timing import Timing
from upkin.watch.waiting import Waiting

_CHUNK = 4 * (os.cpu_count() or 1) + 8
"""Photos to read before looking for new arrivals again."""
_SLICE = 0.2
"""Seconds to survey before doing the same."""


@dataclass
class _Rescan:
    findings: Iterator[Findings]
    root: Root | None = None
    """Set for a rescan of a whole watched folder, whose finds are a backlog, not arrivals."""
    work: float = 0.0


class Watcher:
    def __init__(self, stages: Stages, timing: Timing, progress: Progress) -> None:
        self._stages, self._timing, self._progress = stages, timing, progress
        self._changes = Changes(timing.settle)
        self._waiting = Waiting(self._changes, timing.patience)
        excludes = Excludes(stages.settings.exclude)
        self._roots = [Root(r, excludes, self._changes, timing, progress) for r in stages.roots]
        self._rescans: list[_Rescan] = []
        self._queue: OrderedDict[str, None] = OrderedDict()
        self._unreported: set[int | None] = set()
        """Photos that moved or changed again just after their analysis, and will be back."""
        self._host_files: object = None
        self._unlinked_since: float | None = None
        self._batch_since: float | None = None

    def stop(self) -> None:
        for root in self._roots:
            root.stop()

    def tend(self) -> None:
        """The chores of one tick."""
        host_files = [_stamp(f) for host in self._stages.views.hosts for f in host.files()]
        for root in self._roots:
            root.host_changed |= self._host_files not in (None, host_files)
            root.tend()
            if not any(rescan.root is root for rescan in self._rescans) and root.claim_rescan():
                self._rescans.append(_Rescan(self._stages.survey.tree(root.path), root))
        self._host_files = host_files
        # A mount that was away only between two ticks looks unchanged, so look again.
        while self._stages.survey.lost_folders:
            self._changes.note(Scope.FOLDER, self._stages.survey.lost_folders.pop())
        self._stages.syncer.notify_hosts()
        for failure in self._waiting.given_up():
            self._progress.record(self._stages.conclude(failure))
            self._note_work()

    def step(self, idle: float) -> None:
        """Do a little of what is most pressing, or wait up to `idle` seconds for work."""
        busy = self._rescans or self._queue or self._unlinked_since
        self._accept(self._changes.settled(0 if busy else idle))
        if self._queue:
            self._read_chunk()
        deadline = time.monotonic() + _SLICE
        while self._rescans and time.monotonic() < deadline:
            self._survey_one_folder(self._rescans[0])
        if since := self._batch_since:
            # A batch of renames is worked out as a whole, once all of it has been heard of.
            quiet = not (self._queue or self._rescans) and self._changes.are_settled()
            if quiet or time.monotonic() - since > self._timing.link:
                self._conclude(self._stages.intake.follow_moves())
                self._batch_since = None
        if since := self._unlinked_since:
            overdue = time.monotonic() - since > self._timing.link
            if overdue or not (self._queue or self._rescans):
                self._stages.finish(self._progress, self._timing.quiet)
                self._stages.library.back_up_journal()
                self._unlinked_since = None

    def _accept(self, changes: list[tuple[Scope, Path]]) -> None:
        survey, photos = self._stages.survey, self._stages.library.index.photos
        changes = [
            (scope, path)
            for scope, path in changes
            if scope is not Scope.TREE or os.path.isdir(path) or photos.folders_under(path)
        ]
        self._put_first(str(path) for scope, path in changes if scope is Scope.PHOTO)
        trees = {path for scope, path in changes if scope is Scope.TREE}
        for scope, path in changes:
            if scope is not Scope.PHOTO and trees.isdisjoint(path.parents):
                findings = survey.tree(path) if scope is Scope.TREE else map(survey.folder, [path])
                self._rescans.insert(0, _Rescan(findings))

    def _put_first(self, paths: Iterable[str]) -> None:
        for path in reversed(list(paths)):
            self._queue[path] = None
            self._queue.move_to_end(path, last=False)

    def _survey_one_folder(self, rescan: _Rescan) -> None:
        started = time.thread_time()
        findings = next(rescan.findings, None)
        rescan.work += time.thread_time() - started
        if findings is None:
            self._rescans.remove(rescan)
            if rescan.root:
                rescan.root.rescan_rest.begin(rescan.work)
            self._note_work()
            return
        report_listing(findings.listing, self._stages.roots, self._progress)
        for photo in findings.to_sync:
            if record := self._stages.syncer.sync(photo):
                self._progress.revised(record)
        found = (os.path.join(findings.listing.folder, name) for name in findings.unread)
        new = [p for p in found if p not in self._queue and Path(p) not in self._waiting]
        if rescan.root:
            self._queue.update(dict.fromkeys(new))
        else:
            self._put_first(new)

    def _read_chunk(self) -> None:
        count = min(_CHUNK, len(self._queue))
        chunk = [Path(self._queue.popitem(last=False)[0]) for _ in range(count)]
        ready = (p for p in chunk if is_file_as_spelled(p) and not self._changes.is_settling(p))
        self._conclude(self._stages.intake.read(ready))

    def _conclude(self, files: Iterable[Added]) -> None:
        for added in files:
            if self._waiting.holds(added):
                continue
            record = self._stages.conclude(added)
            is_news = added.read or added.photo in self._unreported
            self._unreported.discard(added.photo)
            if not (added.photo and record.error):
                (self._progress.record if is_news else self._progress.revised)(record)
            elif is_news:
                self._unreported.add(added.photo)
        self._stages.syncer.notify_hosts()
        self._note_work()

    def _note_work(self) -> None:
        self._unlinked_since = self._unlinked_since or time.monotonic()
        self._batch_since = self._batch_since or time.monotonic()


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns

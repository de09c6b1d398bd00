"""Making sidecars and hosts agree with the index and the journal.

Each step is safe to repeat: the journal says what is wanted before a file is written, and the
index says what was seen only after. So a command that is killed is finished by the next one.
"""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence

from upkin import metadata
from upkin.core.errors import PhotoError, SidecarChangedError, SidecarError, UpkinError
from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.library.history import OpenRun, Step
from upkin.library.photo import IndexedPhoto, LastSeen
from upkin.library.storage import Storage
from upkin.metadata.sidecar_names import sidecar_mark
from upkin.sync import by_hand, embed, followers, rules, steps
from upkin.sync.rules import Ask, Entry, Request, Restore, TurnBy
from upkin.sync.tags import Target, target_for
from upkin.sync.views import View, Views

log = logging.getLogger(__name__)

UNSTEADY = "the file changed or vanished while it was being read"
"""Why a photo has no record."""

_ATTEMPTS = 5
_BATCH = 50
"""Photos that share their transactions, during which other commands wait."""
_PAUSE = 30.0
"""Seconds without a turn after which the watcher's next one begins a new run."""
_BETWEEN_DELIVERIES = 5.0
"""Seconds before a gallery that could not take its changes is tried again."""


class Syncer:
    def __init__(
        self, library: Storage, settings: Settings, *, dry_run: bool = False, deciding: bool = False
    ) -> None:
        """While the user is `deciding`, sidecars that they once asked for are kept up to date."""
        self.deciding = deciding
        self.library = library
        self.settings = settings
        self.dry_run = dry_run
        self.views = Views.load()
        self.by_hand: list[by_hand.Turned] = []
        """The photos that have got the `TurnBy` that was asked for."""
        self._run: OpenRun | None = None
        self._last_granted = 0.0
        self._waiting_hosts: set[str] = set()
        self._refused: dict[str, float] = {}
        embed.finish_interrupted(library, self.views)

    def sync(
        self, photo_id: int, request: Request | None = None, *, in_scope: bool = True
    ) -> Record | None:
        """Notice what the user did, grant the request, and write what is wanted.

        A photo that is not `in_scope` of the command is only here because its group changed.
        None means that the file is not as the index has it, so that nothing can be concluded.
        """
        return next(self.sync_all([(photo_id, request)], in_scope=in_scope)).record

    def sync_all(
        self, requests: Iterable[tuple[int, Request | None]], *, in_scope: bool = True
    ) -> Iterator["Task"]:
        """`sync` for each, at a fraction of the cost. They come back finished, and in order."""
        batch: list[Task] = []
        for photo_id, request in requests:
            batch.append(Task(self, photo_id, request, in_scope))
            if len(batch) == _BATCH:
                yield from self._finish(batch)
                batch = []
        yield from self._finish(batch)

    def run_for(self, request: Request | None) -> OpenRun:
        """Where the caller has opened no run, one lasts until there is a pause."""
        command, now = steps.command_of(request), time.monotonic()
        if not self._run or self._run.command != command or now > self._last_granted + _PAUSE:
            self._run = OpenRun(command)
        self._last_granted = now
        return self._run

    def _finish(self, tasks: Sequence["Task"]) -> Sequence["Task"]:
        index, journal = self.library.index, self.library.journal
        while waiting := [task for task in tasks if not task.finished]:
            with index.transaction():
                contents: set[bytes] = set()
                with journal.database.transaction():
                    planned = [task for task in waiting if task.plan(contents)]
                if not any(task.needs_commit for task in planned):
                    self._carry_out(planned)
                    continue
                commits = self.library.commits_by_others()
            with index.transaction():
                if commits == self.library.commits_by_others():
                    self._carry_out(planned)
        self._waiting_hosts.update(t.record.pending or "" for t in tasks if t.record)
        self.by_hand += [
            t.by_hand for t in tasks if t.by_hand and t.record and not t.record.sidecar_error
        ]
        return tasks

    def _carry_out(self, planned: Sequence["Task"]) -> None:
        if planned:
            with self.library.journal.database.transaction():
                for task in planned:
                    task.carry_out()

    def notify_hosts(self) -> None:
        """Tell the hosts that have changes waiting, and make those for their databases."""
        if self.dry_run:
            return
        for host in self.views.hosts:
            if host.name in self._waiting_hosts and host.installed:
                host.notify_pending()
            if not host.owns_photos and time.monotonic() >= self._refused.get(host.name, 0):
                try:
                    followers.deliver(self.library.index, host, self._look_again)
                except (UpkinError, OSError) as error:
                    if host.name not in self._refused:
                        log.warning("Tags and turns wait for %s. %s", host.title, error)
                    self._refused[host.name] = time.monotonic() + _BETWEEN_DELIVERIES
                else:
                    self._refused.pop(host.name, None)
        self._waiting_hosts.clear()

    def _look_again(self, photo_id: int) -> None:
        self.sync(photo_id, in_scope=False)


class Task:
    """Syncing one photo: a plan that goes into the journal, and then the write, perhaps again."""

    _photo: IndexedPhoto
    _view: View
    _goal: Target

    def __init__(
        self, syncer: Syncer, photo_id: int, request: Request | None, in_scope: bool
    ) -> None:
        self.photo_id = photo_id
        self.finished = self.needs_commit = False
        self.record: Record | None = None
        self.left: str | None = None
        """Why a `Restore` was not granted."""
        self.by_hand: by_hand.Turned | None = None
        self._syncer, self._request, self._in_scope = syncer, request, in_scope
        self._index, self._journal = syncer.library.index, syncer.library.journal
        self._attempts_left = _ATTEMPTS
        self._before: Entry | None = None
        """As it was when the request was granted, which happens once."""
        self._step: Step | None = None
        self._changed: tuple[str, ...] = ()
        if request in (Ask.UNDO, Ask.REOPEN):
            self._restore_file()

    def plan(self, contents: set[bytes]) -> bool:
        """Whether there is a sidecar to write. `contents` are those of the round's other photos."""
        self._photo = photo = self._index.photos.get(self.photo_id)
        if photo.analysis and photo.analysis.content in contents:
            return False  # identical files share their decisions, so they take turns
        self._view = view = self._syncer.views.view(photo.path)
        unsettled = photo.arriving and not self._syncer.dry_run
        if unsettled or not (photo.matches_file() and (self._in_scope or photo.last_seen.shown)):
            self._index.photos.defer(photo.id)
            return self._end(None)
        self._look()
        contents.add(self._analysis.content)
        if view.error:
            return self._end(self._give_up(view.error))
        noticed = rules.notice_removals(
            self._notice_turns(self._stored), photo.last_seen.tags, view
        )
        entry = noticed if self._before else self._grant(noticed)
        self._goal = target = self._target(entry, acting=self._request is not None)
        changed = target.differences(view)
        self._changed = tuple(sorted({*self._changed, *changed}))
        if self._syncer.dry_run:
            return self._end(self._record(noticed)._replace(changed=self._changed))

        self._remember(entry)
        cleans = view.removed_tags and (self._xmp or self._served or self._request)
        if not (view.sidecar and (changed or cleans or view.sidecar.stale)):
            return self._end(self._conclude())
        self._journal.note_written(photo.path.parent)
        last = photo.last_seen
        expected = last._replace(tags=frozenset(p for p in last.tags if p[1] in target.tags))
        if entry.turn and entry.turn.state == "undoing" and last.shown:
            expected = expected._replace(shown=entry.turn.before)
        # Commit this first, or a crash would make our own change look like the user's.
        self.needs_commit = expected != last
        if self.needs_commit:
            self._index.photos.set_last_seen(photo.id, expected)
            self._index.photos.touch([photo.id])
        return True

    def carry_out(self) -> None:
        views, path, target = self._syncer.views, self._photo.path, self._goal
        assert self._view.sidecar
        self._attempts_left -= 1
        try:
            quiet = views.rereads_sidecars(str(path.parent))
            self._view.sidecar.write(
                metadata.sidecar.Fields(target.tags, target.links, target.recorded), quiet=quiet
            )
            view = views.view(path)
            if view.error:
                raise view.error
        except SidecarError as error:
            if not (isinstance(error, SidecarChangedError) and self._attempts_left):
                self._withdraw()
                self._end(self._give_up(error))
            return
        self._view = view
        self._end(self._conclude())

    def _end(self, record: Record | None) -> bool:
        self.record, self.finished = record, True
        return False

    def _restore_file(self) -> None:
        """A turn that was written into the file comes out of it first."""
        syncer = self._syncer
        try:
            if embed.take_back_all(
                syncer.library, syncer.views, self.photo_id, dry_run=syncer.dry_run
            ):
                self._changed = ("file", "turn")
        except PhotoError as error:
            self._end(Record.of_error(self._index.photos.get(self.photo_id).path, error))

    def _look(self) -> None:
        syncer, photo = self._syncer, self._photo
        assert photo.analysis
        self._analysis = photo.analysis
        self._served = syncer.views.serves(str(photo.path.parent), self._view.owner)
        self._xmp = syncer.settings.xmp and self._in_scope
        self._xmp |= photo.last_seen.xmp and (syncer.settings.xmp or syncer.deciding)
        turn = self._journal.turn(self._analysis.content, photo.path)
        self._stored = Entry(self._journal.decisions(self._analysis.content), turn)

    def _grant(self, entry: Entry) -> Entry:
        """The entry with the request granted, which goes into the history as a step."""
        self._before, view, embedded = entry, self._view, self._analysis.embedded
        if not (request := self._request or (Ask.APPLY if self._turns_by_itself() else None)):
            return entry
        granted = rules.grant(request, entry, self._photo, view)
        before, after = (rules.state_of(each, view, embedded) for each in (entry, granted))
        history, turn = self._journal.history, request if isinstance(request, TurnBy) else None
        if turn and (made := by_hand.made_already(history, self._photo, turn, before.heading)):
            self.by_hand = made
            return entry
        if isinstance(request, Restore):
            self.left = rules.obstacle(request, entry, view, embedded)
        elif before != after and not self._syncer.dry_run:
            if not self._request:  # or it would be turned again as soon as it is moved
                before = before._replace(decisions=entry.decide("dismissed").decisions)
            with history.run(self._syncer.run_for(self._request)):
                data = steps.data_of(Restore(before, after)) | (
                    by_hand.opening(turn) if turn else {}
                )
                self._step = history.record("turn", self._photo.path, self._analysis.content, data)
        if turn:
            self.by_hand = by_hand.Turned(self._photo, before.heading, self._step)
        return granted

    def _withdraw(self) -> None:
        """A turn that has just failed must not happen by surprise some other day.

        One that stood before, and only has to move into or out of the sidecar, is tried again.
        """
        assert self._before
        if (turn := self._stored.turn) and turn.state == "wanted" and turn != self._before.turn:
            self._remember(self._before)
            if self._step:
                self._journal.history.drop(self._step)

    def _notice_turns(self, entry: Entry) -> Entry:
        return rules.notice_turns(entry, self._photo, self._view, self._served)

    def _turns_by_itself(self) -> bool:
        """`auto_turn` is for new photos, and never overrules an orientation that someone set."""
        new = self._in_scope and self._photo.last_seen.shown is None
        unset = self._view.orientation in (None, self._analysis.embedded)
        return self._syncer.settings.auto_turn and new and unset

    def _target(self, entry: Entry, acting: bool) -> Target:
        scene_tags = self._syncer.settings.scene_tags
        target = target_for(self._index, self._photo, self._view, entry, scene_tags)
        if self._xmp or self._served:
            return target
        if acting or target.recorded != self._view.recorded:
            return target.adding_nothing(self._view)
        return target.withdrawing_spare(self._view)

    def _remember(self, entry: Entry) -> None:
        content, stored = self._analysis.content, self._stored
        if entry != stored:
            with self._journal.database.transaction():
                if entry.decisions != stored.decisions:
                    self._journal.set_decisions(content, entry.decisions)
                self._journal.replace_turn(content, stored.turn, entry.turn)
        if entry.decisions != stored.decisions:
            twins = [twin.id for twin in self._index.photos.with_content(content)]
            self._index.photos.touch(twins)
            if "spare" in entry.decisions.removed ^ stored.decisions.removed:
                self._index.links.regroup_later(twins)
        self._stored = entry

    def _conclude(self) -> Record:
        view, photo, target = self._view, self._photo, self._goal
        if self._stored.turn:
            self._remember(self._notice_turns(self._stored))
        shown = view.on_record.shown(self._analysis.embedded, self._stored.turn)
        now = rules.standing(self._stored, self._analysis, shown)
        change = target.as_change(view) if view.owner and target.differences(view) else None
        if change:
            now = now._replace(pending=view.owner)
        record = rules.record_of(photo.path, now, self._analysis, shown)
        if view.follower and not change:  # not reported: it is delivered before the command ends
            change = followers.change_for(
                view, target.tags, self._stored.turn, self._analysis.embedded
            )
            now = now._replace(pending=view.follower[0] if change else None)
        seen = frozenset(
            (where, tag) for where, tags in view.tags.items() for tag in tags & target.tags
        )
        mark = sidecar_mark(photo.path) if view.stamp else None
        last_seen = LastSeen(shown, view.owner, seen, self._xmp or photo.last_seen.xmp, mark)
        scene_tags = self._syncer.settings.scene_tags
        stamp = (
            self._syncer.views.policy(str(photo.path.parent), self._xmp, scene_tags) + view.stamp
        )
        self._index.photos.store_standing(photo.id, now, last_seen, change, stamp)
        if shown.mirrored != photo.shown.mirrored:  # an edit, which bears on its role
            self._index.links.regroup_later([photo.id])
        return record._replace(changed=self._changed)

    def _record(self, entry: Entry) -> Record:
        shown = self._view.on_record.shown(self._analysis.embedded, entry.turn)
        now = rules.standing(entry, self._analysis, shown)
        return rules.record_of(self._photo.path, now, self._analysis, shown)

    def _give_up(self, error: SidecarError) -> Record:
        """Report the verdict with the sidecar's fault. The empty stamp has each scan try again."""
        photo, view = self._photo, self._view
        shown = photo.shown if view.error else view.on_record.shown(self._analysis.embedded)
        now = rules.standing(self._stored, self._analysis, shown)
        if not self._syncer.dry_run:
            self._index.photos.store_standing(photo.id, now, photo.last_seen, None, "")
        return rules.record_of(photo.path, now, self._analysis, shown)._replace(
            sidecar_error=str(error)
        )

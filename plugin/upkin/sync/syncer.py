"""Making sidecars and hosts agree with the index and the journal, one photo at a time.

Each step is safe to repeat: the journal says what is wanted before a file is written, and the
index says what was seen only after. So a command that is killed is finished by the next one.
"""

import logging
import time
from dataclasses import replace

from upkin.core.errors import SidecarChangedError, SidecarError, UpkinError
from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.library.library import Library
from upkin.library.photo import IndexedPhoto, LastSeen
from upkin.metadata.sidecar_names import sidecar_mark
from upkin.sync import followers, rules
from upkin.sync.rules import Ask, Entry, Request
from upkin.sync.tags import Target, target_for
from upkin.sync.views import View, Views

log = logging.getLogger(__name__)

_ATTEMPTS = 5
_BETWEEN_DELIVERIES = 5.0
"""Seconds before a gallery that could not take its changes is tried again."""


class Syncer:
    def __init__(
        self, library: Library, settings: Settings, *, dry_run: bool = False, deciding: bool = False
    ) -> None:
        """While the user is `deciding`, sidecars that they once asked for are kept up to date."""
        self.deciding = deciding
        self.library = library
        self.settings = settings
        self.dry_run = dry_run
        self.views = Views.load()
        self._waiting_hosts: set[str] = set()
        self._refused: dict[str, float] = {}

    def sync(
        self, photo_id: int, request: Request | None = None, *, in_scope: bool = True
    ) -> Record | None:
        """Notice what the user did, grant the request, and write what is wanted.

        A photo that is not `in_scope` of the command is only here because its group changed.
        None means that the file is not as the index has it, so that nothing can be concluded.
        """
        index = self.library.index
        for attempts_left in reversed(range(_ATTEMPTS)):
            with index.transaction():
                photo = index.photos.get(photo_id)
                view = self.views.view(photo.path)
                waits = photo.arriving and not self.dry_run
                if waits or not photo.matches_file() or not (in_scope or photo.last_seen.shown):
                    index.photos.defer(photo_id)
                    return None
                record = _Attempt(self, photo, view, in_scope).run(request, attempts_left > 0)
            if record:
                self._waiting_hosts.update(filter(None, [record.pending]))
                return record
        return None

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


class _Attempt:
    """One try at syncing a photo, within one transaction of the index."""

    def __init__(self, syncer: Syncer, photo: IndexedPhoto, view: View, in_scope: bool) -> None:
        assert photo.analysis
        self._syncer, self._photo, self._analysis = syncer, photo, photo.analysis
        self._index, self._journal = syncer.library.index, syncer.library.journal
        self._view = view
        self._in_scope = in_scope
        self._served = syncer.views.serves(str(photo.path.parent), view.owner)
        self._xmp = syncer.settings.xmp and in_scope
        self._xmp |= photo.last_seen.xmp and (syncer.settings.xmp or syncer.deciding)
        turn = self._journal.turn(self._analysis.content, photo.path)
        self._stored = Entry(self._journal.decisions(self._analysis.content), turn)

    def run(self, request: Request | None, may_retry: bool) -> Record | None:
        """None asks for another attempt."""
        if self._view.error:
            return self._give_up(self._view.error)
        noticed = rules.notice_removals(
            self._notice_turns(self._stored), self._photo.last_seen.tags, self._view
        )
        granted = request or (Ask.APPLY if self._turns_by_itself() else None)
        entry = rules.grant(granted, noticed, self._photo, self._view) if granted else noticed
        target = self._target(entry, acting=request is not None)
        changed = target.differences(self._view)
        if self._syncer.dry_run:
            return self._record(noticed)._replace(changed=changed)

        self._remember(entry)
        seen = self._photo.last_seen.tags
        kept = frozenset(pair for pair in seen if pair[1] in target.tags)
        if "tags" in changed and kept != seen and may_retry:
            # Commit this first, or a crash would make our own removal look like the user's.
            self._index.photos.set_seen(self._photo.id, kept)
            self._index.photos.touch([self._photo.id])
            return None
        if changed or (self._view.removed_tags and (self._xmp or self._served or request)):
            try:
                self._write(target)
            except SidecarError as error:
                if isinstance(error, SidecarChangedError) and may_retry:
                    return None
                if entry.turn and entry.turn.state == "wanted":
                    # A turn that failed must not happen by surprise some other day.
                    earlier = noticed.turn if noticed.turn != entry.turn else None
                    self._remember(replace(noticed, turn=earlier))
                return self._give_up(error)
        if entry.turn:
            self._remember(self._notice_turns(entry))
        return self._conclude(target)._replace(changed=changed)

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
        return Target.as_it_is(self._view)

    def _remember(self, entry: Entry) -> None:
        content, stored = self._analysis.content, self._stored
        if entry != stored:
            with self._journal.database.transaction():
                self._journal.set_decisions(content, entry.decisions)
                self._journal.replace_turn(content, stored.turn, entry.turn)
        if entry.decisions != stored.decisions:
            self._index.photos.touch([twin.id for twin in self._index.photos.with_content(content)])
        self._stored = entry

    def _write(self, target: Target) -> None:
        """Write the sidecar, unless a host owns the photo, and look at the result."""
        from upkin.metadata.sidecar import Fields

        if self._view.sidecar:
            self._journal.note_written(self._photo.path.parent)
            quiet = self._syncer.views.rereads_sidecars(str(self._photo.path.parent))
            self._view.sidecar.write(
                Fields(target.tags, target.links, target.recorded), quiet=quiet
            )
            view = self._syncer.views.view(self._photo.path)
            if view.error:
                raise view.error
            self._view = view

    def _conclude(self, target: Target) -> Record:
        view, photo = self._view, self._photo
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
        last_seen = LastSeen(
            shown,
            view.owner,
            seen,
            self._xmp or photo.last_seen.xmp,
            sidecar_mark(photo.path) if view.stamp else None,
        )
        scene_tags = self._syncer.settings.scene_tags
        stamp = (
            self._syncer.views.policy(str(photo.path.parent), self._xmp, scene_tags) + view.stamp
        )
        self._index.photos.store_standing(photo.id, now, last_seen, change, stamp)
        return record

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

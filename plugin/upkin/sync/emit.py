"""Making sidecars and hosts agree with the index and the journal, one photo at a time.

Each step is safe to repeat: the journal says what is wanted before a file is written, and the
index says what was seen only after. So a command that is killed is finished by the next one.
"""

from dataclasses import replace
from zlib import crc32

from upkin.core.errors import SidecarChangedError, SidecarError
from upkin.core.manifest import load_manifest
from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.hosts.registry import catch_up, changing_sidecar
from upkin.library.library import Library
from upkin.library.photo import Emission, IndexedPhoto
from upkin.sync import rules
from upkin.sync.rules import Ask, Memory, Request
from upkin.sync.target import Wanted, all_wanted
from upkin.sync.views import View, Views

_ATTEMPTS = 5


class Emitter:
    def __init__(
        self, library: Library, settings: Settings, *, dry_run: bool = False, deciding: bool = False
    ) -> None:
        """While the user is `deciding`, sidecars that they once asked for are kept up to date."""
        self.deciding = deciding
        self.library = library
        self.settings = settings
        self.dry_run = dry_run
        self.views = Views.load()
        self._policy = ascii((load_manifest().tags, settings.scene_tags))
        self._waiting_hosts: set[str] = set()

    def policy(self, folder: str, xmp: bool) -> str:
        """Sums up the settings. A photo's stamp is this, followed by the stamp of its view."""
        return f"{crc32(f'{self._policy}{xmp}{self.views.setup_stamp(folder)}'.encode()):08x}"

    def settle(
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
                if not photo.matches_file() or not (in_scope or photo.emission.shown):
                    index.photos.defer(photo_id)
                    return None
                record = _Attempt(self, photo, view, in_scope).run(request, attempts_left > 0)
            if record:
                self._waiting_hosts.update(filter(None, [record.pending]))
                return record
        return None

    def may_tidy(self, folder: str) -> bool:
        """Whether this command may remove sidecars of ours that have lost their photo."""
        return not self.dry_run and (self.settings.xmp or self.views.serves(folder))

    def notify_hosts(self) -> None:
        """Tell the hosts that have changes waiting, and let each do what had to wait for it."""
        if self.dry_run:
            return
        for host in self.views.hosts:
            if host.name in self._waiting_hosts and host.installed:
                host.notify_pending()
        self._waiting_hosts.clear()
        catch_up()


class _Attempt:
    """One try at settling a photo, within one transaction of the index."""

    def __init__(self, emitter: Emitter, photo: IndexedPhoto, view: View, in_scope: bool) -> None:
        assert photo.analysis
        self._emitter, self._photo, self._analysis = emitter, photo, photo.analysis
        self._index, self._journal = emitter.library.index, emitter.library.journal
        self._view = view
        self._in_scope = in_scope
        self._served = emitter.views.serves(str(photo.path.parent), view.owner)
        self._xmp = emitter.settings.xmp and in_scope
        self._xmp |= photo.emission.xmp and (emitter.settings.xmp or emitter.deciding)
        turn = self._journal.turn(self._analysis.content, photo.path)
        if turn and turn.path != photo.path and photo.emission.shown:
            turn = None  # this file has not moved: the turn is that of a twin that was deleted
        self._stored = Memory(self._journal.decisions(self._analysis.content), turn)

    def run(self, request: Request | None, may_retry: bool) -> Record | None:
        """None asks for another attempt."""
        if self._view.error:
            return self._give_up(self._view.error)
        noticed = rules.notice_removals(
            self._notice_turns(self._stored), self._photo.emission.seen, self._view
        )
        granted = request or (Ask.APPLY if self._turns_by_itself() else None)
        memory = rules.grant(granted, noticed, self._photo, self._view) if granted else noticed
        wanted = self._wanted(memory, acting=request is not None)
        changed = wanted.differences(self._view)
        if self._emitter.dry_run:
            return self._record(noticed)._replace(changed=changed)

        self._remember(memory)
        seen = self._photo.emission.seen
        kept = frozenset(pair for pair in seen if pair[1] in wanted.tags)
        if "tags" in changed and kept != seen and may_retry:
            # Commit this first, or a crash would make our own removal look like the user's.
            self._index.photos.set_seen(self._photo.id, kept)
            self._index.photos.touch([self._photo.id])
            return None
        if changed or (self._view.struck and (self._xmp or self._served or request)):
            try:
                self._write(wanted)
            except SidecarError as error:
                if isinstance(error, SidecarChangedError) and may_retry:
                    return None
                if memory.turn and memory.turn.state == "wanted":
                    # A turn that failed must not happen by surprise some other day.
                    earlier = noticed.turn if noticed.turn != memory.turn else None
                    self._remember(replace(noticed, turn=earlier))
                return self._give_up(error)
        if memory.turn:
            self._remember(self._notice_turns(memory))
        return self._conclude(wanted)._replace(changed=changed)

    def _notice_turns(self, memory: Memory) -> Memory:
        return rules.notice_turns(memory, self._photo, self._view, self._served)

    def _turns_by_itself(self) -> bool:
        """`auto_turn` is for new photos, and never overrules an orientation that someone set."""
        new = self._in_scope and self._photo.emission.shown is None
        unset = self._view.orientation in (None, self._analysis.embedded)
        return self._emitter.settings.auto_turn and new and unset

    def _wanted(self, memory: Memory, acting: bool) -> Wanted:
        scene_tags = self._emitter.settings.scene_tags
        wanted = all_wanted(self._index, self._photo, self._view, memory, scene_tags)
        if self._xmp or self._served:
            return wanted
        if acting or wanted.recorded != self._view.recorded:
            return wanted.adding_nothing(self._view)
        return Wanted.as_it_is(self._view)

    def _remember(self, memory: Memory) -> None:
        content, stored = self._analysis.content, self._stored
        if memory != stored:
            with self._journal.database.transaction():
                self._journal.set_decisions(content, memory.decisions)
                self._journal.replace_turn(content, stored.turn, memory.turn)
        if memory.decisions != stored.decisions:
            self._index.photos.touch([twin.id for twin in self._index.photos.with_content(content)])
        self._stored = memory

    def _write(self, wanted: Wanted) -> None:
        """Write the sidecar, unless a host owns the photo, and look at the result."""
        from upkin.metadata.sidecar import Fields

        if self._view.sidecar:
            self._journal.note_written(self._photo.path.parent)
            with changing_sidecar(self._photo.path):
                self._view.sidecar.write(Fields(wanted.tags, wanted.links, wanted.recorded))
            view = self._emitter.views.view(self._photo.path)
            if view.error:
                raise view.error
            self._view = view

    def _conclude(self, wanted: Wanted) -> Record:
        view, photo = self._view, self._photo
        shown = rules.shown_now(view, self._analysis.embedded, self._stored.turn)
        now = rules.standing(self._stored, self._analysis, shown)
        change = wanted.as_change(view) if view.owner and wanted.differences(view) else None
        if change:
            now = now._replace(pending=view.owner)
        seen = frozenset(
            (where, tag) for where, tags in view.tags.items() for tag in tags & wanted.tags
        )
        emission = Emission(shown, view.owner, seen, self._xmp or photo.emission.xmp)
        stamp = self._emitter.policy(str(photo.path.parent), self._xmp) + view.stamp
        self._index.photos.settle(photo.id, now, emission, change, stamp)
        return rules.record_of(photo.path, now, self._analysis, shown)

    def _record(self, memory: Memory) -> Record:
        shown = rules.shown_now(self._view, self._analysis.embedded, memory.turn)
        now = rules.standing(memory, self._analysis, shown)
        return rules.record_of(self._photo.path, now, self._analysis, shown)

    def _give_up(self, error: SidecarError) -> Record:
        """Report the verdict with the sidecar's fault. The empty stamp has each scan try again."""
        photo, view = self._photo, self._view
        shown = photo.shown if view.error else rules.shown_now(view, self._analysis.embedded)
        now = rules.standing(self._stored, self._analysis, shown)
        if not self._emitter.dry_run:
            self._index.photos.settle(photo.id, now, photo.emission, None, "")
        return rules.record_of(photo.path, now, self._analysis, shown)._replace(
            sidecar_error=str(error)
        )

"""Making the journal and the sidecars follow files that were moved, changed or replaced.

The journal follows first, for the whole batch in one transaction. The sidecars follow after, and
until they have, none of the photos is synced. So a command that is killed is finished by the next.
"""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from upkin import features, metadata
from upkin.core.errors import SidecarError
from upkin.core.orientation import Orientation
from upkin.core.settings import Settings
from upkin.library.departures import State, Trace
from upkin.library.history import File
from upkin.library.journal import Turn
from upkin.library.photo import LastSeen, inode_of
from upkin.library.photos import Arrival
from upkin.library.storage import Storage
from upkin.metadata.sidecar_names import find_sidecar, sidecar_mark, sidecar_names
from upkin.photos.walk import Excludes, has_entries, list_folder
from upkin.sync.rules import Entry, after_removal
from upkin.sync.views import SIDECAR, View, Views

log = logging.getLogger(__name__)


class Move(NamedTuple):
    """A file that has left, and the one that has arrived with its picture, maybe at its path."""

    old: Trace
    new: Trace
    renamed: bool
    """Whether the file system shows that the two are one."""
    has_left: bool
    """Whether the old place is in sight, and so the old file is known not to be there."""

    @property
    def files(self) -> tuple[File, File]:
        return (self.old.content, self.old.path), (self.new.content, self.new.path)

    @property
    def certain(self) -> bool:
        """If not, the new file may be a copy of one whose drive is away."""
        return self.renamed or self.has_left or self.old.path == self.new.path


def follow_in_journal(library: Storage, views: Views, moves: Sequence[Move]) -> None:
    """Call this within a transaction of the index."""
    index, journal = library.index, library.journal
    certain = [move for move in moves if move.certain]
    for old, new, *_ in certain:
        index.departures.set_state(old, State.FOUND, new.id)
        # Only tags that stayed in sight can count as removed.
        stayed = old.path == new.path and old.state in (State.NEW, State.REPLACED)
        last = old.last_seen if stayed else old.last_seen._replace(shown=None, tags=frozenset())
        if _how_saved(old, new) != (Orientation.NORMAL, True):
            last = last._replace(shown=None)
        index.photos.set_last_seen(new.id, last)
    index.photos.advance_arrivals(Arrival.NEW, Arrival.MATCHED)

    changes = [move for move in moves if len(set(move.files)) > 1]
    if not changes:
        return
    with journal.database.transaction():
        fresh = journal.first_time(index.fact("identity") or "", [m.old.id for m in changes])
        changes = [move for move in changes if move.old.id in fresh]
        # All are read before any is written, since one file may have taken another's place.
        turns = [journal.turn(move.old.content, move.old.path) for move in changes]
        for move, turn in zip(changes, turns, strict=True):
            if move.certain and turn:
                # Another disk can have a folder of the same name, so keep the means to undo.
                may_return = not move.renamed and move.old.path.parent != move.new.path.parent
                kept = replace(turn, state="passed on") if may_return else None
                journal.replace_turn(move.old.content, turn, kept)
        for move, turn in zip(changes, turns, strict=True):
            _carry_turn(library, views, move, turn)
            _carry_decisions(library, views, move)
        journal.follow_files([move.files for move in changes if move.certain])
        for folder in {move.old.path.parent for move in changes if move.certain}:
            if not os.path.isdir(folder) and not index.departures.any_in(folder):
                journal.forget_written(folder)


def _how_saved(old: Trace, new: Trace) -> tuple[Orientation, bool]:
    """How the pixels were turned, and whether the file declares the orientation that it did."""
    if old.content == new.content:
        return Orientation.NORMAL, True
    turned = None
    if old.picture != new.picture and old.miniature and new.miniature:
        turned = features.miniature.resaved_as(old.miniature, new.miniature)
    return turned or Orientation.NORMAL, old.embedded == new.embedded


def _carry_turn(library: Storage, views: Views, move: Move, turn: Turn | None) -> None:
    old, new, journal = move.old, move.new, library.journal
    present = journal.turn(new.content, new.path)
    if turn and turn.state == "passed on" and old.path != new.path:
        turn = None
    if not move.certain:
        # It gets a turn of its own if it brought ours along, as a library on a new disk does.
        if turn and not present and views.view(new.path).orientation == turn.after:
            journal.replace_turn(new.content, None, replace(turn, path=new.path, state="done"))
        return
    if turn:
        if _how_saved(old, new) != (Orientation.NORMAL, True):
            turn = replace(turn, state="undoing")
        elif old.path != new.path and turn.state not in ("undoing", "left behind"):
            turn = replace(turn, state="moved")
        turn = replace(turn, path=new.path)
    if turn or old.path != new.path:
        journal.replace_turn(new.content, present, turn)
    if old.path != new.path and (turn or _tags_in_sidecar(old)):
        journal.note_written(new.path.parent)


def _carry_decisions(library: Storage, views: Views, move: Move) -> None:
    old, new, journal = move.old, move.new, library.journal
    if old.content == new.content:
        return
    journal.carry_decisions(old.content, new.content)
    # Galleries turn a JPEG by its EXIF field or by its pixels. Without one, turned pixels are
    # more likely a new file than a decision.
    pixels, _ = _how_saved(old, new)
    by_user = pixels == Orientation.NORMAL or views.serves(
        str(new.path.parent), old.last_seen.owner
    )
    if move.certain and by_user and pixels.then(new.embedded) != old.embedded:
        entry = Entry(journal.decisions(new.content)).decide("turned")
        journal.set_decisions(new.content, entry.decisions)


class Sidecars:
    """Deals with the sidecars that stayed where their photos were.

    One that holds nothing of ours is never touched. Another is moved after its photo or, where that
    cannot be done, loses what we put in it, so that it reaches no other photo of that name.
    """

    def __init__(self, library: Storage, settings: Settings, views: Views) -> None:
        self._index, self._journal = library.index, library.journal
        self._settings, self._views = settings, views

    def follow(self) -> None:
        """Call this within a transaction of the index, once the journal has followed."""
        departures = self._index.departures
        arrivals = {file.id: file for file in departures.arrivals(Arrival.MATCHED)}
        places = {file.path: file for file in arrivals.values()}
        found, left = departures.in_state(State.FOUND), departures.in_state(State.NEW)
        if not (arrivals or found or left):
            return
        moves = [(old, arrivals[old.went_to]) for old in found if old.went_to in arrivals]
        origins = {new.path: old for old, new in moves}
        # Without a miniature, a file that was saved again cannot be told from another.
        replaced = [
            old for old in departures.like_arrivals() if old.path in places and old.miniature
        ]

        stayed = [
            (old, new)
            for old, new in (*_with_strays(moves), *((old, old) for old in replaced))
            if (old is new or old.path != new.path)
            and self._stayed(old, new, origins.get(old.path))
        ]
        with self._journal.database.transaction():
            for old, new in stayed:
                self._note_left_behind(old, new)
            for old, new in stayed:
                if old.path in places:
                    self._take_back_in_host(old, new, places[old.path])
        for old, new in self._move(stayed):
            self._clear(old.path, self._journal.turn(new.content, new.path))

        former = {old.path: old.last_seen for old in (*replaced, *found)}
        for old, new in moves:
            if old.path != new.path and old.last_seen.shown:
                self._note_shown(old, new, former.get(new.path))
        for old in left:
            self._leave(old)
        # The journal's entries under a path and a content are now those of the file that has both.
        for old in (*found, *(old for old in replaced if old.content == places[old.path].content)):
            departures.forget(old)
        self._index.photos.advance_arrivals(Arrival.MATCHED, Arrival.NONE)

    def _stayed(self, old: Trace, new: Trace, successor: Trace | None) -> bool:
        """Whether the sidecar or host record at the old path is still that of the old file."""
        turn = self._journal.turn(new.content, new.path)
        if not (here := self._likeness(old.path, old, turn)):
            return False
        if successor and (photo := self._index.photos.at(old.path)) and photo.analysis:
            theirs = self._journal.turn(photo.analysis.content, old.path)
            if self._likeness(old.path, successor, theirs) >= here:
                return False
        if old is new:
            # A newcomer may bring a sidecar that just happens to have the same orientation.
            sidecar = self._views.view(old.path).sidecar
            return here == 2 or not (sidecar and old.last_seen.sidecar) or sidecar.is_marked
        ours, other = find_sidecar(old.path).read, find_sidecar(new.path).read
        if ours and other and os.path.samefile(ours, other):
            return False
        there = self._likeness(new.path, old, turn)
        return here > there or (here == there and not (turn and turn.owner))

    def _likeness(self, path: Path, file: Trace, turn: Turn | None) -> int:
        """2 if the file's own sidecar is at `path`, 1 if what we left for it is, and else 0."""
        tags = _tags_in_sidecar(file)
        if turn and turn.owner:
            view = self._views.view(path)
            return int((view.owner, view.orientation) == (turn.owner, turn.after))
        known = file.last_seen.sidecar
        if not (tags or turn or known) or not (mark := sidecar_mark(path)):
            return 0
        is_own = known and known.checksum == mark.checksum
        if is_own and (tags or turn):
            return 2
        view = self._views.view(path)
        if is_own and view.sidecar and view.sidecar.only_ours:
            return 2
        if not (view.sidecar and (tags or turn)) or (tags and view.sidecar.written != tags):
            return 0
        return int(not turn or view.orientation == turn.after)

    def _note_left_behind(self, old: Trace, new: Trace) -> None:
        self._note_removals(self._views.view(old.path), new.content)
        turn = self._journal.turn(new.content, new.path)
        if turn and turn.state not in ("undoing", "passed on"):
            self._journal.replace_turn(new.content, turn, replace(turn, state="left behind"))

    def _note_removals(self, view: View, content: bytes) -> None:
        if view.removed_tags:
            entry = after_removal(Entry(self._journal.decisions(content)), view.removed_tags)
            self._journal.set_decisions(content, entry.decisions)

    def _take_back_in_host(self, old: Trace, new: Trace, successor: Trace) -> None:
        """A host that goes by names shows the old file's turn on the one that has its place."""
        turn = self._journal.turn(new.content, new.path)
        if not (turn and turn.owner) or successor.content == new.content:
            return
        field = turn.field_before
        before = Orientation.from_exif(field) if field else successor.embedded
        back = Turn(old.path, "undoing", turn.owner, field, before, turn.after, turn.after)
        if own := self._journal.turn(successor.content, old.path):
            back = (
                back if own.state == "undoing" else replace(back, state="wanted", after=own.after)
            )
        self._journal.replace_turn(successor.content, own, back)

    def _move(self, stayed: Sequence[tuple[Trace, Trace]]) -> list[tuple[Trace, Trace]]:
        """Move sidecars to where there is none, from the end of each chain. Returns the rest."""
        waiting = {old.path: (old, new) for old, new in stayed}
        behind = {new.path: old.path for old, new in stayed if old is not new}
        for place in [path for path in behind if path not in waiting]:
            while (source := behind.pop(place, None)) and self._move_one(source, place):
                del waiting[source]
                place = source
        return list(waiting.values())

    def _move_one(self, old: Path, new: Path) -> bool:
        source, target = (path.with_name(sidecar_names(path.name)[0]) for path in (old, new))
        if find_sidecar(new).read or not (
            self._views.view(old).sidecar and self._views.view(new).sidecar
        ):
            return False
        try:
            shutil.move(source, target)
        except OSError as error:
            log.debug("Cannot move %s to %s: %s", source, target, error)
            return False
        log.info("Moved %s after its photo, to %s", source, target)
        return True

    def _clear(self, photo: Path, turn: Turn | None) -> None:
        place, sidecar = find_sidecar(photo), self._views.view(photo).sidecar
        if not sidecar or place.read != place.write:
            return
        orientation = sidecar.fields.orientation
        if sidecar.only_ours:
            orientation = None
        elif turn and orientation == str(turn.after.value):
            orientation = turn.field_before
        try:
            quiet = self._views.rereads_sidecars(str(photo.parent))
            sidecar.write(metadata.sidecar.Fields(orientation=orientation), quiet=quiet)
        except SidecarError as error:
            log.warning("The photo that was %s has left its sidecar behind: %s", photo, error)

    def _note_shown(self, old: Trace, new: Trace, former: LastSeen | None) -> None:
        """A moved photo is no new one, and a turn that the user made before the move is noticed.

        `former` is of the photo that had the new name, whose sidecar may still be there.
        """
        view = self._views.view(new.path)
        own = not former or former.shown != view.orientation
        if former and former.sidecar and (mark := sidecar_mark(new.path)):
            own = mark.checksum != former.sidecar.checksum
        last = old.last_seen
        if not (
            own and view.orientation and view.owner == last.owner and new.embedded == old.embedded
        ):
            last = last._replace(shown=view.on_record.shown(new.embedded), owner=view.owner)
        self._index.photos.set_last_seen(new.id, last._replace(tags=frozenset()))

    def _leave(self, old: Trace) -> None:
        """Nothing is known of where it went. It is remembered if there is anything to follow it."""
        tags, gone = _tags_in_sidecar(old), not os.path.lexists(old.path)
        # Only a command that writes tags in a folder removes a deleted photo's sidecar from it.
        if gone and tags and (self._settings.xmp or self._views.serves(str(old.path.parent))):
            view = self._views.view(old.path)
            self._note_removals(view, old.content)
            if view.sidecar and view.sidecar.only_ours and not view.recorded:
                self._clear(old.path, None)
        turn = self._journal.turn(old.content, old.path)
        if gone and turn and turn.state == "done" and has_entries(old.path.parent):
            self._journal.replace_turn(old.content, turn, replace(turn, state="missing"))
        sidecar_stays = old.last_seen.sidecar and find_sidecar(old.path).read
        if sidecar_stays or old.last_seen.tags or self._journal.mentions(old.content):
            self._index.departures.set_state(old, State.GONE if gone else State.REPLACED)
        else:
            self._index.departures.forget(old)


def _with_strays(moves: Sequence[tuple[Trace, Trace]]) -> Iterator[tuple[Trace, Trace]]:
    """A photo that was renamed twice may have left its sidecar at the name in between."""
    names: dict[int, Path] | None = None
    for old, new in moves:
        mark = old.last_seen.sidecar
        if mark and mark not in (sidecar_mark(new.path), sidecar_mark(old.path)):
            if names is None:
                names = _names_by_sidecar({file.path.parent for move in moves for file in move})
            if (path := names.get(mark.inode)) and sidecar_mark(path) == mark:
                old = old._replace(path=path)
        yield old, new


def _names_by_sidecar(folders: Iterable[Path]) -> dict[int, Path]:
    """The photo that each sidecar is named after, by the sidecar's inode."""
    listings = (list_folder(str(folder), Excludes(())) for folder in folders)
    paths = (Path(listing.folder, name) for listing in listings for name in listing.sidecars)
    # On Windows, a listing gives no inodes.
    return {inode_of(path.stat()): path.with_suffix("") for path in paths if path.exists()}


def _tags_in_sidecar(file: Trace) -> frozenset[str]:
    return frozenset(tag for where, tag in file.last_seen.tags if where == SIDECAR)

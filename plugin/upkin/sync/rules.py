"""The user has the last word: plain functions from what is seen and asked to what should be."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.core.progress import Record
from upkin.library.journal import Decisions, Turn
from upkin.library.photo import Analysis, IndexedPhoto, Standing
from upkin.orientation.verdict import sideways_under
from upkin.sync.views import View


class Ask(Enum):
    APPLY = auto()
    """Make the suggested turn, if it is confident."""
    ACCEPT = auto()
    """Make the best guess's turn, confident or not."""
    DISMISS = auto()
    UNDO = auto()
    """Take our turn back. That counts as a dismissal."""
    RESET = auto()
    """Forget the user's decisions. A turn of ours stays, and can still be undone."""
    REOPEN = auto()
    """Take our turn or a dismissal back, so that the suggestion stands again."""


@dataclass(frozen=True)
class TurnBy:
    """The user's own choice: clockwise from how the photo is shown now."""

    degrees: int


Request = Ask | TurnBy


@dataclass(frozen=True)
class Entry:
    """What the journal holds for one file."""

    decisions: Decisions = Decisions()  # noqa: RUF009
    turn: Turn | None = None

    def decide(self, decided: str) -> "Entry":
        """The first decision stands, so noticing one again after a crash changes nothing."""
        decided = self.decisions.decided or decided
        return replace(self, decisions=replace(self.decisions, decided=decided))


def turned_by_hand(view: View, embedded: Orientation, served: bool) -> bool:
    """Whether a host has an orientation on record that the file did not give it."""
    if view.hosted not in (None, embedded):
        return True
    return bool(view.owner or served) and view.orientation not in (None, embedded)


def notice_turns(entry: Entry, photo: IndexedPhoto, view: View, served: bool) -> Entry:
    """Bring our turn up to date with how the photo is shown, and take any other for the user's."""
    assert photo.analysis
    embedded = photo.analysis.embedded
    shown = view.on_record.shown(embedded, entry.turn)
    last = photo.last_seen
    if entry.turn:
        return _follow(entry, entry.turn, photo, view, shown)
    if last.shown and last.owner == view.owner and shown != last.shown:
        return entry.decide("turned")
    if turned_by_hand(view, embedded, served) and shown != entry.decisions.waived:
        return entry.decide("turned")
    return entry


def _follow(entry: Entry, turn: Turn, photo: IndexedPhoto, view: View, shown: Orientation) -> Entry:
    without = replace(entry, turn=None)
    if turn.state == "undoing":
        restored = view.recorded == turn.field_before and shown == turn.before
        ours = view.owner == turn.owner and shown in (turn.start, turn.after)
        return replace(entry, turn=turn) if ours and not restored else without
    if shown == turn.after:
        return replace(entry, turn=replace(turn, state="done", owner=view.owner))
    untouched = view.recorded in (None, turn.field_before)
    if turn.state == "left behind" or (
        untouched and (turn.state == "moved" or view.owner != turn.owner)
    ):
        # The turn stayed behind, in a sidecar that was not moved or that the new owner ignores.
        again = Turn(photo.path, "wanted", view.owner, view.recorded, shown, shown, turn.after)
        return replace(entry, turn=again)
    if turn.state == "wanted" and shown == turn.start:
        return replace(entry, turn=turn)
    came_back_bare = untouched and photo.last_seen.shown is None
    return without if came_back_bare else without.decide("turned")


def notice_removals(entry: Entry, seen: frozenset[tuple[str, str]], view: View) -> Entry:
    """Take a tag that was in place, and is not now, as removed by the user."""
    gone = {tag for where, tag in seen if where in view.tags and tag not in view.tags[where]}
    return after_removal(entry, gone | view.removed_tags)


def after_removal(entry: Entry, tags: Iterable[str]) -> Entry:
    for kind in filter(None, map(load_manifest().tags.kind, tags)):
        if kind == "turn":
            entry = entry.decide("dismissed")
        else:
            removed = entry.decisions.removed | {kind}
            entry = replace(entry, decisions=replace(entry.decisions, removed=removed))
    return entry


def grant(request: Request, entry: Entry, photo: IndexedPhoto, view: View) -> Entry:
    assert photo.analysis
    analysis, turn = photo.analysis, entry.turn
    shown = view.on_record.shown(analysis.embedded, turn)
    now = standing(entry, analysis, shown)
    undone = replace(entry, turn=turn and replace(turn, state="undoing"))

    def turned(degrees: int) -> Entry:
        # A turn that is only in a host's database has to be written down for undo to restore it.
        on_file = shown == (view.orientation or analysis.embedded)
        recorded = view.recorded if on_file else str(shown.value)
        field, before = (turn.field_before, turn.before) if turn else (recorded, shown)
        after = shown.turned(degrees)
        return replace(
            entry, turn=Turn(photo.path, "wanted", view.owner, field, before, shown, after)
        )

    match request:
        case TurnBy(degrees) if degrees or turn:
            return turned(degrees).decide("turned")
        case Ask.APPLY | Ask.ACCEPT if now.turn and not now.decided:
            if now.status == "turn" or request is Ask.ACCEPT:
                return turned(shown.turn_to(analysis.upright))
        case Ask.DISMISS | TurnBy():
            return entry.decide("dismissed")
        case Ask.UNDO if turn:
            return undone.decide("dismissed")
        case Ask.RESET:
            waived = shown if shown != analysis.embedded and not turn else None
            return replace(entry, decisions=Decisions(waived=waived))
        case Ask.REOPEN:
            return replace(undone, decisions=replace(entry.decisions, decided=None))
    return entry


def standing(entry: Entry, analysis: Analysis, shown: Orientation) -> Standing:
    """The verdict on the photo as it is shown. What the user has decided is certain."""
    decided, turn = entry.decisions.decided, entry.turn
    if turn and turn.state != "undoing":
        degrees = shown.turn_to(turn.after)
        confidence = 1.0 if decided else analysis.confidence
        return Standing("turn" if degrees else "upright", degrees, confidence, "applied")
    if decided:
        return Standing("upright", 0, 1.0, decided)
    degrees = (turn.before if turn else shown).turn_to(analysis.upright)
    status = ("turn" if degrees else "upright") if analysis.sure else "unsure"
    return Standing(status, degrees, analysis.confidence)


def record_of(path: object, now: Standing, analysis: Analysis, shown: Orientation) -> Record:
    sideways = sideways_under(shown, analysis.sideways)
    return Record(str(path), *now, sideways=sideways if now.status == "unsure" else None)

"""The user has the last word: plain functions from what is seen and asked to what should be."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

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
    INSIST = auto()
    """The same, even if the user has dismissed it before."""
    DISMISS = auto()
    LEAVE = auto()
    """Dismiss the suggested turn if there is one, and keep the file from being a spare."""
    UNDO = auto()
    """Take our turn back. That counts as a dismissal."""
    RESET = auto()
    """Forget the user's decisions. A turn of ours stays, and can still be undone."""
    REOPEN = auto()
    """Take our turn or a dismissal back, so that the suggestion stands again."""


@dataclass(frozen=True)
class TurnBy:
    """The user's own choice, from how the photo is shown now: perhaps mirror, then clockwise."""

    degrees: int
    mirrored: bool = False
    along: bool = field(default=False, compare=False)
    """Whether the photo only follows an identical file."""


DIRECTIONS = {
    "right": TurnBy(90),
    "left": TurnBy(270),
    "around": TurnBy(180),
    "mirror": TurnBy(0, mirrored=True),
}


@dataclass(frozen=True)
class Show:
    """The user's own choice, as an absolute orientation. It may be the suggestion."""

    orientation: Orientation


class State(NamedTuple):
    """What a request can change about a photo."""

    decisions: Decisions
    turned: bool
    """Whether it has a turn of ours."""
    heading: Orientation
    """How it is shown once all that waits has been done."""


@dataclass(frozen=True)
class Restore:
    """Take back a step of the history, which led from one state to the other."""

    before: State
    after: State


Request = Ask | TurnBy | Show | Restore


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
    assert photo.analysis
    without = replace(entry, turn=None)
    if turn.state == "undoing":
        restored = view.recorded == turn.field_before and shown == turn.before
        ours = view.owner == turn.owner and shown in (turn.start, turn.after)
        return replace(entry, turn=turn) if ours and not restored else without
    if shown == turn.after:
        # It is not done while it shows only because the file says so, and the record has to change.
        if turn.state == "wanted" and view.recorded != field_for(
            turn, view, photo.analysis.embedded
        ):
            return replace(entry, turn=turn)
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


def field_for(turn: Turn, view: View, embedded: Orientation) -> str | None:
    """What our turn puts on record. A sidecar need not repeat the file, but darktable does not
    read a file's orientation twice."""
    repeats_file = turn.after == embedded and not view.owner and turn.field_before is None
    return None if repeats_file else str(turn.after.value)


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


def state_of(entry: Entry, view: View, embedded: Orientation) -> State:
    turn = entry.turn
    if turn and turn.state != "undoing":
        return State(entry.decisions, True, turn.after)
    if turn and turn.field_before:
        return State(entry.decisions, False, Orientation.from_exif(turn.field_before))
    return State(entry.decisions, False, embedded if turn else view.on_record.shown(embedded))


def grant(request: Request, entry: Entry, photo: IndexedPhoto, view: View) -> Entry:
    assert photo.analysis
    analysis, turn = photo.analysis, entry.turn
    shown = view.on_record.shown(analysis.embedded, turn)
    now, state = standing(entry, analysis, shown), state_of(entry, view, analysis.embedded)
    undone = replace(entry, turn=turn and replace(turn, state="undoing"))

    def turned(after: Orientation) -> Entry:
        # A turn that is only in a host's database has to be written down for undo to restore it.
        on_file = shown == (view.orientation or analysis.embedded)
        recorded = view.recorded if on_file else str(shown.value)
        was, before = (turn.field_before, turn.before) if turn else (recorded, shown)
        return replace(
            entry, turn=Turn(photo.path, "wanted", view.owner, was, before, shown, after)
        )

    match request:
        case Show(wanted) if not (now.decided and wanted == state.heading):
            if now.turn and not now.decided and wanted == shown.turned(now.turn):
                return grant(Ask.ACCEPT, entry, photo, view)
            change = state.heading.inverse().then(wanted)
            return grant(TurnBy(change.degrees, change.mirrored), entry, photo, view)
        case TurnBy(degrees, mirrored) if degrees or mirrored or turn:
            chosen = turned(state.heading.then(Orientation.of(degrees, mirrored)))
            return replace(chosen, decisions=replace(entry.decisions, decided="turned"))
        case Ask.INSIST:
            reopened = replace(entry, decisions=replace(entry.decisions, decided=None))
            if now.decided == "dismissed" and standing(reopened, analysis, shown).turn:
                entry = reopened
            return grant(Ask.ACCEPT, entry, photo, view)
        case Ask.LEAVE:
            entry = entry.decide("dismissed") if now.turn and not now.decided else entry
            removed = entry.decisions.removed | {"spare"}
            return replace(entry, decisions=replace(entry.decisions, removed=removed))
        case Ask.APPLY if view.cropped:
            return entry
        case Ask.APPLY | Ask.ACCEPT if now.turn and not now.decided:
            if now.status == "turn" or request is Ask.ACCEPT:
                return turned(shown.turned(shown.turn_to(analysis.upright)))
        case Ask.DISMISS | TurnBy():
            return entry.decide("dismissed")
        case Ask.UNDO if turn:
            return undone.decide("dismissed")
        case Ask.RESET:
            waived = shown if shown != analysis.embedded and not turn else None
            return replace(entry, decisions=Decisions(waived=waived))
        case Ask.REOPEN:
            return replace(undone, decisions=replace(entry.decisions, decided=None))
        case Restore(before, after) if not obstacle(request, entry, view, analysis.embedded):
            if state[1:] != before[1:]:
                entry = turned(before.heading) if before.turned else undone
            return replace(entry, decisions=_restored(entry.decisions, before, after))
    return entry


def obstacle(request: Restore, entry: Entry, view: View, embedded: Orientation) -> str | None:
    """What the user has changed since, if taking the step back would overrule that."""
    before, after = request.before[1:], request.after[1:]
    now = state_of(entry, view, embedded)[1:]
    if now not in (before, after):
        return "it has been turned since"
    if entry.turn and now != before and not request.before.turned:
        undone = Entry(turn=replace(entry.turn, state="undoing"))
        if state_of(undone, view, embedded)[1:] != before:
            return "its turn has been written into the file since"
    return None


def _restored(now: Decisions, before: State, after: State) -> Decisions:
    """Each decision as it was before, unless another has been made since."""
    old, new = before.decisions, after.decisions
    return Decisions(
        old.decided if now.decided == new.decided else now.decided,
        old.waived if now.waived == new.waived else now.waived,
        (now.removed - (new.removed - old.removed)) | (old.removed - new.removed),
    )


def standing(entry: Entry, analysis: Analysis, shown: Orientation) -> Standing:
    """The verdict on the photo as it is shown. What the user has decided is certain."""
    decided, turn = entry.decisions.decided, entry.turn
    if turn and turn.state != "undoing":
        degrees = shown.turn_to(turn.after)
        confidence = 1.0 if decided else analysis.confidence
        how = "chosen" if decided == "turned" else "applied"
        return Standing("turn" if degrees else "upright", degrees, confidence, how)
    if decided:
        return Standing("upright", 0, 1.0, decided)
    degrees = (turn.before if turn else shown).turn_to(analysis.upright)
    status = ("turn" if degrees else "upright") if analysis.sure else "unsure"
    return Standing(status, degrees, analysis.confidence)


def record_of(path: object, now: Standing, analysis: Analysis, shown: Orientation) -> Record:
    sideways = sideways_under(shown, analysis.sideways)
    if now.decided == "chosen":
        now = now._replace(decided="turned")
    return Record(str(path), *now, sideways=sideways if now.status == "unsure" else None)

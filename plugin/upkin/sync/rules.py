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
class Memory:
    """The journal's entries for one file."""

    decisions: Decisions = Decisions()  # noqa: RUF009
    turn: Turn | None = None

    def decide(self, decided: str) -> "Memory":
        """The first decision stands, so noticing one again after a crash changes nothing."""
        decided = self.decisions.decided or decided
        return replace(self, decisions=replace(self.decisions, decided=decided))


def shown_now(view: View, embedded: Orientation, turn: Turn | None = None) -> Orientation:
    """The host's record, else the sidecar's, else the file's."""
    filed = view.orientation or embedded
    # A host that reads sidecars lags behind them, so it only counts where it has news.
    lagging = turn and filed == turn.after and view.hosted in (turn.before, turn.start)
    return filed if lagging or view.hosted in (None, embedded) else view.hosted or filed


def turned_by_hand(view: View, embedded: Orientation, served: bool) -> bool:
    """Whether a host has an orientation on record that the file did not give it."""
    if view.hosted not in (None, embedded):
        return True
    return bool(view.owner or served) and view.orientation not in (None, embedded)


def notice_turns(memory: Memory, photo: IndexedPhoto, view: View, served: bool) -> Memory:
    """Bring our turn up to date with how the photo is shown, and take any other for the user's."""
    assert photo.analysis
    embedded = photo.analysis.embedded
    shown = shown_now(view, embedded, memory.turn)
    last = photo.emission
    if memory.turn:
        return _follow(memory, memory.turn, photo, view, shown)
    if last.shown and last.owner == view.owner and shown != last.shown:
        return memory.decide("turned")
    if turned_by_hand(view, embedded, served) and shown != memory.decisions.waived:
        return memory.decide("turned")
    return memory


def _follow(
    memory: Memory, turn: Turn, photo: IndexedPhoto, view: View, shown: Orientation
) -> Memory:
    moved = turn.path != photo.path
    turn = replace(turn, path=photo.path)
    without = replace(memory, turn=None)
    if turn.state == "undoing":
        restored = view.recorded == turn.field_before and shown == turn.before
        ours = view.owner == turn.owner and shown in (turn.start, turn.after)
        return replace(memory, turn=turn) if ours and not restored else without
    if shown == turn.after:
        return replace(memory, turn=replace(turn, state="done", owner=view.owner))
    untouched = view.recorded in (None, turn.field_before)
    if untouched and (moved or view.owner != turn.owner):
        # The turn stayed behind, in a sidecar that was not moved or that the new owner ignores.
        again = Turn(photo.path, "wanted", view.owner, view.recorded, shown, shown, turn.after)
        return replace(memory, turn=again)
    if turn.state == "wanted" and shown == turn.start:
        return replace(memory, turn=turn)
    came_back_bare = untouched and photo.emission.shown is None
    return without if came_back_bare else without.decide("turned")


def notice_removals(memory: Memory, seen: frozenset[tuple[str, str]], view: View) -> Memory:
    """Take a tag that was in place, and is not now, as removed by the user."""
    gone = {tag for where, tag in seen if where in view.tags and tag not in view.tags[where]}
    return after_removal(memory, gone | view.struck)


def after_removal(memory: Memory, tags: Iterable[str]) -> Memory:
    for kind in filter(None, map(load_manifest().tags.kind, tags)):
        if kind == "turn":
            memory = memory.decide("dismissed")
        else:
            removed = memory.decisions.removed | {kind}
            memory = replace(memory, decisions=replace(memory.decisions, removed=removed))
    return memory


def grant(request: Request, memory: Memory, photo: IndexedPhoto, view: View) -> Memory:
    assert photo.analysis
    analysis, turn = photo.analysis, memory.turn
    shown = shown_now(view, analysis.embedded, turn)
    now = standing(memory, analysis, shown)
    undone = replace(memory, turn=turn and replace(turn, state="undoing"))

    def turned(degrees: int) -> Memory:
        # A turn that is only in a host's database has to be written down for undo to restore it.
        on_file = shown == (view.orientation or analysis.embedded)
        recorded = view.recorded if on_file else str(shown.value)
        field, before = (turn.field_before, turn.before) if turn else (recorded, shown)
        after = shown.turned(degrees)
        return replace(
            memory, turn=Turn(photo.path, "wanted", view.owner, field, before, shown, after)
        )

    match request:
        case TurnBy(degrees) if degrees or turn:
            return turned(degrees).decide("turned")
        case Ask.APPLY | Ask.ACCEPT if now.turn and not now.decided:
            if now.status == "turn" or request is Ask.ACCEPT:
                return turned(shown.turn_to(analysis.upright))
        case Ask.DISMISS | TurnBy():
            return memory.decide("dismissed")
        case Ask.UNDO if turn:
            return undone.decide("dismissed")
        case Ask.RESET:
            waived = shown if shown != analysis.embedded and not turn else None
            return replace(memory, decisions=Decisions(waived=waived))
        case Ask.REOPEN:
            return replace(undone, decisions=replace(memory.decisions, decided=None))
    return memory


def standing_in(view: View, memory: Memory, analysis: Analysis) -> Standing:
    return standing(memory, analysis, shown_now(view, analysis.embedded, memory.turn))


def standing(memory: Memory, analysis: Analysis, shown: Orientation) -> Standing:
    """The verdict on the photo as it is shown. What the user has decided is certain."""
    decided, turn = memory.decisions.decided, memory.turn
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

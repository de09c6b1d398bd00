"""The Turns pages: suggestions to accept or dismiss, and decisions to take back."""

from dataclasses import dataclass
from typing import Any, Self

from flask import Blueprint, abort, get_template_attribute, render_template, request
from flask.typing import ResponseReturnValue

from upkin.core.errors import UpkinError
from upkin.core.orientation import TURNS, Orientation
from upkin.core.settings import load_settings
from upkin.library.photo import IndexedPhoto
from upkin.library.shortlists import TURN_LISTS, turn_list
from upkin.review.services import asked_page, library, photo_by_key, services
from upkin.review.wording import counted, legible
from upkin.sync.decide import Decider, heading_for
from upkin.sync.rules import Ask

PAGE_SIZE = 60
_ASKS = {"dismiss": Ask.DISMISS, "undo": Ask.REOPEN}

blueprint = Blueprint("turns", __name__, url_prefix="/turns")


@dataclass(frozen=True)
class Card:
    """A photo has one thumbnail whatever is decided, and the page turns it."""

    photo: IndexedPhoto
    base: Orientation
    """The thumbnail's: the suggestion."""
    turn: int
    """From the thumbnail to what the card shows: the suggestion, or what was decided."""
    before: int
    """From the thumbnail to how the photo stays if nothing more is decided."""
    waits_for: str | None
    problem: str | None

    @classmethod
    def of(cls, photo_id: int, problem: str | None = None) -> Self:
        photo = library().index.photos.get(photo_id)
        assert photo.analysis
        now, heading = photo.standing, heading_for(library(), photo)
        base = photo.shown.turned(photo.shown.turn_to(photo.analysis.upright))
        before = base.turn_to(heading)
        # A tag that waits for its host is no news on a card that has not been decided.
        waits_for = now.pending if now.decided or heading != photo.shown else None
        return cls(photo, base, before if now.decided else 0, before, waits_for, problem)


@blueprint.get(f"/<any({','.join(TURN_LISTS)}):name>")
def page(name: str) -> str:
    found = asked_page(turn_list(library().index, name), PAGE_SIZE)
    return render_template(
        "turns.html",
        name=name,
        page=found,
        cards=[Card.of(photo) for photo in found.ids],
        batch=batch_status(),
        empty_library=not found.ids and not library().index.photos.count(),
    )


@blueprint.post("/<key>/<int(min=1,max=8):base>/<any(accept,dismiss,undo):action>")
def decide(key: str, base: int, action: str) -> ResponseReturnValue:
    """Answers with the photo's card, and those of the identical files, as they now stand."""
    photo = photo_by_key(key)
    if (turn := request.args.get("turn", 0, int)) not in TURNS:
        abort(400, "A turn is 0, 90, 180 or 270 degrees.")
    twins: list[int] = []
    with Decider(library(), load_settings()) as decider:
        try:
            record, twins = decider.decide(photo, _ASKS.get(action, Orientation(base).turned(turn)))
            problem = record.sidecar_error
        except UpkinError as error:
            problem = str(error)
    cards = [Card.of(photo.id, problem), *map(Card.of, twins[:PAGE_SIZE])]
    render = get_template_attribute("turn_card.html", "turn_card")
    return {"cards": [render(card) for card in cards], "problem": problem and legible(problem)}


@blueprint.post("/all/<any(accept,undo,stop):action>")
def all_turns(action: str) -> ResponseReturnValue:
    if action == "stop":
        services().batch.stop()
    else:
        services().batch.start(undoing=action == "undo")
    return batch_status()


def batch_status() -> dict[str, Any]:
    batch = services().batch
    now = batch.progress
    running = now.running
    if running:
        doing = "Taking back" if now.undoing else "Turning"
        sentences = [f"{doing} {now.done:,} of {now.total:,}…" if now.total else f"{doing}…"]
    else:
        made = now.changed - sum(now.waiting.values())
        done = (
            f"Took back {counted(made, 'turn')}."
            if now.undoing
            else f"Turned {counted(made, 'photo')}."
        )
        sentences = [done] if made or (now.total and not now.waiting) else []
        sentences += [f"Waiting for {host}: {n:,}." for host, n in now.waiting.items()]
        if now.failed:
            sentences.append(f"{counted(now.failed, 'photo')} could not be changed.")
        if now.done < now.total:
            sentences.append(f"Stopped with {now.total - now.done:,} to go.")
    return {
        "running": running,
        "done": now.done,
        "total": now.total,
        "message": " ".join(sentences),
        "problems": [legible(problem) for problem in now.problems],
        "undoable": bool(batch.undoable) and not running,
    }

"""How a granted request is written into the history, and read back."""

from collections.abc import Mapping
from typing import Any

from upkin.core.orientation import Orientation
from upkin.library.journal import Decisions
from upkin.sync.rules import DIRECTIONS, Ask, Request, Restore, State, TurnBy


def command_of(request: Request | None) -> str:
    """The name of a run that its caller has not named."""
    if request is None:
        return "auto_turn"
    if isinstance(request, TurnBy) and request in DIRECTIONS.values():
        return next(f"turn {name}" for name, turn in DIRECTIONS.items() if turn == request)
    return request.name.lower() if isinstance(request, Ask) else "turn"


def data_of(step: Restore) -> dict[str, Any]:
    return {
        name: [decisions.decided, decisions.waived, sorted(decisions.removed), turned, heading]
        for name, (decisions, turned, heading) in (("before", step.before), ("after", step.after))
    }


def restore_of(data: Mapping[str, Any]) -> Restore:
    before, after = (
        State(
            Decisions(decided, Orientation(waived) if waived else None, frozenset(removed)),
            turned,
            Orientation(heading),
        )
        for decided, waived, removed, turned, heading in (data["before"], data["after"])
    )
    return Restore(before, after)

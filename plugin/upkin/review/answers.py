"""What a button gets back: the outcome of a decision, or a sheet that asks first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from flask import get_template_attribute

from upkin.review.wording import legible

_MOST_PROBLEMS = 50


class Outcome(NamedTuple):
    """A view may return one."""

    message: str = ""
    run: int | None = None
    """What Undo takes back."""
    problems: Sequence[str] = ()
    """These stay on the screen until the user closes them."""

    def as_json(self) -> dict[str, Any]:
        problems = list(dict.fromkeys(map(legible, self.problems)))
        if more := problems[_MOST_PROBLEMS:]:
            problems[_MOST_PROBLEMS:] = [f"… and {len(more):,} more."]
        return {"message": legible(self.message), "run": self.run, "problems": problems}


def sheet(macro: str, *arguments: object, template: str = "sheets.html") -> dict[str, str]:
    return {"html": str(get_template_attribute(template, macro)(*arguments))}

"""What a button gets back: the outcome of a decision, or a sheet that asks first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import get_template_attribute, jsonify

from upkin.review.wording import legible

_MOST_PROBLEMS = 50


@dataclass(frozen=True)
class Outcome:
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

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """So that a view may return it."""
        return jsonify(self.as_json())(environ, start_response)


def sheet(macro: str, *arguments: object, template: str = "sheets.html") -> dict[str, str]:
    return {"html": str(get_template_attribute(template, macro)(*arguments))}

"""The History screen: every run that changed something, and taking one back."""

from flask import Blueprint, abort, render_template

from upkin import Library, Progress
from upkin.core.wording import count
from upkin.review.answers import Outcome
from upkin.review.services import asked_start, library, services
from upkin.review.wording import problems_of, waiting

PAGE_SIZE = 30
_AT_ONCE = 8
"""A run with more photos is undone in the background."""

blueprint = Blueprint("history", __name__, url_prefix="/history")


@blueprint.get("")
def page() -> str:
    found = library().list_runs(start=asked_start(), size=PAGE_SIZE)
    return render_template("history.html", page=found)


@blueprint.post("/<int(max=999999999999):run>/undo")
def undo(run: int) -> Outcome:
    photos = library()
    if not (found := photos.find_run(run)) or not found.left:
        abort(409, "That has been undone already.")
    # Files that come back are compared, after all that a running scan has yet to compare.
    if found.left <= _AT_ONCE and not (found.command == "tidy" and services().jobs.running):
        return _undo(photos, run, None)
    return services().jobs.start("Undoing", "undo", lambda job: _undo(photos, run, job))


def _undo(photos: Library, run: int, progress: Progress | None) -> Outcome:
    records = photos.undo_run(run, progress=progress)
    if problems := problems_of(records):
        return Outcome(f"Undone, but for {count(len(problems), 'file')}.", problems=problems)
    return Outcome(f"Undone.{waiting(records)}")

"""The Turns screen: suggestions to accept or leave, and the decisions that have been made."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from upkin.api.browsing import TURN_LISTS
from upkin.core.wording import count
from upkin.review.answers import Outcome, sheet
from upkin.review.jobs import Job
from upkin.review.services import asked_start, asked_stays, counts, library, services
from upkin.review.wording import problems_of, waiting

PAGE_SIZE = 60

blueprint = Blueprint("turns", __name__, url_prefix="/turns")


@blueprint.get("")
def first_to_do() -> ResponseReturnValue:
    only_doubts = counts().doubtful and not counts().confident
    return redirect(url_for(".page", name="doubtful" if only_doubts else "confident"))


@blueprint.get(f"/<any({','.join(TURN_LISTS)}):name>")
def page(name: str) -> str:
    found = library().list_photos(name, start=asked_start(), size=PAGE_SIZE, stays=asked_stays())
    return render_template("turns.html", name=name, page=found)


@blueprint.get("/all")
def ask_all() -> ResponseReturnValue:
    return sheet("accept_all", counts().confident)


@blueprint.post("/all")
def accept_all() -> Outcome:
    photos = library()

    def work(job: Job) -> Outcome:
        records = photos.accept_confident(progress=job)
        problems = problems_of(records)
        turned = [each for each in records if each.decided == "applied" and not each.sidecar_error]
        message = f"Turned {count(sum(not each.turn for each in turned), 'photo')}."
        if problems:
            message += f" {count(len(problems), 'photo')} could not be changed."
        return Outcome(message + waiting(each for each in turned if each.turn), problems=problems)

    return services().jobs.start("Accepting all turns", "accept all", work)


@blueprint.get("/embed")
def ask_embed() -> ResponseReturnValue:
    return sheet("embed", counts().to_embed)


@blueprint.post("/embed")
def embed() -> Outcome:
    photos = library()

    def work(job: Job) -> Outcome:
        records = photos.embed_turns(progress=job)
        written = sum("file" in each.changed for each in records)
        message = f"Wrote {count(written, 'turn')} into the files."
        if problems := problems_of(records):
            message += f" {count(len(problems), 'file')} could not take it:"
        return Outcome(message, problems=problems)

    return services().jobs.start("Writing turns into the files", "apply --embed", work)

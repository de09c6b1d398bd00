"""What can be done with any photo. A request names an indexed photo by its key, never by path."""

import sys

import click
from flask import Blueprint, Response, abort, request

from upkin import PhotoError, PhotoInfo
from upkin.core.orientation import Orientation
from upkin.core.wording import count
from upkin.review.answers import Outcome
from upkin.review.services import library, photo_by_key
from upkin.review.wording import problems_of, short, waiting

_MOST_AT_ONCE = 200

blueprint = Blueprint("photos", __name__, url_prefix="/photos")


@blueprint.get("/<key>/<int(min=1,max=8):shown>/<any(small,large,full):size>")
def thumbnail(key: str, shown: int, size: str) -> Response:
    photo = photo_by_key(key)
    try:
        jpeg = library().thumbnail(photo, size, Orientation(shown))
    except PhotoError as error:
        abort(404, f"Cannot show {photo.path}: {error}.")
    return Response(jpeg, mimetype="image/jpeg")


@blueprint.post("/show")
def show() -> Outcome:
    """Each `as=KEY:ORIENTATION` says how the user wants a photo to be shown."""
    choices = list(map(_choice, request.args.getlist("as")[:_MOST_AT_ONCE])) or abort(400)
    photo, wanted = choices[0]
    if all(wanted == photo.suggested and not photo.decided for photo, wanted in choices):
        command = "accept"
    else:
        command = "dismiss" if wanted == photo.shown else "turn"
    with library().run(command) as run:
        records = library().show(choices)
    if problems := problems_of(records):
        return Outcome(f"{count(len(problems), 'photo')} could not be changed.", run.id, problems)
    if len(choices) > 1:
        return Outcome(f"Accepted {count(len(choices), 'photo')}.{waiting(records)}", run.id)
    if command != "turn":
        return Outcome(run=run.id)  # the card tells
    verb = "Turned" if wanted.mirrored == photo.shown.mirrored else "Mirrored"
    twins = f" and {count(len(records) - 1, 'identical file')}" if records[1:] else ""
    return Outcome(f"{verb} {photo.name}{twins}.", run.id)


@blueprint.post("/<key>/reopen")
def reopen(key: str) -> Outcome:
    with library().run("reopen"):
        problems = problems_of(library().reopen(photo_by_key(key)))
    return Outcome("That could not be undone." if problems else "", problems=problems)


@blueprint.post("/<key>/reveal")
def reveal(key: str) -> Outcome:
    photo = photo_by_key(key)
    # Windows' Explorer always reports a failure.
    if click.launch(photo.path, locate=True) and sys.platform != "win32":
        abort(409, f"No file manager could be started. The photo is in {short(photo.folder)}.")
    return Outcome(f"Opening {short(photo.folder)}…")


def _choice(words: str) -> tuple[PhotoInfo, Orientation]:
    key, _, value = words.partition(":")
    if value not in list("12345678"):
        abort(400, "An orientation is a number from 1 to 8.")
    return photo_by_key(key), Orientation(int(value))

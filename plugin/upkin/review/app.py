"""The Flask application: its pages, what they share, and where a failure becomes a message."""

from pathlib import PurePath
from typing import Any

from flask import Flask, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.library.library import open_library
from upkin.library.shortlists import TURN_LISTS, group_list, turn_list
from upkin.linking.groups import KINDS
from upkin.review import groups, photos, similar, turns, wording
from upkin.review.guard import TICKET
from upkin.review.searches import UPLOAD_BYTES
from upkin.review.services import Services, library, photo_key, services


class _Review(Flask):
    def dispatch_request(self) -> ResponseReturnValue:
        if request.endpoint == "static":
            return super().dispatch_request()
        with open_library() as g.library:
            return super().dispatch_request()


def create_app(shared: Services) -> Flask:
    """It trusts every request, so it must stand behind a `Guard`."""
    app = _Review(__package__)
    app.extensions["upkin"] = shared
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = 86400  # for static files, whose URLs last one run
    app.jinja_options = {
        "finalize": _as_text,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters.update(
        counted=wording.counted,
        differences=wording.differences,
        folder=wording.folder_of,
        key=photo_key,
        percent=wording.percent,
    )
    app.jinja_env.globals.update(
        product=load_manifest().name, counts=_counts, upload_bytes=UPLOAD_BYTES
    )
    for module in (turns, groups, similar, photos):
        app.register_blueprint(module.blueprint)
    app.add_url_rule("/", "home", _home)
    app.add_url_rule("/open", "open", _open)
    app.add_url_rule("/status", "status", _status)
    for failure in (HTTPException, UpkinError, OSError):
        app.register_error_handler(failure, _explain)
    return app


def _as_text(value: Any) -> Any:
    """Every value in a template comes through here, and is then escaped."""
    is_text = isinstance(value, str | PurePath) and not isinstance(value, Markup)
    return wording.legible(str(value)) if is_text else value


def _counts() -> dict[str, int]:
    index = library().index
    counts = {name: turn_list(index, name).count() for name in TURN_LISTS}
    counts["turns"] = counts["confident"] + counts["doubtful"]
    return counts | {kind: group_list(index, kind).count() for kind in KINDS}


def _home() -> ResponseReturnValue:
    counts = _counts()
    only_doubts = counts["doubtful"] and not counts["confident"]
    return redirect(url_for("turns.page", name="doubtful" if only_doubts else "confident"))


def _open() -> ResponseReturnValue:
    ticket = request.environ.get(TICKET)
    if not ticket or not ticket.similar_to:
        return _home()
    photo = library().index.photos.at(ticket.similar_to)
    if photo and photo.matches_file():
        return redirect(url_for("similar.to_photo", key=photo_key(photo)))
    return redirect(url_for("similar.search", key=services().searches.start(ticket.similar_to)))


def _status() -> ResponseReturnValue:
    """An open page asks for this now and then, which also keeps a background server alive."""
    return {"counts": _counts(), "batch": turns.batch_status()}


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        problem, status = error.description or error.name, error.code or 500
    else:
        problem, status = str(error), 409
    if request.accept_mimetypes.best == "application/json":
        return {"problem": wording.legible(problem)}, status
    return render_template("problem.html", problem=problem), status

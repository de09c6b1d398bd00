"""The Flask application: its screens, what they share, and where a failure becomes a message."""

import contextlib
from pathlib import PurePath
from typing import Any

from flask import Flask, Response, current_app, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from upkin.api.thumbnails import SHORT_SIDES
from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.library.history import coming_from
from upkin.review import folders, groups, history, overview, pages, photos, similar, turns, wording
from upkin.review.address import THEMES, chosen_theme, remember_theme
from upkin.review.guard import TICKET
from upkin.review.searches import UPLOAD_BYTES
from upkin.review.services import Services, counts, library, quoted, services

SCREENS = (overview, folders, turns, groups, similar, pages, history, photos)
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Python would ask the system, and Windows' registry may call a script plain text."""


class _Review(Flask):
    def full_dispatch_request(self, *arguments: Any) -> Response:
        with coming_from("review"):
            return super().full_dispatch_request(*arguments)

    def send_static_file(self, filename: str) -> Response:
        response = super().send_static_file(filename)
        response.mimetype = _STATIC_TYPES[PurePath(filename).suffix]
        return response


def create_app(shared: Services) -> Flask:
    """It trusts every request, so it must stand behind a `Guard`."""
    app = _Review(__package__)
    app.extensions["upkin"] = shared
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = 86400  # for static files, whose URLs last one run
    app.jinja_options = {
        "extensions": ["jinja2.ext.do"],
        "finalize": _as_text,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters.update(wording.FILTERS, quoted=quoted)
    app.jinja_env.tests["illegible"] = lambda text: wording.legible(text) != text
    app.jinja_env.globals.update(
        MIRROR=Orientation.MIRROR,
        here=_here,
        large_side=SHORT_SIDES["large"],
        product=load_manifest().name,
        root=lambda: g.root,
        upload_bytes=UPLOAD_BYTES,
    )
    app.before_request(_begin)
    app.context_processor(_around_a_screen)
    for screen in SCREENS:
        app.register_blueprint(screen.blueprint)
    app.add_url_rule("/open", "open", _open)
    app.add_url_rule("/status", "status", _status)
    app.post("/jobs/outcomes", endpoint="outcomes")(_outcomes)
    app.post("/jobs/<int:job>/stop", endpoint="stop_job")(_stop_job)
    app.post(f"/theme/<any({','.join(THEMES)}):theme>", endpoint="theme")(_theme)
    for failure in (HTTPException, UpkinError, OSError):
        app.register_error_handler(failure, _explain)
    return app


def _as_text(value: Any) -> Any:
    """Every value in a template comes through here, and is then escaped."""
    is_text = isinstance(value, str | PurePath) and not isinstance(value, Markup)
    return wording.legible(str(value)) if is_text else value


def _here(**changes: object) -> str:
    """The address of this page with other parameters."""
    assert request.endpoint
    kept = {name: value for name, value in request.args.items() if not name.startswith("_")}
    parameters: dict[str, Any] = kept | changes | (request.view_args or {})
    return url_for(request.endpoint, **parameters)


def _begin() -> None:
    g.root = f"{request.script_root}/"
    g.stamp = library().stamp()  # first, so that a change while the page is made counts as later


def _around_a_screen() -> dict[str, Any]:
    around: dict[str, Any] = {"stamp": g.stamp, "theme": chosen_theme(), "counts": None}
    with contextlib.suppress(UpkinError):  # the page may be about to say what is wrong
        around["counts"] = counts()
    return around


def _open() -> ResponseReturnValue:
    ticket = request.environ.get(TICKET)
    if not ticket or not ticket.photo:
        return redirect(url_for("overview.page"))
    photo = library().photo_at(ticket.photo)
    if ticket.screen == "copies" and photo:
        return redirect(url_for("groups.of_photo", key=photo.key, _anchor=f"photo-{photo.id}"))
    if photo:
        return redirect(url_for("similar.to_photo", key=photo.key))
    return redirect(url_for("similar.search", key=services().searches.start(ticket.photo)))


def _status() -> ResponseReturnValue:
    """An open page keeps asking for this, which also keeps a background server alive."""
    shared = services()
    shared.follower.look_soon()
    jobs = current_app.jinja_env.get_template("jobs.html").render(jobs=shared.jobs.running)
    return {"jobs": jobs, "finished": shared.jobs.has_outcomes, "stamp": g.stamp}


def _outcomes() -> ResponseReturnValue:
    return [outcome.as_json() for outcome in services().jobs.take_outcomes()]


def _stop_job(job: int) -> ResponseReturnValue:
    services().jobs.stop(job)
    return {}


def _theme(theme: str) -> ResponseReturnValue:
    remember_theme(theme)
    return {}


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        problem, status = error.description or error.name, error.code or 500
    else:
        problem, status = str(error), 409
    if request.accept_mimetypes.best == "application/json":
        return {"problem": wording.legible(problem)}, status
    return render_template("problem.html", problem=problem), status

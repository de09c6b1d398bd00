"""The Photos screen: any photo by its name, and the matches of a photo or of a dropped file."""

from typing import Any

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from upkin import Matches, PhotoError
from upkin.review.searches import UPLOAD_BYTES, Search, look_for
from upkin.review.services import asked_start, asked_text, library, photo_by_key, services

PAGE_SIZE = 120
_MOMENT = 0.5

blueprint = Blueprint("similar", __name__, url_prefix="/similar")


@blueprint.get("")
def browse() -> str:
    text = asked_text("q")
    page = library().find_photos(text, start=asked_start(), size=PAGE_SIZE)
    return render_template("browse.html", text=text, page=page)


@blueprint.get("/<key>")
def to_photo(key: str) -> str:
    photo = photo_by_key(key)
    try:
        found = look_for(library(), photo.path)
    except PhotoError as error:
        abort(404, f"Cannot read {photo.path}: {error}.")
    return _matches(found, name=photo.name, photo=photo)


@blueprint.post("/file")
def upload() -> ResponseReturnValue:
    """The request's body is the file."""
    request.max_content_length = UPLOAD_BYTES
    name = asked_text("name") or "the file"
    try:
        key = services().searches.upload(name, request.stream)
    except RequestEntityTooLarge:
        abort(413, f"{name} has more than {UPLOAD_BYTES // 10**6} MB. Use `upkin similar` for it.")
    return {"location": url_for(".search", key=key)}


@blueprint.get("/file/<key>")
def search(key: str) -> ResponseReturnValue:
    asked = _search(key)
    if not asked.done.wait(None if "wait" in request.args else _MOMENT):
        # The browser shows this page until the one that it is sent on to has arrived.
        onward = url_for(".search", key=key, wait=1)
        return render_template("looking.html", name=asked.name), {"Refresh": f"0; url={onward}"}
    if asked.found is None:
        abort(422, asked.problem)
    picture = url_for(".search_picture", key=key)
    return _matches(asked.found, name=asked.name, dropped=picture, photo=None)


@blueprint.get("/file/<key>/picture")
def search_picture(key: str) -> Response:
    return Response(_search(key).thumbnail or abort(404), mimetype="image/jpeg")


def _search(key: str) -> Search:
    return services().searches.get(key) or abort(404, "That search is forgotten. Make it again.")


def _matches(found: Matches, **query: Any) -> str:
    limit = None if "more" in request.args else library().settings().matches
    photos = {photo.id: photo for photo in library().photos(each.photo for each in found[:limit])}
    return render_template(
        "matches.html",
        matches=[(match, photos[match.photo]) for match in found if match.photo in photos],
        has_more=len(found[:limit]) < len(found),
        fell_back=found.fell_back,
        **query,
    )

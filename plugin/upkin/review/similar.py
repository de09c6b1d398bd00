"""The Similar pages: any photo by its name, and the matches of a photo or of a dropped file."""

from typing import Any

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from upkin.core.errors import PhotoError
from upkin.core.settings import load_settings
from upkin.indexing.similar import Matches
from upkin.library.shortlists import photo_list
from upkin.review.searches import UPLOAD_BYTES, Search, look_for
from upkin.review.services import asked_page, library, photo_by_key, services

PAGE_SIZE = 120
_LONGEST_TEXT = 200
_MOMENT = 0.5

blueprint = Blueprint("similar", __name__, url_prefix="/similar")


@blueprint.get("")
def browse() -> str:
    index = library().index
    text = request.args.get("q", "")[:_LONGEST_TEXT].replace("\0", " ").strip()
    page = asked_page(photo_list(index, text.split()), PAGE_SIZE)
    photos = [index.photos.get(photo) for photo in page.ids]
    return render_template("browse.html", text=text, page=page, photos=photos)


@blueprint.get("/<key>")
def to_photo(key: str) -> str:
    photo = photo_by_key(key)
    try:
        found = look_for(library().index, photo.path)
    except PhotoError as error:
        abort(404, f"Cannot read {photo.path}: {error}.")
    picture = url_for("photos.thumbnail", key=key, shown=photo.shown.value, size="small")
    return _matches(found, name=photo.path.name, picture=picture, photo=photo)


@blueprint.post("/file")
def upload() -> ResponseReturnValue:
    """The request's body is the file."""
    request.max_content_length = UPLOAD_BYTES
    name = request.args.get("name", "the file")[:_LONGEST_TEXT]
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
    if not asked.found:
        abort(422, asked.problem)
    picture = url_for(".search_picture", key=key)
    return _matches(asked.found, name=asked.name, picture=picture, photo=None)


@blueprint.get("/file/<key>/picture")
def search_picture(key: str) -> Response:
    return Response(_search(key).thumbnail or abort(404), mimetype="image/jpeg")


def _search(key: str) -> Search:
    return services().searches.get(key) or abort(404, "That search is forgotten. Make it again.")


def _matches(found: Matches, **query: Any) -> str:
    limit = None if "more" in request.args else load_settings().matches
    records = [(match, library().index.photos.at(match.path)) for match in found.matches[:limit]]
    return render_template(
        "matches.html",
        matches=[(match, photo) for match, photo in records if photo and photo.usable],
        has_more=len(records) < len(found.matches),
        fell_back=found.fell_back,
        **query,
    )

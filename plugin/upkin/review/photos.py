"""The pictures on the pages. A request names an indexed photo by its id, and never a path."""

from flask import Blueprint, Response, abort

from upkin.core.errors import PhotoError
from upkin.core.orientation import Orientation
from upkin.review.services import library, photo_by_key, services

blueprint = Blueprint("photos", __name__, url_prefix="/photos")


@blueprint.get("/<key>/<int(min=1,max=8):shown>/<any(small,large):size>")
def thumbnail(key: str, shown: int, size: str) -> Response:
    photo = photo_by_key(key)
    try:
        jpeg = services().thumbnails.of(library().index, photo, Orientation(shown), size)
    except PhotoError as error:
        abort(404, f"Cannot show {photo.path}: {error}.")
    return Response(jpeg, mimetype="image/jpeg")

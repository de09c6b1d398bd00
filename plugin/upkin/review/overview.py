"""The first screen: what was found, and what is left to do."""

from flask import Blueprint, render_template

from upkin.review.services import library

_GLIMPSES = 4

blueprint = Blueprint("overview", __name__)


@blueprint.get("/")
def page() -> str:
    pages = [each.photo for each in library().pages() if each.waiting]
    return render_template(
        "overview.html",
        aside=library().aside(),
        folders=library().scanned_folders(),
        glimpses=library().glimpses(_GLIMPSES) | {"pages": library().photos(pages[:_GLIMPSES])},
        pages=len(pages),
    )

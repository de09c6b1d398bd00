"""What the pages work with: the parts that last as long as the server, and a request's library."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from flask import abort, current_app, g, request

from upkin.core.workers import Workers
from upkin.library.library import Library
from upkin.library.photo import IndexedPhoto
from upkin.library.shortlists import Page, Shortlist
from upkin.linking.groups import Parting
from upkin.review.batch import Batch
from upkin.review.searches import Searches
from upkin.review.thumbnails import Thumbnails

_TIME_FOR_A_THUMBNAIL = 60.0
_LARGEST_ID = 2**62


@dataclass(frozen=True)
class Services:
    thumbnails: Thumbnails
    searches: Searches
    batch: Batch
    partings: dict[str, list[Parting]] = field(default_factory=dict)
    """What it takes to undo each "not the same" of this run."""


@contextmanager
def start_services() -> Iterator[Services]:
    with Workers(time_limit=_TIME_FOR_A_THUMBNAIL) as workers, closing(Batch()) as batch:
        thumbnails = Thumbnails(workers)
        yield Services(thumbnails, Searches(thumbnails), batch)


def services() -> Services:
    found: Services = current_app.extensions["upkin"]
    return found


def library() -> Library:
    """Each request has its own, so none holds the index longer than it takes to answer."""
    found: Library = g.library
    return found


def photo_key(photo: IndexedPhoto) -> str:
    """Names a photo in a URL. A page that has outlived the file's content, or the index, misses."""
    assert photo.analysis
    return f"{photo.id}-{photo.analysis.content[:6].hex()}"


def photo_by_key(key: str) -> IndexedPhoto:
    number = key.partition("-")[0]
    found = library().index.photos.select("id = ? AND usable", (number,))
    if not found or photo_key(found[0]) != key:
        abort(404, "That photo has changed or left the library since this page was loaded.")
    return found[0]


def asked_page(shortlist: Shortlist, size: int) -> Page:
    after, before = (
        max(0, min(request.args.get(side, 0, int), _LARGEST_ID)) for side in ("after", "before")
    )
    return shortlist.page(size, after, before)

"""What the screens work with: the parts that last as long as the server, and a request's words."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import quote, unquote_to_bytes

from flask import abort, current_app, g, request

from upkin import Counts, Library, PhotoInfo
from upkin.review.following import Follower
from upkin.review.jobs import Jobs
from upkin.review.searches import Searches

_LARGEST_NUMBER = 2**62
_LONGEST_TEXT = 200
_MOST_STAYING = 500


@dataclass(frozen=True)
class Services:
    library: Library
    searches: Searches
    jobs: Jobs
    follower: Follower


@contextmanager
def start_services() -> Iterator[Services]:
    with (
        Library() as library,
        closing(Jobs(library)) as jobs,
        closing(Follower(library, jobs)) as follower,
    ):
        yield Services(library, Searches(library), jobs, follower)


def services() -> Services:
    found: Services = current_app.extensions["upkin"]
    return found


def library() -> Library:
    return services().library


def counts() -> Counts:
    if "counts" not in g:
        g.counts = library().counts()
    found: Counts = g.counts
    return found


def photo_by_key(key: str) -> PhotoInfo:
    return library().photo(key) or abort(
        404, "That photo has changed or left the library since this page was drawn."
    )


def asked_start() -> int:
    """Where the page starts in its list."""
    return max(0, min(request.args.get("start", 0, int), _LARGEST_NUMBER))


def asked_stays() -> list[int]:
    """What is on the screen already, when a page is drawn anew."""
    words = request.headers.get("Upkin-Stays", "").split(",")[:_MOST_STAYING]
    return [int(word) for word in words if word.isdecimal() and len(word) < 19]


def asked_text(name: str) -> str:
    return request.args.get(name, "")[:_LONGEST_TEXT].replace("\0", " ").strip()


def quoted(path: str) -> str:
    """A path as a parameter, which need not be UTF-8."""
    return quote(os.fsencode(path))


def asked_path(name: str) -> str:
    return os.fsdecode(unquote_to_bytes(request.args.get(name, "")))

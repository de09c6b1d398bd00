"""The Pages screen: scans with the outlines of their prints, to correct and to split."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from upkin import Page, PhotoInfo, Print, SplitPage
from upkin.core.orientation import Orientation
from upkin.core.wording import count
from upkin.review.answers import Outcome, sheet
from upkin.review.jobs import Job
from upkin.review.services import asked_start, asked_stays, library, photo_by_key, services

PAGE_SIZE = 24

blueprint = Blueprint("pages", __name__, url_prefix="/pages")


class Preview(NamedTuple):
    """How to show a print upright, in SVG's terms."""

    width: float
    height: float
    matrix: str
    """From the page's stored pixels."""


@blueprint.get("", defaults={"name": "waiting"})
@blueprint.get("/done", defaults={"name": "done"})
def page(name: str) -> str:
    pages, stays, start = library().pages(), asked_stays(), asked_start()
    waiting = sum(each.waiting for each in pages)
    chosen = [each for each in pages if each.waiting == (name == "waiting") or each.photo in stays]
    start, end = min(start, max(len(chosen) - 1, 0) // PAGE_SIZE * PAGE_SIZE), start + PAGE_SIZE
    photos = {each.id: each for each in library().photos(p.photo for p in chosen[start:end])}
    items = [(photos[each.photo], each) for each in chosen[start:end] if each.photo in photos]
    before = max(start - PAGE_SIZE, 0) if start else None
    listed = Page(items, start, len(chosen), before, end if chosen[end:] else None)
    return render_template(
        "pages.html", name=name, page=listed, waiting=waiting, done=len(pages) - waiting
    )


@blueprint.get("/of/<key>")
def edit(key: str) -> str:
    photo = photo_by_key(key)
    found = library().page(photo.path)
    others = [each for each in library().pages() if each.waiting and each.path != photo.path]
    later = sorted(others, key=lambda each: each.path < photo.path)[:1]
    return render_template(
        "page.html",
        photo=photo,
        found=found,
        previews=[_preview(each, photo) for each in found.prints],
        following=next(iter(library().photos(each.photo for each in later)), None),
    )


@blueprint.post("/of/<key>/prints")
def add(key: str) -> Outcome:
    """Where it was drawn, or else in the middle."""
    photo = photo_by_key(key)
    middle = [
        [photo.width * x / 3, photo.height * y / 3] for x, y in ((1, 1), (2, 1), (2, 2), (1, 2))
    ]
    new = Print(_asked_corners() if request.is_json else middle, photo.shown.degrees)
    library().outline(photo.path, [*library().page(photo.path).prints, new])
    return Outcome()


@blueprint.post("/of/<key>/prints/<int:number>/<any(move,left,right,drop):action>")
def change(key: str, number: int, action: str) -> Outcome:
    photo = photo_by_key(key)
    prints = list(library().page(photo.path).prints)
    if number >= len(prints):
        abort(409, "That print has been dropped since this page was drawn.")
    if action == "drop":
        del prints[number]
    elif action == "move":
        prints[number] = prints[number]._replace(corners=_asked_corners())
    else:
        turned = _upright(prints[number], photo).turned(90 if action == "right" else 270)
        prints[number] = prints[number]._replace(turn=turned.degrees)
    library().outline(photo.path, prints)
    return Outcome()


@blueprint.post("/of/<key>/reset")
def reset(key: str) -> Outcome:
    library().outline(photo_by_key(key).path, None)
    return Outcome("The outlines are as they were found.")


@blueprint.post("/of/<key>/split")
def split(key: str) -> Outcome:
    path = photo_by_key(key).path
    with library().run("split") as run:
        pages = library().split(path)
    return replace(_outcome(pages), run=run.id)


@blueprint.get("/all")
def ask_all() -> ResponseReturnValue:
    pages = [each for each in library().pages() if each.waiting]
    prints = sum(not one.file for each in pages for one in each.prints)
    return sheet("split_all", len(pages), prints, template="page_parts.html")


@blueprint.post("/all")
def split_all() -> Outcome:
    photos = library()

    def work(job: Job) -> Outcome:
        return _outcome(photos.split([p.path for p in photos.pages() if p.waiting], progress=job))

    return services().jobs.start("Splitting pages", "split", work)


def _outcome(pages: Sequence[SplitPage]) -> Outcome:
    written = sum(each.new for one in pages for each in one.prints)
    problems = [f"{one.path}: {one.error}" for one in pages if one.error]
    return Outcome(f"Wrote {count(written, 'print')}.", problems=problems)


def _asked_corners() -> Sequence[Sequence[float]]:
    request.max_content_length = 1000
    corners = request.get_json()
    return corners if isinstance(corners, list) else abort(400, "A print needs four corners.")


def _upright(one: Print, photo: PhotoInfo) -> Orientation:
    turn = photo.shown.degrees if one.turn is None else one.turn
    return Orientation.of(turn, photo.shown.mirrored)


def _preview(one: Print, photo: PhotoInfo) -> Preview:
    first, second, _, last = _upright(one, photo).corners(one.corners)
    width, height = math.dist(first, second), math.dist(first, last)
    a, b = ((to - start) / width for to, start in zip(second, first, strict=True))
    c, d = ((to - start) / height for to, start in zip(last, first, strict=True))
    inverse = [value / (a * d - b * c) for value in (d, -b, -c, a)]
    numbers = " ".join(f"{value:.5f}" for value in inverse)
    return Preview(width, height, f"matrix({numbers} 0 0) translate({-first[0]} {-first[1]})")

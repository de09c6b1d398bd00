"""The Copies and Scenes screens: groups side by side, and the user's word on them."""

from collections.abc import Sequence
from dataclasses import replace

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from upkin import GroupInfo, Library, Page, Progress, Tidied, UpkinError
from upkin.core.wording import count
from upkin.library.shortlists import last_start, page_at
from upkin.review.answers import Outcome, sheet
from upkin.review.jobs import Job
from upkin.review.services import (
    asked_start,
    asked_stays,
    asked_text,
    library,
    photo_by_key,
    services,
)
from upkin.review.wording import problems_of, short, size_of

PAGE_SIZE = 20
FOLDERS_ON_A_PAGE = 50
MEMBERS_IN_A_LIST = 8
MEMBERS_ALONE = 300
_PATIENCE = 0.04
"""Seconds for which a page waits for the ratings and keywords inside its files."""
_ORDERS = {"copy": ("space", "size", "found"), "scene": ("found", "size")}
_KIND = "<any(copy,scene):kind>"
_GROUP = "<int(max=999999999999):group>"
_CHANGED = "The copies have changed since this was shown. Look again."

blueprint = Blueprint("groups", __name__)


@blueprint.get(f"/groups/{_KIND}")
def page(kind: str) -> str:
    folder, pair, orders = asked_text("folder"), asked_text("pair"), _ORDERS[kind]
    order = request.args["order"] if request.args.get("order") in orders else orders[0]
    found = library().list_groups(
        kind,
        order=order,
        folder=folder,
        pair=pair,
        start=asked_start(),
        size=PAGE_SIZE,
        stays=asked_stays(),
        members=MEMBERS_IN_A_LIST,
    )
    spares = library().shared_folders(folder, pair) if kind == "copy" and (folder or pair) else None
    return _render(
        kind,
        found,
        alone=None,
        order=order,
        orders=orders,
        folder=folder,
        spares=spares,
        pair=spares[0] if pair and spares else None,
    )


@blueprint.get("/groups/copy/folders")
def folders() -> str:
    spares = library().shared_folders(folder := asked_text("folder"))
    start = last_start(asked_start(), FOLDERS_ON_A_PAGE, len(spares))
    found = page_at(spares[start:][:FOLDERS_ON_A_PAGE], start, FOLDERS_ON_A_PAGE, len(spares))
    return render_template("shared_folders.html", page=found, folder=folder, spares=spares)


@blueprint.get(f"/groups/{_KIND}/{_GROUP}")
def alone(kind: str, group: int) -> str:
    found = library().group(group, members=MEMBERS_ALONE)
    return _alone(kind, found if found and found.kind == kind else None, "That group is no more.")


@blueprint.get("/groups/copy/of/<key>")
def of_photo(key: str) -> str:
    photo = library().photo(key)
    found = photo and library().group_of(photo, "copy", members=MEMBERS_ALONE)
    gone = "That file has left the library."
    return _alone("copy", found, f"{photo.name} is in the library once." if photo else gone)


@blueprint.post("/photos/<key>/keep")
def keep(key: str) -> Outcome:
    photo = photo_by_key(key)
    with library().run("keep") as run:
        library().keep(photo.path)
    return Outcome(f"{photo.name} is now the file to keep.", run.id)


@blueprint.post(f"/photos/<key>/separate/{_KIND}")
def separate(key: str, kind: str) -> Outcome:
    photo = photo_by_key(key)
    group = library().group_of(photo, kind, members=1) or abort(409, _CHANGED)
    with library().run("not the same") as run:
        records = library().separate(group.id, photo)
    return Outcome(f"Took {photo.name} out of its group.", run.id, problems_of(records))


@blueprint.post(f"/groups/{_KIND}/{_GROUP}/break")
def break_up(kind: str, group: int) -> Outcome:
    with library().run("not the same") as run:
        records = library().separate(group)
    return Outcome("Broke the group up.", run.id, problems_of(records))


@blueprint.post("/photos/<key>/aside")
def set_one_aside(key: str) -> Outcome:
    return _set_aside_now([photo_by_key(key).path])


@blueprint.post(f"/groups/copy/{_GROUP}/aside")
def set_group_aside(group: int) -> Outcome:
    return _set_aside_now(_as_confirmed(library().spares(group=group)))


@blueprint.get("/groups/copy/aside")
def ask_aside() -> ResponseReturnValue:
    spares = library().shared_folders(asked_text("folder"), asked_text("pair"))
    at_most = sum(pair.count for pair in spares) or abort(409, "No spare copy is left here.")
    return sheet("set_aside", spares, at_most, asked_text("folder"), asked_text("pair"))


@blueprint.post("/groups/copy/aside")
def set_all_aside() -> Outcome:
    photos, folder, pair, at_most = library(), asked_text("folder"), asked_text("pair"), _at_most()

    def work(job: Job) -> Outcome:
        return _set_aside(photos, _as_confirmed(photos.spares(folder, pair), at_most), job)

    return services().jobs.start("Setting spare copies aside", "tidy", work)


@blueprint.get("/aside/empty")
def ask_empty() -> ResponseReturnValue:
    return sheet("empty", library().aside())


@blueprint.post("/aside/empty")
def empty() -> Outcome:
    photos = library()

    def work(job: Job) -> Outcome:
        return _outcome("Moved {} to the trash", photos.empty_aside(progress=job))

    return services().jobs.start("Moving to the trash", "tidy", work)


def _alone(kind: str, group: GroupInfo | None, otherwise: str) -> str:
    found = Page([group] if group else [], 0, 1, None, None)
    return _render(kind, found, alone=otherwise)


def _render(kind: str, found: Page[GroupInfo], **more: object) -> str:
    photos = [member.photo for group in found.items for member in group.members]
    notes, whole = library().annotations(photos, _PATIENCE)
    if not whole:
        g.stamp = ""  # so that the page is drawn again
    return render_template("groups.html", kind=kind, page=found, notes=notes, **more)


def _at_most() -> int:
    return request.args.get("at_most", 0, int)


def _as_confirmed(spares: list[str], at_most: int | None = None) -> list[str]:
    """A scan may have found more since the user was told how many."""
    if not 0 < len(spares) <= (_at_most() if at_most is None else at_most):
        raise UpkinError(_CHANGED)
    return spares


def _set_aside_now(spares: Sequence[str]) -> Outcome:
    with library().run("tidy") as run:
        outcome = _set_aside(library(), spares)
    return replace(outcome, run=run.id)


def _set_aside(photos: Library, spares: Sequence[str], progress: Progress | None = None) -> Outcome:
    tidied = photos.set_aside(spares, progress=progress)
    if not tidied.spares:
        raise UpkinError(_CHANGED)
    return _outcome("Set {} aside", tidied)


def _outcome(deed: str, tidied: Tidied) -> Outcome:
    message = f"{deed.format(count(len(tidied.moved), 'file'))}: {size_of(tidied.bytes)}."
    message = message if tidied.moved else ""
    if carried := sorted({name for spare in tidied.moved for name in spare.carried}):
        message += f" The keepers got their {', '.join(carried)}."
    if tidied.stayed:
        message += f" {count(len(tidied.stayed), 'file stays', 'files stay')}:"
    problems = [f"{short(spare.path)}: {spare.reason}" for spare in tidied.stayed]
    return Outcome(message.strip(), problems=problems)

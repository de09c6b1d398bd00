"""The Copies and Scenes pages: groups side by side, and the user's "not the same"."""

import secrets
from collections.abc import Sequence
from typing import Any

from flask import Blueprint, abort, render_template, request, url_for

from upkin.core.progress import Record
from upkin.core.settings import load_settings
from upkin.library.shortlists import Page, group_list
from upkin.linking.groups import KINDS, get_group
from upkin.review.services import asked_page, library, photo_by_key, services
from upkin.review.wording import legible
from upkin.sync.decide import Decider

PAGE_SIZE = 24
MEMBERS_IN_A_LIST = 8
MEMBERS_ALONE = 300
_GONE = "That group has changed since this page was loaded. Load it again."

blueprint = Blueprint("groups", __name__, url_prefix=f"/groups/<any({','.join(KINDS)}):kind>")


@blueprint.get("")
def page(kind: str) -> str:
    found = asked_page(group_list(library().index, kind), PAGE_SIZE)
    return _render(kind, found, MEMBERS_IN_A_LIST)


@blueprint.get("/<int(max=999999999999):group>")
def alone(kind: str, group: int) -> str:
    if (library().index.links.kind_and_size(group) or [None])[0] != kind:
        abort(404, "That group no longer exists.")
    return _render(kind, Page([group], 0, 1), MEMBERS_ALONE)


@blueprint.post("/separate/<key>")
def separate(kind: str, key: str) -> dict[str, Any]:
    """Take the photo out of its group, or with `all` break that group up."""
    photo, links = photo_by_key(key).id, library().index.links
    group = links.groups_of(photo).get(kind) or abort(409, _GONE)
    members = links.members(kind, group)
    whole = "all" in request.args
    with Decider(library(), load_settings()) as decider:
        partings, records = decider.separate(group, None if whole else photo)
    services().partings[undo := secrets.token_hex(8)] = partings
    # Identical files leave with the photo, and one that is left alone is in no group either.
    now = {member: links.groups_of(member).get(kind) for member in members}
    left = [member for member in members if whole or now[member] in (None, now[photo])]
    return {"left": left, "undo": url_for(".rejoin", kind=kind, undo=undo), "note": _note(records)}


@blueprint.post("/rejoin/<undo>")
def rejoin(kind: str, undo: str) -> dict[str, Any]:
    if (partings := services().partings.get(undo)) is None:
        abort(409, _GONE)
    with Decider(library(), load_settings()) as decider:
        records = decider.rejoin(partings)
    services().partings.pop(undo, None)
    return {"note": _note(records)}


def _render(kind: str, found: Page, members: int) -> str:
    index = library().index
    return render_template(
        "groups.html",
        kind=kind,
        page=found,
        groups=list(filter(None, (get_group(index, group, members) for group in found.ids))),
        empty_library=not found.ids and not index.photos.count(),
    )


def _note(records: Sequence[Record]) -> str:
    """What keeps the galleries from showing the change at once."""
    problems = [record.sidecar_error for record in records if record.sidecar_error]
    hosts = sorted({record.pending for record in records if record.pending})
    waits = [f"The change of tags waits for {host}." for host in hosts]
    return legible(" ".join(problems[:1] + waits))

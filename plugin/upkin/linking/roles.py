"""Which file of a copy group to keep, which are spare, and why, in plain words."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from upkin.library.links import Seat
from upkin.library.photo import IndexedPhoto
from upkin.linking.files import content_of
from upkin.photos.companions import are_raw_and_developed
from upkin.photos.names import ASIDE_FOLDER, is_raw
from upkin.similarity.link import COPY, Link
from upkin.similarity.link import Difference as D

KEEP, SPARE, VERSION = "keep", "spare", "version"
BEST, FRAME = "best", "frame"

_FAR_SMALLER = 1 / 1.5
_SECOND_PLACES = re.compile(
    r"(?<![a-z])(back-?ups?|bak|old|cop(y|ies)|duplicates?|te?mp|recovered|takeout|downloads?"
    r"|attachments|chats?|whatsapp|telegram|signal|messenger|viber|wechat"
    r"|sicherung(en)?|sauvegardes?|téléchargements|descargas|respaldos?)(?![a-z])"
)
_COPY_NAME = re.compile(
    r"(?<![a-z])(copy|kopie|copie|copia|cópia|kopia|копия|duplicate|conflicted)(?![a-z])"
    r"|副本|コピー|\(\d{1,2}\)$|~\d+$|-wa\d{4}$"
)
_EDITS = {
    D.MIRRORED: "mirrored",
    D.TILTED: "tilted",
    D.CROPPED: "cropped",
    D.UNCROPPED: "shows more than the keeper",
    D.BORDERED: "has a border",
    D.GREY: "made grey",
    D.COLOUR: "has colour that the keeper lacks",
    D.TONED: "has other tones",
    D.FILTERED: "sharpened, softened or filtered",
    D.RETOUCHED: "differs in a small area",
    D.OTHER_TIME: "has another capture time",
}


@dataclass(frozen=True)
class Circumstances:
    """What speaks for a file apart from its bytes."""

    preferred: int = 0
    """Above 0 in a preferred folder, and highest in the first."""
    annotated: bool = False
    """It has a rating, label, keywords or caption, in its sidecar or a gallery."""
    edits: frozenset[tuple[str, bytes]] = frozenset()
    """What no other file can take over from it: in words, and as a digest that tells like work."""
    companions: frozenset[str] = frozenset()
    kept: bool = False
    """The user has taken its spare tag off."""


class File(NamedTuple):
    photo: IndexedPhoto
    circumstances: Circumstances


def faults(link: Link) -> dict[str, bool]:
    """What speaks against the other picture, the weightiest first, under what the keeper has."""
    theirs, real = link.theirs, D.ENLARGED not in link.ours
    older = D.DERIVED in link.ours  # Blank edges can make a crop look like a border taken off.
    return {
        "not damaged": D.DAMAGED in theirs,
        "has the most detail": link.scale < _FAR_SMALLER and real,
        "shows the whole picture": D.CROPPED in theirs and not older,
        "has the colour": D.GREY in theirs,
        "has the camera's data": D.STRIPPED in theirs,
        "has no added border": D.BORDERED in theirs and not older,
        "has all the detail, and is not enlarged": D.ENLARGED in theirs,
        "has not been through an editor": D.EDITOR in theirs,
        "has the size that the camera gave it": D.RESIZED in theirs,
        "has the camera maker's notes": D.NO_MAKER_NOTES in theirs,
        f"also holds {link.our_extras}": bool(link.our_extras),
        "the original, from which others were made": D.DERIVED in theirs,
        "has the place where it was taken": D.NO_PLACE in theirs,
        "has more detail": link.scale < 0.99 and real,
        "is as the camera wrote it": D.REWRITTEN in theirs,
        "looks unedited": D.EDITED in theirs,
        "is the least compressed": D.COARSER in theirs,
        "has a rating or keywords": D.NO_ANNOTATIONS in theirs,
        "lies upright": D.SIDEWAYS in theirs,
    }


def advantage(link: Link) -> str | None:
    """Why this picture is better to keep than the other; None if it is worse or just as good."""
    ours = faults(link.reversed()).values()
    for (reason, their_fault), our_fault in zip(faults(link).items(), ours, strict=True):
        if their_fault != our_fault:
            return reason if their_fault else None
    return None


def picture_rank(file: File, links: Mapping[bytes, Link]) -> tuple[object, ...]:
    """Sorts the better picture first: sound, RAW, beaten by fewest, then by its best file."""
    copies = [link for link in links.values() if link.kind == COPY]
    return (
        any(D.DAMAGED in link.ours for link in copies),
        not is_raw(file.photo.path.name),
        sum(advantage(link.reversed()) is not None for link in copies),
        file_rank(file),
    )


def file_rank(file: File) -> tuple[object, ...]:
    """Sorts the better of equal files first."""
    return *_drawbacks(file).values(), file.photo.path


def copy_seats(
    files: Sequence[File], links: Mapping[bytes, Link], *, chosen: bool = False
) -> list[Seat]:
    """The role and reason of each file. The first is the keeper, and `links` are its own."""
    keeper, *others = files
    reason = "your choice" if chosen else _why_kept(keeper, others, links)
    seats = [Seat(keeper.photo.id, KEEP, reason)]
    first_of: dict[bytes, File] = {}
    for file in others:
        content = content_of(file.photo)
        role, reason = _role(file, keeper, links.get(content))
        twin = first_of.setdefault(content, file)
        if role == VERSION and twin is not file and content != content_of(keeper.photo):
            reason += f"; identical to {twin.photo.path.name}"
        seats.append(Seat(file.photo.id, role, reason, file.photo.size * (role == SPARE)))
    return seats


def _drawbacks(file: File) -> dict[str, int]:
    """Lower is better, the weightiest first, under what the keeper has."""
    path, facts = file.photo.path, file.circumstances
    return {
        "has not been set aside": ASIDE_FOLDER in path.parts,
        "is the file itself, and no link": os.path.islink(path),
        "lies in a preferred folder": -facts.preferred,
        "has your edits": not facts.edits,
        "has your rating or keywords": not facts.annotated,
        f"has {_listed(facts.companions)} beside it": -len(facts.companions),
        "lies outside backup, download and chat folders": _second_places(path),
        "has no copy's name": bool(_COPY_NAME.search(path.stem.lower())),
        "is the oldest file": file.photo.mtime // 2_000_000_000,  # FAT's two seconds
        "has the shortest path": len(str(path)),
    }


def _second_places(path: Path) -> int:
    return sum(bool(_SECOND_PLACES.search(part.lower())) for part in path.parent.parts)


def _why_kept(keeper: File, others: Sequence[File], links: Mapping[bytes, Link]) -> str:
    """Its weightiest advantage over another picture, and that over its nearest equal."""
    of_picture, of_file = None, None
    for other in others:
        link = links.get(content_of(other.photo))
        if is_raw(keeper.photo.path.name) > is_raw(other.photo.path.name):
            of_picture = of_picture or "the RAW file"
        elif link and (reason := advantage(link)):
            of_picture = of_picture or reason
        elif not of_file:
            pairs = zip(_drawbacks(keeper).items(), _drawbacks(other).values(), strict=True)
            of_file = next((why for (why, ours), theirs in pairs if ours < theirs), None)
    return "; ".join(filter(None, [of_picture, of_file])) or "the first of equals"


def _role(file: File, keeper: File, link: Link | None) -> tuple[str, str]:
    """A spare needs proof. Whatever has none is a version."""
    path, keepers, facts = file.photo.path, keeper.photo.path, file.circumstances
    own = sorted({words for words, _ in facts.edits - keeper.circumstances.edits})
    if more := facts.companions - keeper.circumstances.companions:
        own.append(f"has {_listed(more)} beside it")
    if facts.kept:
        own.append("you took its spare tag off")
    if file.photo.analysis and file.photo.analysis.is_page:
        own.append("is a page of prints")
    elif keeper.photo.analysis and keeper.photo.analysis.is_page:
        own.append("shows the print without its page")
    if content_of(file.photo) == content_of(keeper.photo):
        same = "identical to the keeper"
        return (VERSION, f"{same}, but {', '.join(own)}") if own else (SPARE, same)
    if are_raw_and_developed(path, keepers):
        return VERSION, f"the {'RAW' if is_raw(path.name) else 'JPEG'} of the keeper's own shot"
    if not link or link.kind != COPY:
        return VERSION, "another version of the picture"
    theirs = link.theirs
    found = [words for difference, words in _EDITS.items() if difference in theirs]
    holds_more = link.their_extras or link.ours & (D.STRIPPED | D.DAMAGED | D.DERIVED)
    if D.DAMAGED in theirs and D.REDUNDANT in theirs and not (found or own or holds_more):
        return SPARE, "damaged: a part of the keeper's data is missing from it"
    if D.DAMAGED in theirs:
        found.insert(0, "damaged")
    elif D.DAMAGED in link.ours:
        found.insert(0, "whole, where the keeper is damaged")
    if is_raw(path.name) != is_raw(keepers.name):
        found.insert(0, "a RAW file" if is_raw(path.name) else "developed from the RAW")
    elif is_raw(path.name):
        found.append("a RAW file with other bytes")  # Only its preview has been compared.
    if link.their_extras:
        found.append(f"also holds {link.their_extras}")
    if D.STRIPPED in link.ours:
        found.append("has camera data that the keeper lacks")
    worse = link.ours & (D.COARSER | D.EDITED) and link.scale > 0.99 and D.DERIVED not in theirs
    if not found and (D.REDUNDANT not in theirs or D.DERIVED in link.ours or worse):
        found.append("may hold detail that the keeper lacks")
    if found or own:
        return VERSION, ", ".join([*found, *own])
    return SPARE, _how_made(file.photo, keeper.photo, link)


def _how_made(spare: IndexedPhoto, keeper: IndexedPhoto, link: Link) -> str:
    assert spare.analysis and keeper.analysis
    converted = spare.analysis.format != keeper.analysis.format
    steps = {
        f"enlarged {link.scale:.3g}× from the keeper, no more detail": D.LARGER in link.theirs,
        f"reduced to {link.scale:.0%} of the keeper's width": D.SMALLER in link.theirs,
        "turned": D.TURNED in link.theirs,
        f"converted to {spare.analysis.format}": converted,
        "compressed more": D.COARSER in link.theirs and not converted,
        "without the camera's data": D.STRIPPED in link.theirs,
        "without its place": D.NO_PLACE in link.theirs and D.STRIPPED not in link.theirs,
    }
    return ", ".join(step for step, taken in steps.items() if taken) or "the keeper, saved again"


def _listed(things: frozenset[str]) -> str:
    return " and ".join(sorted(things))

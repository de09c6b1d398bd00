"""The groups as people see them, and their word on a keeper and on what is "not the same"."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from upkin.library.choices import Choice
from upkin.library.history import Step
from upkin.library.index import Index
from upkin.library.links import Seat
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import Storage
from upkin.linking.files import content_of
from upkin.linking.regroup import Compare, regroup_around
from upkin.linking.roles import BEST, FRAME, KEEP, VERSION
from upkin.photos.companions import are_raw_and_developed
from upkin.similarity.link import COPY, SCENE, Difference

KINDS = (COPY, SCENE)

_STEP = "choices"


@dataclass(frozen=True)
class Member:
    photo: IndexedPhoto
    role: str
    """`keep`, `spare` or `version` among copies; `best` or `frame` in a scene."""
    reason: str
    differences: tuple[str, ...] = ()
    """How a copy differs from the keeper."""


@dataclass(frozen=True)
class Group:
    id: int
    kind: str
    size: int
    members: list[Member]
    """The keeper first; a scene's in shooting order. Perhaps fewer than `size`."""
    spare_bytes: int

    @property
    def best(self) -> Member:
        return next(member for member in self.members if member.role in (KEEP, BEST))


def all_groups(index: Index, kind: str, under: Sequence[Path] = ()) -> Iterator[Group]:
    return filter(None, (get_group(index, group) for group in index.links.group_ids(kind, under)))


def get_group(index: Index, group: int, members: int = -1) -> Group | None:
    """With at most so many members, the keeper or best frame always among them."""
    if not (found := index.links.summary(group)):
        return None
    known = [(seat, index.photos.get(seat.photo)) for seat in index.links.seats(group, members)]
    # People delete by this list, so it must not name a file that has gone since the last scan.
    there = [(seat, photo) for seat, photo in known if photo.matches_file()]
    if len(there) < (1 if members == 1 else 2):
        return None
    size = found.size - len(known) + len(there)
    if found.kind == SCENE:
        frames = [Member(photo, seat.role, seat.reason) for seat, photo in there]
        if all(frame.role == FRAME for frame in frames):
            frames[0] = Member(frames[0].photo, BEST, "the best frame has gone or changed")
        return Group(group, SCENE, size, frames, 0)
    if there[0][0].role != KEEP:
        copies = _without_keeper(index, [photo for _, photo in there])
        return Group(group, COPY, size, copies, 0) if len(copies) > 1 else None
    keeper = there[0][1]
    copies = [Member(keeper, KEEP, there[0][0].reason)]
    copies += [
        Member(photo, seat.role, seat.reason, how_it_differs(index, keeper, photo))
        for seat, photo in there[1:]
    ]
    gone = sum(seat.spare_bytes for seat, _ in known) - sum(seat.spare_bytes for seat, _ in there)
    return Group(group, COPY, size, copies, found.spare_bytes - gone)


def _without_keeper(index: Index, photos: Sequence[IndexedPhoto]) -> list[Member]:
    """Nothing is spare against a keeper that is not there."""
    first, reason = photos[0], "the keeper has gone or changed: scan again"
    others = [Member(p, VERSION, reason, how_it_differs(index, first, p)) for p in photos[1:]]
    return [Member(first, KEEP, reason), *(other for other in others if other.differences)]


def how_it_differs(index: Index, photo: IndexedPhoto, copy: IndexedPhoto) -> tuple[str, ...]:
    """Words for how `copy` differs from `photo`. Empty if the two were never found to be copies."""
    if content_of(photo) == content_of(copy):
        return Difference.IDENTICAL.words
    link = index.links.between(content_of(photo), content_of(copy))
    if not link or link.kind != COPY:
        return ()
    return ("same shot",) if are_raw_and_developed(photo.path, copy.path) else link.theirs.words


def choose_keeper(library: Storage, photo: IndexedPhoto, compare: Compare | None = None) -> None:
    """Make a member of a copy group its keeper, as a step of the history, until `upkin reset`."""
    journal, content = library.journal, content_of(photo)
    # On the list first: if this is killed after the journal has it, the next scan finishes it.
    library.index.links.regroup_later([photo.id])
    with journal.database.transaction():
        serial = journal.choices.add(content, photo.path, "keeper")
        journal.history.record(_STEP, photo.path, content, {"added": [serial]})
    regroup_around(library, [photo.id], compare)


def separate(library: Storage, group: int, photos: Collection[int] | None = None) -> list[Step]:
    """Take photos out of a group for good; with None, break the whole group up.

    A photo's copies leave a scene with it. The journal remembers it until `upkin reset`. Photos
    whose tags must change are touched. Each member gets a step in the history.
    """
    index, journal = library.index, library.journal
    members = [index.photos.get(seat.photo) for seat in index.links.seats(group)]
    if not (found := index.links.summary(group)):
        return []
    leaving = [photo for photo in members if photos is None or photo.id in photos]
    staying = {content_of(p) for p in members if photos is not None and p.id not in photos}
    shots = {
        content_of(photo): _shot_of(index, photo) if found.kind == SCENE else {content_of(photo)}
        for photo in members
    }
    everything = set().union(*shots.values())
    index.links.regroup_later(photo.id for photo in members)
    said: dict[int, dict[str, Any]] = {
        photo.id: {"content": content_of(photo).hex(), "parted": []} for photo in members
    }
    with journal.database.transaction(), journal.history.run("not the same"):
        for photo in leaving:
            if (own := content_of(photo)) in staying:  # It has an identical twin, which stays.
                said[photo.id]["added"] = [journal.choices.add(own, photo.path, "apart")]
                continue
            others = everything - shots[own]
            for content in shots[own]:
                new = (others or {content}) - journal.apart_from(content)
                journal.keep_apart(content, new)
                said[photo.id]["parted"] += [(content.hex(), other.hex()) for other in sorted(new)]
        steps = [
            journal.history.record(_STEP, photo.path, content_of(photo), said[photo.id])
            for photo in members
        ]
    regroup_around(library, [photo.id for photo in members])
    return steps


def _shot_of(index: Index, photo: IndexedPhoto) -> set[bytes]:
    group = index.links.groups_of(photo.id).get(COPY)
    seats: list[Seat] = index.links.seats(group) if group else []
    return {content_of(photo), *(content_of(index.photos.get(seat.photo)) for seat in seats)}


def forget_choices(library: Storage, photo: IndexedPhoto) -> None:
    """Forget "not the same" and a choice of keeper. The next linking regroups around the photo."""
    journal, content = library.journal, content_of(photo)
    choices = [each for each in journal.choices.of(content) if each.path == photo.path]
    if choices or journal.apart_from(content):
        library.index.links.regroup_later([photo.id])
        with journal.database.transaction():
            data = {
                "joined": sorted(other.hex() for other in journal.apart_from(content)),
                "removed": [(each.serial, each.choice) for each in choices],
            }
            journal.history.record(_STEP, photo.path, content, data)
            journal.forget_apart(content)
            for each in choices:
                journal.choices.remove(each.serial)


def take_back(library: Storage, steps: Sequence[Step]) -> None:
    """Undo the steps of the functions above, and nothing that the user said before or since."""
    index, journal = library.index, library.journal
    # A file that has been saved again since has passed what was said on to its new content.
    versions: dict[str, set[bytes]] = {}
    for step in steps:
        versions.setdefault(step.data.get("content", ""), set()).add(step.content)
    parted: dict[bytes, set[bytes]] = {}
    for pair in (pair for step in steps for pair in step.data.get("parted", ())):
        ours, theirs = ({bytes.fromhex(each), *versions.get(each, ())} for each in pair)
        for content in ours:
            parted.setdefault(content, set()).update(theirs)
    contents = {step.content for step in steps}
    photos = [photo.id for content in contents for photo in index.photos.with_content(content)]
    index.links.regroup_later(photos)
    with journal.database.transaction():
        for content, others in parted.items():
            kept = journal.apart_from(content) - others
            journal.forget_apart(content)
            journal.keep_apart(content, kept)
        for step in steps:
            journal.keep_apart(step.content, map(bytes.fromhex, step.data.get("joined", ())))
            for serial in step.data.get("added", ()):
                journal.choices.remove(serial)
            for serial, choice in step.data.get("removed", ()):
                journal.choices.restore(step.content, Choice(serial, step.path, choice))
    regroup_around(library, photos)

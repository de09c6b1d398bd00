"""The groups as people see them, and their word that something is "not the same"."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from upkin.library.index import Index
from upkin.library.library import Library
from upkin.library.photo import IndexedPhoto
from upkin.linking.files import are_raw_and_developed, content_of
from upkin.linking.regroup import regroup_around
from upkin.similarity.link import COPY, SCENE, Difference, Link

KINDS = (COPY, SCENE)
_PAGE = 500

Parting = tuple[bytes, bytes]


@dataclass(frozen=True)
class Member:
    photo: IndexedPhoto
    differences: tuple[str, ...]
    """In a copy group, how it differs from the best version. Empty for that, and in a scene."""


@dataclass(frozen=True)
class Group:
    id: int
    kind: str
    size: int
    members: list[Member]
    """The best version first; in a scene, that of the central shot. Perhaps fewer than `size`."""


def list_groups(
    index: Index, kind: str, *, after: int = 0, limit: int = 50, members: int = -1
) -> list[Group]:
    """A page: the next groups with an id above `after`, each with at most so many members."""
    groups = (get_group(index, group, members) for group in index.links.page(kind, after, limit))
    return [group for group in groups if group]


def all_groups(index: Index, kind: str) -> Iterator[Group]:
    after = 0
    while page := list_groups(index, kind, after=after, limit=_PAGE):
        yield from page
        after = page[-1].id


def get_group(index: Index, group: int, members: int = -1) -> Group | None:
    found = index.links.kind_and_size(group)
    known = [index.photos.get(photo) for photo in index.links.ranked_members(group, members)]
    # People delete by this list, so it must not name a file that has gone since the last scan.
    photos = [photo for photo in known if photo.matches_file()]
    if not found or len(photos) < (1 if members == 1 else 2):
        return None
    kind, size = found
    size -= len(known) - len(photos)
    best, *others = photos
    if kind == SCENE:
        return Group(group, kind, size, [Member(photo, ()) for photo in photos])
    words = (how_it_differs(index, best, other) for other in others)
    copies = [Member(other, how) for other, how in zip(others, words, strict=True) if how]
    return Group(group, kind, size, [Member(best, ()), *copies]) if copies or not others else None


def how_it_differs(index: Index, photo: IndexedPhoto, copy: IndexedPhoto) -> tuple[str, ...]:
    """Words for how `copy` differs from `photo`. Empty if the two were never found to be copies."""
    if content_of(photo) == content_of(copy):
        return Difference.IDENTICAL.words
    stored = index.links.between(content_of(photo), content_of(copy))
    if not stored or (link := Link.stored(stored)).kind != COPY:
        return ()
    return ("same shot",) if are_raw_and_developed(photo.path, copy.path) else link.theirs.words


def separate(library: Library, group: int, photos: Collection[int] | None = None) -> list[Parting]:
    """Take photos out of a group for good; with None, break the whole group up.

    Files with the same bytes leave together, and so do a photo's copies when it leaves a scene.
    The journal remembers it until `upkin reset`. Photos whose tags must change are touched.
    Returns what `rejoin` needs to take it back.
    """
    index = library.index
    members = [index.photos.get(photo) for photo in index.links.ranked_members(group)]
    if not (found := index.links.kind_and_size(group)):
        return []
    parts: dict[object, set[bytes]] = {}
    leaving = set()
    for photo in members:
        shot = index.links.groups_of(photo.id).get(COPY) if found[0] == SCENE else None
        parts.setdefault(shot or content_of(photo), set()).add(content_of(photo))
        if photos is None or photo.id in photos:
            leaving.add(shot or content_of(photo))
    # On the list first: if this is killed after the journal has it, the next scan finishes it.
    index.links.regroup_later(photo.id for photo in members)
    partings = []
    with library.journal.database.transaction():
        for key in leaving:
            others = {content for k, part in parts.items() if k != key for content in part}
            for content in parts[key]:
                new = (others or {content}) - library.journal.apart_from(content)
                library.journal.keep_apart(content, new)
                partings += [(content, other) for other in new]
    regroup_around(library, [photo.id for photo in members])
    return partings


def rejoin(library: Library, partings: Collection[Parting]) -> None:
    """Take back one `separate`, and nothing that the user said before it."""
    index, journal = library.index, library.journal
    parted: dict[bytes, set[bytes]] = {}
    for content, other in partings:
        parted.setdefault(content, set()).add(other)
    photos = [photo.id for content in parted for photo in index.photos.with_content(content)]
    index.links.regroup_later(photos)
    with journal.database.transaction():
        for content, others in parted.items():
            kept = journal.apart_from(content) - others
            journal.forget_apart(content)
            journal.keep_apart(content, kept)
    regroup_around(library, photos)

"""The library a page at a time, for the review page. Each call is quick however large it is."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from upkin import indexing, linking, sync
from upkin.api.base import AnyPath, Base, as_path, operation
from upkin.core.errors import UpkinError
from upkin.core.orientation import Orientation
from upkin.library import shortlists
from upkin.library.following import change_stamp, forget_scanned, scanned_folders
from upkin.library.history import Run
from upkin.library.index import Index
from upkin.library.photo import IndexedPhoto
from upkin.library.shortlists import TURN_LISTS, Page, PhotoList
from upkin.library.storage import Storage, open_storage
from upkin.linking.shared_folders import FolderPair, folder_pairs
from upkin.photos.paths import canonical
from upkin.photos.walk import has_entries

if TYPE_CHECKING:
    from upkin.metadata.annotations import Annotations

_SAMPLES = 4


class PhotoInfo(NamedTuple):
    id: int
    key: str
    """Its id and the start of its content: it misses once the file holds something else."""
    path: str
    folder: str
    name: str
    size: int
    format: str
    width: int
    """Of the stored pixels, like `height`."""
    height: int
    shown: Orientation
    """Once its gallery has done what waits for it."""
    suggested: Orientation
    status: str
    turn: int
    confidence: float
    decided: str | None
    waits_for: str | None
    """The gallery that has yet to turn it."""
    indexed: IndexedPhoto

    @classmethod
    def of(cls, library: Storage, photo: IndexedPhoto) -> Self:
        assert photo.analysis
        analysis, now, shown = (
            photo.analysis,
            photo.standing,
            sync.embed.heading_for(library, photo),
        )
        path = str(photo.path)
        return cls(
            *(photo.id, f"{photo.id}-{analysis.content[:6].hex()}", path, *os.path.split(path)),
            *(photo.size, analysis.format, analysis.width, analysis.height),
            shown=shown,
            suggested=photo.shown.turned(photo.shown.turn_to(analysis.upright)),
            status=now.status,
            turn=now.turn,
            confidence=now.confidence,
            decided=now.decided,
            waits_for=now.pending if shown != photo.shown else None,
            indexed=photo,
        )


class MemberInfo(NamedTuple):
    photo: PhotoInfo
    role: str
    reason: str


class GroupInfo(NamedTuple):
    id: int
    kind: str
    size: int
    spares: int
    spare_bytes: int
    members: list[MemberInfo]
    """Perhaps fewer than `size`."""
    best: MemberInfo


class Counts(NamedTuple):
    photos: int
    confident: int
    doubtful: int
    upright: int
    """Doubtful, with upright as the best guess."""
    turned: int
    dismissed: int
    unreadable: int
    to_embed: int
    spares: int
    spare_bytes: int
    scenes: int


class RunInfo(NamedTuple):
    run: Run
    paths: list[str]
    """The first few."""
    photos: list[PhotoInfo]
    """Those of them that are in the library now."""


class ScannedFolder(NamedTuple):
    path: str
    reachable: bool


class Browsing(Base):
    """A list's `start` is 0, or the `next` or `previous` of one of its pages.

    The ids in `stays` keep their place on a page although they have left the list.
    """

    def stamp(self) -> str:
        """Differs once any program has changed the library."""
        return change_stamp()

    @operation
    def counts(self) -> Counts:
        with open_storage() as library:
            index = library.index
            lists = (*TURN_LISTS, "unreadable", "to_embed")
            copies = index.links.totals("copy")
            return Counts(
                photos=shortlists.count_photos(index),
                **{name: PhotoList(index, name).count() for name in lists},
                spares=copies.spares,
                spare_bytes=copies.spare_bytes,
                scenes=index.links.count_groups("scene"),
            )

    @operation
    def photos(self, ids: Iterable[int]) -> list[PhotoInfo]:
        """Those that are still there."""
        with open_storage() as library:
            return _infos(library, ids)

    def photo(self, key: str) -> PhotoInfo | None:
        number = key.partition("-")[0]
        found = self.photos([int(number)]) if number.isdecimal() and len(number) < 19 else []
        return found[0] if found and found[0].key == key else None

    @operation
    def photo_at(self, path: AnyPath) -> PhotoInfo | None:
        """None unless the file is as the last scan found it."""
        with open_storage() as library:
            photo = library.index.photos.at(canonical(as_path(path)))
            return PhotoInfo.of(library, photo) if photo and photo.matches_file() else None

    @operation
    def list_photos(
        self, name: str, *, start: int = 0, size: int, stays: Collection[int] = ()
    ) -> Page[PhotoInfo]:
        """`name` is one of `TURN_LISTS`."""
        with open_storage() as library:
            page = PhotoList(library.index, name).page(start, size, stays)
            return Page(_infos(library, page.items), *page[1:])

    @operation
    def list_unreadable(self, *, start: int = 0, size: int) -> Page[IndexedPhoto]:
        with open_storage() as library:
            page = PhotoList(library.index, "unreadable").page(start, size)
            return Page(list(map(library.index.photos.get, page.items)), *page[1:])

    @operation
    def find_photos(self, text: str, *, start: int = 0, size: int) -> Page[PhotoInfo]:
        """Those with every word of `text` in their folder or name, whatever case and accents."""
        with open_storage() as library:
            page = shortlists.find_photos(library.index, text, start, size)
            return Page(_infos(library, page.items), *page[1:])

    @operation
    def list_groups(
        self,
        kind: str,
        *,
        order: str = "found",
        folder: str = "",
        pair: str = "",
        start: int = 0,
        size: int,
        stays: Sequence[int] = (),
        members: int = -1,
    ) -> Page[GroupInfo]:
        """In the `order` of `space`, `size` or as `found`.

        With `folder`, only those with a file in a folder that has its words. With the key of a
        `pair` from `shared_folders`, only those with one of its spares.
        """
        with open_storage() as library:
            index, among = library.index, None
            if pair:
                among = set(_spares(index, folder, pair, "group_id"))
            elif folder:
                among = shortlists.groups_in_folders(index, kind, folder)
            page = shortlists.group_page(index, kind, order, among, start, size, stays)
            groups = (_group(library, group, members) for group in page.items)
            return Page(list(filter(None, groups)), *page[1:])

    @operation
    def group(self, group: int, *, members: int = -1) -> GroupInfo | None:
        with open_storage() as library:
            return _group(library, group, members)

    @operation
    def group_of(self, photo: PhotoInfo, kind: str, *, members: int = -1) -> GroupInfo | None:
        with open_storage() as library:
            return _group(library, library.index.links.groups_of(photo.id).get(kind, 0), members)

    @operation
    def annotations(
        self, photos: Iterable[PhotoInfo], patience: float | None = None
    ) -> tuple[dict[int, "Annotations"], bool]:
        """By id: what its gallery, else its sidecar, else the file holds. And whether that is all.

        Files that take more than `patience` seconds to read are there for a later call.
        """
        return self._annotations.read([photo.indexed for photo in photos], patience)

    @cached_property
    def _annotations(self) -> "indexing.annotations.AnnotationReader":
        reader = indexing.annotations.AnnotationReader(self._viewing_workers)
        self._resources.callback(vars(self).pop, "_annotations", None)
        self._resources.callback(reader.close)
        return reader

    @operation
    def shared_folders(self, folder: str = "", pair: str = "") -> list[FolderPair]:
        """Where the spares are, and their keepers. `folder` and `pair` narrow it down."""
        with open_storage() as library:
            return _pairs(library.index, folder, pair)

    @operation
    def spares(self, folder: str = "", pair: str = "", *, group: int | None = None) -> list[str]:
        """The paths of those that `shared_folders` counts, or of one group's."""
        with open_storage() as library:
            index = library.index
            if group is None:
                ids = list(_spares(index, folder, pair, "photo"))
            else:
                ids = [seat.photo for seat in index.links.seats(group) if seat.role == "spare"]
            return [str(index.photos.get(photo).path) for photo in ids]

    @operation
    def glimpses(self, count: int) -> dict[str, list[PhotoInfo]]:
        """The first few photos of each list, and of each kind of group."""
        with open_storage() as library:
            index = library.index
            ids = {name: PhotoList(index, name).first(count) for name in TURN_LISTS}
            for kind in ("copy", "scene"):
                groups = index.links.group_ids(kind, by_space=True, limit=count)
                ids[kind] = [index.links.seats(group, 1)[0].photo for group in groups]
            return {name: _infos(library, each) for name, each in ids.items()}

    @operation
    def list_runs(self, *, start: int = 0, size: int) -> Page[RunInfo]:
        """The history, newest first."""
        with open_storage() as library:
            runs = library.journal.history.runs(size + 1, start or None)
            infos = []
            for run in runs[:size]:
                paths = shortlists.first_paths(library.journal, run.run, _SAMPLES)
                ids = [photo.id for photo in map(library.index.photos.at, paths) if photo]
                infos.append(RunInfo(run, list(map(str, paths)), _infos(library, ids)))
            previous = shortlists.newer_runs(library.journal, start, size) if start else None
            return Page(infos, 0, None, previous, runs[size - 1].run if runs[size:] else None)

    @operation
    def scanned_folders(self) -> list[ScannedFolder]:
        with open_storage() as library:
            folders = scanned_folders(library.index)
        return [ScannedFolder(str(each), has_entries(each)) for each in folders]

    @operation
    def forget_folder(self, folder: AnyPath) -> int:
        """Take the photos of a scanned folder that has gone off the lists. Returns their number."""
        root = as_path(folder)
        with open_storage() as library:
            index = library.index
            if root not in scanned_folders(index) or has_entries(root):
                raise UpkinError(f"{root} is within reach. A scan of it finds what has gone.")
            listed = (index.photos.in_folder(each, ()) for each in index.photos.folders_under(root))
            gone = [photo.id for known in listed for photo in known.values() if photo.present]
            indexing.deletions.mark_gone(library, self.settings(), gone)
            forget_scanned(index, root)
        return len(gone)

    def follow_deletions(self) -> Callable[[Callable[[], bool]], list[Path]]:
        """A function to call now and then, which takes deleted files off the lists.

        It returns those that are back, for `scan`. Its argument is called between folders, and ends
        the call by returning True.
        """
        deletions = indexing.deletions.Deletions()

        @operation
        def look(give_way: Callable[[], bool]) -> list[Path]:
            with open_storage() as library:
                return deletions.look(library, self.settings(), give_way)

        return look


def _infos(library: Storage, ids: Iterable[int]) -> list[PhotoInfo]:
    found = (library.index.photos.select("id = ? AND usable", (photo,)) for photo in ids)
    return [PhotoInfo.of(library, photo) for each in found for photo in each]


def _group(library: Storage, number: int, limit: int) -> GroupInfo | None:
    if not (group := linking.groups.get_group(library.index, number, limit)):
        return None
    members = [
        MemberInfo(PhotoInfo.of(library, each.photo), each.role, each.reason)
        for each in group.members
    ]
    seats = library.index.links.seats(number) if group.spare_bytes else []
    spares = sum(seat.role == "spare" for seat in seats)
    best = members[group.members.index(group.best)]
    return GroupInfo(group.id, group.kind, group.size, spares, group.spare_bytes, members, best)


def _pairs(index: Index, folder: str, key: str) -> list[FolderPair]:
    pairs = folder_pairs(shortlists.shared_folders(index, folder), scanned_folders(index))
    return [pair for pair in pairs if key in ("", pair.key)]


def _spares(index: Index, folder: str, key: str, column: str) -> Iterable[int]:
    parts = [part for pair in _pairs(index, folder, key) for part in pair.parts]
    return shortlists.spares_in(index, parts, column)

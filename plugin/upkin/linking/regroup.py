"""Working out anew the groups around photos that have changed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from upkin import linking
from upkin.library.links import Looks, Seat
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import Storage
from upkin.linking import roles
from upkin.linking.files import are_several, content_of, one_name_each
from upkin.linking.roles import File
from upkin.photos.companions import are_raw_and_developed, shot_name
from upkin.photos.names import is_raw
from upkin.similarity.grouping import copy_groups, inherit_ids, missing_comparisons, scene_groups
from upkin.similarity.link import COPY, SCENE, Link

Compare = Callable[[Iterable[tuple[int, int]]], None]
"""Opens and links pairs of photos."""

_CHUNK = 500
_BLURRED = 0.8


def regroup(library: Storage, compare: Compare) -> None:
    """Regroup around every photo on the list, in the order of their ids."""
    inquiry = linking.circumstances.Inquiry(library)
    while photos := library.index.links.to_regroup(_CHUNK):
        _regroup(library, inquiry, photos, compare)


def regroup_around(library: Storage, photos: Sequence[int], compare: Compare | None = None) -> None:
    """Regroup at once. Without `compare`, by the links that are known."""
    _regroup(library, linking.circumstances.Inquiry(library), photos, compare)


def _regroup(
    library: Storage,
    inquiry: linking.circumstances.Inquiry,
    photos: Sequence[int],
    compare: Compare | None,
) -> None:
    asked: set[tuple[bytes, bytes]] = set()
    while True:
        with library.index.transaction():
            clusters = _clusters(library, inquiry, photos)
            missing = {
                (a, b): (cluster.photos_with[a][0].id, cluster.photos_with[b][0].id)
                for cluster in (clusters if compare else ())
                for a, b in cluster.missing_comparisons(asked)
            }
            if not (missing and compare):
                for cluster in clusters:
                    _store(library, cluster)
                return
        # Files are opened outside the transaction, so that other commands need not wait.
        asked |= missing.keys()
        compare(missing.values())


class _Cluster:
    """All photos that one is tied to, however loosely: by bytes, links or a former group."""

    def __init__(
        self, library: Storage, inquiry: linking.circumstances.Inquiry, start: int
    ) -> None:
        self._index, self._journal, self._inquiry = library.index, library.journal, inquiry
        self.photos: dict[int, IndexedPhoto] = {}
        self.photos_with: dict[bytes, list[IndexedPhoto]] = {}
        """The usable photos with each content, but for those that the user has taken out."""
        self.last: dict[tuple[int, str], tuple[int, bool]] = {}
        """By photo and kind: its last group, and whether it is still in it."""
        self.groups: dict[int, str] = {}
        self._chosen: dict[int, int] = {}
        """By photo: the serial of the user's last choice of it as keeper."""
        self._stored: dict[bytes, dict[bytes, Link]] = {}
        self._loaded: set[bytes] = set()
        self._waiting = [self._index.photos.get(start)]
        while self._waiting:
            if (photo := self._waiting.pop()).id not in self.photos:
                self._meet(photo)
        self.links = {
            content: {
                other: link
                for other, link in self._stored[content].items()
                if other != content and other in self.photos_with
            }
            for content in self.photos_with
        }
        self.apart = {content: self._journal.apart_from(content) for content in self.photos_with}

    @cached_property
    def in_copies(self) -> list[IndexedPhoto]:
        """The photos that have a twin or a copy. Only their circumstances matter."""
        return [
            photo
            for content, photos in self.photos_with.items()
            if len(photos) > 1 or any(link.kind == COPY for link in self.links[content].values())
            for photo in photos
        ]

    def missing_comparisons(self, asked: set[tuple[bytes, bytes]]) -> Iterator[tuple[bytes, bytes]]:
        yield from missing_comparisons(self._ranked, self.links, asked)
        for shot in self._shots if self._chosen else ():
            keeper = content_of(shot[0].photo)
            others = {content_of(file.photo) for file in shot} - {keeper, *self.links[keeper]}
            yield from {(keeper, other) for other in others} - asked

    def grouped(self) -> dict[str, list[list[Seat]]]:
        shots = [[file.photo for file in shot] for shot in self._shots]
        contents = [list(dict.fromkeys(map(content_of, shot))) for shot in shots]
        copies = [
            roles.copy_seats(
                files, self.links[pictures[0]], chosen=files[0].photo.id in self._chosen
            )
            for files, pictures in zip(self._shots, contents, strict=True)
            if (len(pictures) > 1 or self._has_duplicates(pictures[0]))
            and are_several([[file.photo] for file in files])
        ]
        scenes = [
            self._scene_seats([shots[shot] for shot in scene])
            for scene in scene_groups(contents, self.links, self.apart)
        ]
        return {
            kind: sorted((seats for seats in groups if len(seats) > 1), key=min)
            for kind, groups in ((COPY, copies), (SCENE, scenes))
        }

    @cached_property
    def _files(self) -> dict[bytes, list[File]]:
        """The files with each content, the best first."""
        return {
            content: sorted(
                (File(photo, self._inquiry.about(photo)) for photo in one_name_each(photos)),
                key=roles.file_rank,
            )
            for content, photos in self.photos_with.items()
        }

    @cached_property
    def _ranked(self) -> list[bytes]:
        files, links = self._files, self.links
        return sorted(files, key=lambda each: roles.picture_rank(files[each][0], links[each]))

    @cached_property
    def _shots(self) -> list[list[File]]:
        """The files of each exposure, the keeper first."""
        shots = []
        for contents in copy_groups(self._ranked, self.links, self.apart):
            for part in self._raw_and_developed(contents):
                files = [file for content in part for file in self._files[content]]
                keeper = max(files, key=lambda file: self._chosen.get(file.photo.id, 0))
                shots.append([keeper, *(file for file in files if file is not keeper)])
        return shots

    def _raw_and_developed(self, contents: list[bytes]) -> list[list[bytes]]:
        """Part a RAW from its own JPEG if that has twins, which are spare against it alone."""
        paths = {content: self._files[content][0].photo.path for content in contents}
        raws = [content for content in contents if is_raw(paths[content].name)]
        if not any(
            are_raw_and_developed(raw.photo.path, file.photo.path)
            for raw in (self._files[raws[0]] if raws else ())
            for content in contents
            if len(self._files[content]) > 1
            for file in self._files[content]
        ):
            return [contents]
        return [raws, *copy_groups([c for c in contents if c not in raws], self.links, self.apart)]

    def _scene_seats(self, shots: Sequence[Sequence[IndexedPhoto]]) -> list[Seat]:
        """One file for each shot, in the order in which they were taken."""
        raws = {shot_name(p.path) for shot in shots for p in shot if is_raw(p.path.name)}
        frames = [
            shot[0]
            for shot in shots
            if is_raw(shot[0].path.name) or raws.isdisjoint(shot_name(p.path) for p in shot)
        ]
        looks = {p.id: self._index.links.looks(content_of(p)) or Looks() for p in frames}
        frames.sort(key=lambda p: (looks[p.id].taken is None, looks[p.id].taken or 0, p.path))
        best = max(frames, key=lambda photo: looks[photo.id].sharpness * looks[photo.id].lighting)
        top = looks[best.id]
        sharpest = all(each.sharpness <= top.sharpness for each in looks.values())
        seats = []
        for photo in frames:
            _, sharpness, lighting, *_ = looks[photo.id]
            faults = {
                "less sharp": sharpness < _BLURRED * top.sharpness,
                "less well exposed": lighting < _BLURRED * top.lighting,
            }
            reason = " and ".join(fault for fault, holds in faults.items() if holds)
            if photo is best:
                reason = "the sharpest" if sharpest else "the best exposed of the sharp frames"
            role = roles.BEST if photo is best else roles.FRAME
            seats.append(Seat(photo.id, role, reason or "nearly as good as the best"))
        return seats

    def _has_duplicates(self, content: bytes) -> bool:
        return content in self._stored[content] and content not in self.apart[content]

    def _meet(self, photo: IndexedPhoto) -> None:
        self.photos[photo.id] = photo
        for kind, group, held in self._index.links.memberships(photo.id):
            self.last[photo.id, kind] = group, held
            if group not in self.groups:
                self.groups[group] = kind
                mates = self._index.links.past_and_present(group)
                self._waiting += [self._index.photos.get(m) for m in mates if m not in self.photos]
        if not photo.analysis:
            return
        self._load(content := photo.analysis.content)
        if content not in self._stored:
            self._stored[content] = self._index.links.links_from(content)
            for other in self._stored[content]:
                self._load(other)

    def _load(self, content: bytes) -> None:
        if content in self._loaded:
            return
        self._loaded.add(content)
        photos = self._index.photos.with_content(content)
        self._waiting += photos
        choices = self._journal.choices.of(content)
        apart = {path for _, path, choice in choices if choice == "apart"}
        if usable := [photo for photo in photos if photo.usable and photo.path not in apart]:
            self.photos_with[content] = usable
        elif not photos:
            self._index.links.forget(content)
        keepers = {path: serial for serial, path, choice in choices if choice == "keeper"}
        self._chosen |= {photo.id: keepers[photo.path] for photo in usable if photo.path in keepers}


def _clusters(
    library: Storage, inquiry: linking.circumstances.Inquiry, photos: Sequence[int]
) -> list[_Cluster]:
    met: set[int] = set()
    clusters = []
    for photo in photos:
        if photo not in met:
            clusters.append(_Cluster(library, inquiry, photo))
            met.update(clusters[-1].photos)
    inquiry.look_up([photo for cluster in clusters for photo in cluster.in_copies])
    return clusters


def _store(library: Storage, cluster: _Cluster) -> None:
    links = library.index.links
    changed = links.take_to_regroup(list(cluster.photos))
    before = {group: links.seats(group) for group in cluster.groups}
    for kind, groups in cluster.grouped().items():
        former = [
            [cluster.last[seat.photo, kind] for seat in seats if (seat.photo, kind) in cluster.last]
            for seats in groups
        ]
        after: dict[int, list[Seat]] = {old: [] for old, k in cluster.groups.items() if k == kind}
        for group, seats in zip(inherit_ids(former), groups, strict=True):
            after[group or links.new_group(kind)] = seats
        for group, seats in after.items():
            if seats != before.get(group) or any(seat.photo in changed for seat in seats):
                links.set_members(kind, group, seats)
                library.index.photos.touch(seat.photo for seat in [*before.get(group, ()), *seats])

"""Working out anew the groups around photos that have changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from upkin.library.library import Library
from upkin.library.photo import IndexedPhoto
from upkin.linking.files import are_several, one_name_each
from upkin.photos.names import is_raw
from upkin.similarity.grouping import copy_groups, inherit_ids, missing_comparisons, scene_groups
from upkin.similarity.link import COPY, SCENE, Difference, Link

_CHUNK = 500


def regroup(library: Library, compare: Callable[[Iterable[tuple[int, int]]], None]) -> None:
    """Regroup around every photo on the list. `compare` links the pairs that are yet unknown."""
    index = library.index
    asked: set[tuple[bytes, bytes]] = set()
    while index.links.to_regroup(1):
        with index.transaction():
            clusters = list(_clusters(library, index.links.to_regroup(_CHUNK)))
            missing = {
                pair: (cluster.files[pair[0]][0].id, cluster.files[pair[1]][0].id)
                for cluster in clusters
                for pair in missing_comparisons(cluster.ranked, cluster.links, asked)
            }
            if not missing:
                for cluster in clusters:
                    _store(library, cluster)
        # Files are opened outside the transaction, so that other commands need not wait.
        asked = asked | missing.keys() if missing else set()
        compare(missing.values())


def regroup_around(library: Library, photos: Sequence[int]) -> None:
    """Regroup at once, by the links that are known."""
    with library.index.transaction():
        for cluster in list(_clusters(library, photos)):
            _store(library, cluster)


class _Cluster:
    """All photos that one is tied to, however loosely: by bytes, links or a former group."""

    def __init__(self, library: Library, start: int) -> None:
        self._index = index = library.index
        self.photos: dict[int, IndexedPhoto] = {}
        self.files: dict[bytes, list[IndexedPhoto]] = {}
        """The usable photos with each content."""
        self.last: dict[tuple[int, str], tuple[int, bool]] = {}
        """By photo and kind: its last group, and whether it is still in it."""
        self.groups: dict[int, str] = {}
        self._stored: dict[bytes, dict[bytes, Link]] = {}
        self._loaded: set[bytes] = set()
        self._waiting = [index.photos.get(start)]
        while self._waiting:
            if (photo := self._waiting.pop()).id not in self.photos:
                self._meet(photo)
        self.links = {
            content: {
                other: link
                for other, link in self._stored[content].items()
                if other != content and other in self.files
            }
            for content in self.files
        }
        self.apart = {content: library.journal.apart_from(content) for content in self.files}

    @cached_property
    def ranked(self) -> list[bytes]:
        return sorted(self.files, key=self._rank)

    def grouped(self) -> dict[str, list[list[int]]]:
        """The groups of each kind, as photos with the best first."""
        names = {content: one_name_each(photos) for content, photos in self.files.items()}
        shots = copy_groups(self.ranked, self.links, self.apart)
        files = [[photo for content in shot for photo in names[content]] for shot in shots]
        copies = [
            photos
            for shot, photos in zip(shots, files, strict=True)
            if (len(shot) > 1 or self._has_duplicates(shot[0]))
            and are_several([[photo] for photo in photos])
        ]
        scenes = [
            [photo for shot in scene for photo in files[shot]]
            for scene in scene_groups(shots, self.links, self.apart)
            if are_several([files[shot] for shot in scene])
        ]
        return {
            kind: sorted(([photo.id for photo in group] for group in groups), key=min)
            for kind, groups in ((COPY, copies), (SCENE, scenes))
        }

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
            links = self._index.links.links_from(content)
            self._stored[content] = {other: Link.stored(link) for other, link in links.items()}
            for other in links:
                self._load(other)

    def _load(self, content: bytes) -> None:
        if content in self._loaded:
            return
        self._loaded.add(content)
        photos = self._index.photos.with_content(content)
        self._waiting += photos
        if usable := [photo for photo in photos if photo.usable]:
            self.files[content] = usable
        elif not photos:
            self._index.links.forget(content)

    def _rank(self, content: bytes) -> tuple[object, ...]:
        """The best version is the lesser of none, then RAW, then has most pixels and bytes."""
        photo = self.files[content][0]
        assert photo.analysis
        flaws = Difference(0)
        for link in self.links[content].values():
            flaws |= link.ours
        return (
            Difference.LESSER in flaws,
            not is_raw(photo.path.name),
            -photo.analysis.width * photo.analysis.height,
            Difference.STRIPPED in flaws,
            -photo.size,
            photo.id,
        )


def _clusters(library: Library, photos: Sequence[int]) -> Iterator[_Cluster]:
    met: set[int] = set()
    for photo in photos:
        if photo not in met:
            cluster = _Cluster(library, photo)
            met.update(cluster.photos)
            yield cluster


def _store(library: Library, cluster: _Cluster) -> None:
    links = library.index.links
    changed = links.take_to_regroup(list(cluster.photos))
    before = {group: links.ranked_members(group) for group in cluster.groups}
    for kind, groups in cluster.grouped().items():
        former = [[cluster.last[p, kind] for p in g if (p, kind) in cluster.last] for g in groups]
        after: dict[int, list[int]] = {old: [] for old, k in cluster.groups.items() if k == kind}
        for group, photos in zip(inherit_ids(former), groups, strict=True):
            after[group or links.new_group(kind)] = photos
        for group, photos in after.items():
            if photos != before.get(group) or not changed.isdisjoint(photos):
                links.set_members(kind, group, photos)
                library.index.photos.touch([*before.get(group, ()), *photos])

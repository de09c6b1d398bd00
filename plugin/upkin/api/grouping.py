"""Groups of copies, and of shots of one scene."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple, Self

from upkin import linking, sync
from upkin.api.base import AnyPath, AnyPaths, Base, as_path, as_paths, operation
from upkin.core.errors import UpkinError
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import open_storage
from upkin.photos.paths import all_canonical, canonical

KINDS = ("copy", "scene")


class Group(NamedTuple):
    """The lists are in the order of `paths`."""

    id: int
    kind: str
    paths: list[str]
    """The keeper first; a scene's in shooting order."""
    best: str
    """The keeper, or the scene's best frame."""
    roles: list[str]
    """`keep`, `spare` or `version` among copies; `best` or `frame` in a scene."""
    reasons: list[str]
    differences: list[tuple[str, ...]]
    """How each copy differs from the keeper."""
    spare_bytes: int
    photos: list[IndexedPhoto]

    @classmethod
    def of(cls, group: linking.groups.Group) -> Self:
        members = group.members
        return cls(
            group.id,
            group.kind,
            [str(member.photo.path) for member in members],
            str(group.best.photo.path),
            [member.role for member in members],
            [member.reason for member in members],
            [member.differences for member in members],
            group.spare_bytes,
            [member.photo for member in members],
        )


class Grouping(Base):
    @operation
    def groups(self, paths: AnyPaths = (), *, kind: str | None = None) -> list[Group]:
        """The groups, or those with a member under `paths`, as far as the files are unchanged."""
        if kind not in (None, *KINDS):
            raise UpkinError(f'`kind` is {kind!r}. Make it "copy" or "scene".')
        under = all_canonical(as_paths(paths))
        for path in under:
            path.stat()
        with open_storage() as library:
            return [
                Group.of(group)
                for each in ([kind] if kind else KINDS)
                for group in linking.groups.all_groups(library.index, each, under)
            ]

    @operation
    def count_groups(self, kind: str, paths: AnyPaths = ()) -> int:
        """As of the last scan, without a look at the files."""
        with open_storage() as library:
            return library.index.links.totals(kind, all_canonical(as_paths(paths))).groups

    @operation
    def keep(self, path: AnyPath) -> Group:
        """Make a file the keeper of its copy group. It is a run of the history."""
        with open_storage() as library:
            index, photo = library.index, library.index.photos.at(canonical(as_path(path)))
            if not (photo and photo.matches_file()):
                raise UpkinError(f"{path} is no photo that a scan has met. Scan its folder first.")
            if "copy" not in index.links.groups_of(photo.id):
                raise UpkinError(f"{path} is in no group of copies.")
            compare = partial(linking.pairs.compare_distant_copies, index, workers=self._workers)
            with sync.decide.Decider(library, self.settings()) as decider:
                decider.keep(photo, compare)
            group = linking.groups.get_group(index, index.links.groups_of(photo.id).get("copy", 0))
            if not group:
                raise UpkinError(f"The copies of {path} have gone. Scan their folders again.")
            return Group.of(group)

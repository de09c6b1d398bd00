"""Groups of copies, and of shots of one scene."""

from typing import NamedTuple

from upkin import linking
from upkin.api.base import Base, operation
from upkin.core.errors import UpkinError
from upkin.library.library import open_library
from upkin.library.photo import IndexedPhoto

KINDS = ("copy", "scene")


class Group(NamedTuple):
    id: int
    kind: str
    paths: list[str]
    best: str
    differences: list[tuple[str, ...]]
    """How each copy differs from the best, in the order of `paths`."""
    photos: list[IndexedPhoto]


class Grouping(Base):
    @operation
    def groups(self, *, kind: str | None = None) -> list[Group]:
        """The groups whose files are still as the last scan found them."""
        if kind not in (None, *KINDS):
            raise UpkinError(f'`kind` is {kind!r}. Make it "copy" or "scene".')
        groups = []
        with open_library() as library:
            for each in [kind] if kind else KINDS:
                for group in linking.groups.all_groups(library.index, each):
                    photos = [member.photo for member in group.members]
                    paths = [str(photo.path) for photo in photos]
                    differences = [member.differences for member in group.members]
                    groups.append(Group(group.id, each, paths, paths[0], differences, photos))
        return groups

    @operation
    def count_groups(self, kind: str) -> int:
        """As of the last scan, without a look at the files."""
        with open_library() as library:
            return library.index.links.count_groups(kind)

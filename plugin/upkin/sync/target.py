"""What a photo's sidecar, or its record in the host that owns it, should hold."""

import os
from dataclasses import dataclass, replace
from typing import Self

from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.library.index import Index
from upkin.library.photo import Change, IndexedPhoto
from upkin.sync.rules import Memory, standing_in
from upkin.sync.views import View

_MOST_LINKS = 100
"""A sidecar lists no more of a group than this."""


@dataclass(frozen=True)
class Wanted:
    tags: frozenset[str]
    links: tuple[str, ...]
    recorded: str | None

    @classmethod
    def as_it_is(cls, view: View) -> Self:
        return cls(view.own_tags, view.sidecar.fields.links if view.sidecar else (), view.recorded)

    def differences(self, view: View) -> tuple[str, ...]:
        now = self.as_it_is(view)
        tags = (self.tags, self.links) != (now.tags, now.links)
        return ("tags",) * tags + ("turn",) * (self.recorded != now.recorded)

    def adding_nothing(self, view: View) -> Self:
        """For a user who has not asked for tags: outdated ones go, and no new one comes."""
        tags = self.tags & view.own_tags
        grouped = any(load_manifest().tags.kind(tag) != "turn" for tag in tags)
        return replace(self, tags=tags, links=self.as_it_is(view).links if grouped else ())

    def as_change(self, view: View) -> Change:
        return Change(
            add=tuple(sorted(self.tags - view.own_tags)),
            remove=tuple(sorted(view.own_tags - self.tags)),
            turns=self.recorded != view.recorded,
            orientation=Orientation.from_exif(self.recorded) if self.recorded else None,
        )


def all_wanted(
    index: Index, photo: IndexedPhoto, view: View, memory: Memory, scene_tags: bool
) -> Wanted:
    assert photo.analysis
    names = load_manifest().tags
    tags = set()
    now = standing_in(view, memory, photo.analysis)
    if now.turn and not now.decided:
        tags.add(names.for_turn(now.turn) if now.status == "turn" else names.check)
    linked: set[int] = set()
    for kind, group in index.links.groups_of(photo.id).items():
        if kind not in memory.decisions.removed and (kind == "copy" or scene_tags):
            tags.add(names.for_group(kind, group))
            if view.sidecar:
                linked.update(index.links.members(kind, group, _MOST_LINKS))
    paths = [index.photos.get(other).path for other in linked - {photo.id}]
    links = sorted(
        os.path.relpath(path, photo.path.parent).replace(os.sep, "/")
        for path in paths
        if path.drive == photo.path.drive
    )
    return Wanted(frozenset(tags), tuple(links), _recorded(memory, view))


def _recorded(memory: Memory, view: View) -> str | None:
    turn = memory.turn
    if turn is None or turn.state == "done":
        return view.recorded
    return turn.field_before if turn.state == "undoing" else str(turn.after.value)

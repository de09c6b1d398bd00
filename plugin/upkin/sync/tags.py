"""Which tags a photo gets and why, with all else that its sidecar or its host should hold."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.library.index import Index
from upkin.library.photo import Change, IndexedPhoto, Standing
from upkin.sync.rules import Entry, field_for, standing
from upkin.sync.views import View

_MOST_LINKS = 100
"""A sidecar lists no more of a group than this."""


@dataclass(frozen=True)
class Target:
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
        grouped = any(load_manifest().tags.kind(tag) not in ("turn", "page") for tag in tags)
        return replace(self, tags=tags, links=self.as_it_is(view).links if grouped else ())

    def withdrawing_spare(self, view: View) -> Self:
        """All as it is, but for a spare tag that has become untrue: people delete by it."""
        untrue = {load_manifest().tags.spare} - self.tags
        return replace(self.as_it_is(view), tags=view.own_tags - untrue)

    def as_change(self, view: View) -> Change:
        return Change(
            add=tuple(sorted(self.tags - view.own_tags)),
            remove=tuple(sorted(view.own_tags - self.tags)),
            turns=self.recorded != view.recorded,
            orientation=Orientation.from_exif(self.recorded) if self.recorded else None,
        )


def tags_for(now: Standing, groups: Mapping[str, int], spare: bool) -> frozenset[str]:
    """One for a turn that the user has not decided on, one for each group, and one for a spare."""
    names = load_manifest().tags
    tags = {names.for_group(kind, group) for kind, group in groups.items()}
    if spare:
        tags.add(names.spare)
    if now.turn and not now.decided:
        tags.add(names.for_turn(now.turn) if now.status == "turn" else names.check)
    return frozenset(tags)


def target_for(
    index: Index, photo: IndexedPhoto, view: View, entry: Entry, scene_tags: bool
) -> Target:
    assert photo.analysis
    now = standing(entry, photo.analysis, view.on_record.shown(photo.analysis.embedded, entry.turn))
    groups = {
        kind: group
        for kind, group in index.links.groups_of(photo.id).items()
        if kind not in entry.decisions.removed and (kind == "copy" or scene_tags)
    }
    links = _links(index, photo, groups) if view.sidecar else ()
    spare = "copy" in groups and "spare" not in entry.decisions.removed
    tags = tags_for(now, groups, spare and index.links.is_spare(photo.id))
    if photo.analysis.is_page and "page" not in entry.decisions.removed:
        tags |= {load_manifest().tags.page}
    return Target(tags, links, _recorded(entry, view, photo.analysis.embedded))


def _links(index: Index, photo: IndexedPhoto, groups: Mapping[str, int]) -> tuple[str, ...]:
    linked = {other for each in groups.items() for other in index.links.members(*each, _MOST_LINKS)}
    paths = [index.photos.get(other).path for other in linked - {photo.id}]
    links = (os.path.relpath(p, photo.path.parent) for p in paths if p.drive == photo.path.drive)
    return tuple(sorted(link.replace(os.sep, "/") for link in links))


def _recorded(entry: Entry, view: View, embedded: Orientation) -> str | None:
    turn, (filed, hosted, given) = entry.turn, view.on_record
    if turn is None and hosted and given and filed == given != hosted:
        # The user has overruled our turn in a host's database, and the sidecar must not hide that.
        return None if hosted == embedded else str(hosted.value)
    if turn is None or turn.state == "done":
        return view.recorded
    return turn.field_before if turn.state == "undoing" else field_for(turn, view, embedded)

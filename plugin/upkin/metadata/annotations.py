"""What people add to a photo, whichever file or gallery holds it, and how two sets of it merge."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

_SAME_PLACE = 2e-4  # degrees: about 20 m, more than any program's rounding


@dataclass(frozen=True)
class Annotations:
    """Only what is set: no rating of 0, no empty text."""

    values: Mapping[str, str] = field(default_factory=dict)
    """`rating`: "1" to "5", or "-1" for rejected. `label`: colours in lower case, sorted, with
    commas between, such as "green,red". `pick`: "rejected", "pending" or "accepted". `date`: the
    local capture time as "2020-12-31T23:59:59", or its start. `place`: "latitude,longitude" in
    signed degrees. The rest are text: `title`, `caption`, `headline`, `creator`, `rights`, `city`
    and so on."""
    keywords: frozenset[str] = frozenset()
    """Like `Places|France|Paris`, without Upkin's tags and a gallery's internal ones."""
    faces: frozenset[str] = frozenset()
    """The names on face regions; "" for a region without one."""

    def __bool__(self) -> bool:
        return bool(self.values or self.keywords or self.faces)

    def over(self, other: Annotations) -> Annotations:
        """Both together. Where each has a value, this one's counts."""
        return Annotations(
            {**other.values, **self.values},
            self.keywords | other.keywords,
            self.faces | other.faces,
        )

    def beyond(self, other: Annotations) -> Annotations:
        """What `other` does not have, or has otherwise."""
        levels = {level for keyword in other.keywords for level in _covered_by(keyword)}
        return Annotations(
            {
                name: value
                for name, value in self.values.items()
                if name not in other.values or not _says_all(name, other.values[name], value)
            },
            self.keywords - levels,
            self.faces - other.faces - ({""} if other.faces else set()),
        )

    def conflicts(self, other: Annotations) -> list[str]:
        """The names of the values that each has, and that differ."""
        extra = self.beyond(other)
        names = [name for name in extra.values if name in other.values]
        return sorted(names) + (["faces"] if extra.faces and other.faces else [])

    def names(self) -> list[str]:
        """What is set, in words."""
        return [*self.values, *["keywords"] * bool(self.keywords), *["faces"] * bool(self.faces)]

    def to_json(self) -> dict[str, Any]:
        keywords, faces = sorted(self.keywords), sorted(self.faces)
        return {"values": dict(self.values), "keywords": keywords, "faces": faces}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Annotations:
        return cls(data["values"], frozenset(data["keywords"]), frozenset(data["faces"]))


def _covered_by(keyword: str) -> Iterator[str]:
    """Itself, the keywords above it, and each level alone, as a flat list has it."""
    levels = keyword.split("|")
    for count, level in enumerate(levels, 1):
        yield from (level, "|".join(levels[:count]))


def _says_all(name: str, ours: str, theirs: str) -> bool:
    if name == "date":
        return ours.startswith(theirs)
    if name == "label":
        return set(ours.split(",")) >= set(theirs.split(","))
    if name == "place":
        pairs = zip(ours.split(","), theirs.split(","), strict=False)
        return all(abs(float(one) - float(other)) < _SAME_PLACE for one, other in pairs)
    return ours.split() == theirs.split()

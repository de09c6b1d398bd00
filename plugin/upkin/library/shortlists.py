"""The lists that a person pages through. A page starts at an id, so decisions do not shift it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from upkin.library.index import Index

_TO_TURN = "photos WHERE usable AND turn > 0 AND decided IS NULL"
_TURN_LISTS = {
    "confident": f"{_TO_TURN} AND status = 'turn'",
    "doubtful": f"{_TO_TURN} AND status = 'unsure'",
    "turned": "photos WHERE usable AND decided = 'applied'",
    "dismissed": "photos WHERE usable AND decided = 'dismissed'",
}
TURN_LISTS = tuple(_TURN_LISTS)


class Page(NamedTuple):
    ids: list[int]
    earlier: int
    """How many of the list come before this page."""
    total: int

    @property
    def later(self) -> int:
        return self.total - self.earlier - len(self.ids)


@dataclass(frozen=True)
class Shortlist:
    """The ids that a query gives, in rising order. For photos that is folder by folder."""

    index: Index
    query: str
    parameters: Sequence[str] = ()

    def count(self) -> int:
        return int(self.index.database.value(self._select("count(*)"), self.parameters))

    def ids(self) -> list[int]:
        return self.index.database.column(self._select("id", "ORDER BY id"), self.parameters)

    def page(self, size: int, after: int = 0, before: int = 0) -> Page:
        """The page that follows one id or ends before another, or the first if that is empty."""
        database = self.index.database
        side = "WHERE id < ? ORDER BY id DESC" if before else "WHERE id > ? ORDER BY id"
        sql = self._select("id", f"{side} LIMIT ?")
        ids = sorted(database.column(sql, (*self.parameters, before or after, size)))
        if (before and len(ids) < size) or (after and not ids):
            return self.page(size)
        if not ids:
            return Page([], 0, 0)
        sql = self._select(f"count(*) FILTER (WHERE id < {ids[0]}), count(*)")
        return Page(ids, *database.execute(sql, self.parameters).fetchone())

    def _select(self, columns: str, rest: str = "") -> str:
        return f"SELECT {columns} FROM ({self.query}) {rest}"


def turn_list(index: Index, name: str) -> Shortlist:
    return Shortlist(index, f"SELECT id FROM {_TURN_LISTS[name]}")


def group_list(index: Index, kind: str) -> Shortlist:
    return Shortlist(index, "SELECT id FROM groups WHERE kind = ? AND size > 0", (kind,))


def photo_list(index: Index, words: Sequence[str] = ()) -> Shortlist:
    """The photos that have every word in their folder or name, in either letter case."""
    conditions, patterns = ["usable"], []
    for word in words:
        # macOS stores an accent apart from its letter.
        forms = {unicodedata.normalize(form, word) for form in ("NFC", "NFD")}
        either = " OR ".join(["folder || '/' || name GLOB ?"] * len(forms))
        conditions.append(f"({either})")
        patterns += [f"*{''.join(map(_either_case, form))}*" for form in forms]
    return Shortlist(index, f"SELECT id FROM photos WHERE {' AND '.join(conditions)}", patterns)


def _either_case(character: str) -> str:
    """As a GLOB pattern, since LIKE knows the cases of ASCII only."""
    cases = {case for case in (character, character.lower(), character.upper()) if len(case) == 1}
    return f"[{''.join(cases)}]" if len(cases) > 1 or character in "*?[" else character

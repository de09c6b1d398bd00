"""The evidence on which way up photos are, and the verdicts that are drawn from it by folder."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from upkin.core.orientation import Orientation
from upkin.library.database import Database


class Drawn(NamedTuple):
    """The fields of an `Analysis` that depend on the photo's folder."""

    upright: Orientation
    confidence: float
    sure: bool
    sideways: float


class Case(NamedTuple):
    photo: int
    evidence: str
    chosen: Orientation | None
    """How the photo is shown, if that is the user's own decision."""
    drawn: Drawn


class Verdicts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def outdated_folders(self) -> list[str]:
        """Those in which a photo has come or gone, or has been decided on, since `store`."""
        return list(map(os.fsdecode, self._database.column("SELECT folder FROM folders_to_weigh")))

    def is_outdated(self, folder: str) -> bool:
        sql = "SELECT 1 FROM folders_to_weigh WHERE folder = ?"
        return bool(self._database.value(sql, (os.fsencode(folder),)))

    def cases(self, folder: str) -> list[Case]:
        rows = self._database.execute(
            "SELECT id, evidence, chosen, upright, probability, sure, sideways"
            " FROM photos WHERE folder = ? AND usable AND evidence != ''",
            (os.fsencode(folder),),
        )
        return [
            Case(photo, evidence, chosen and Orientation(chosen), Drawn(*drawn))
            for photo, evidence, chosen, *drawn in rows
        ]

    def store(self, folder: str, changed: Iterable[tuple[int, Drawn]]) -> None:
        """The photos' tags are left to be worked out again."""
        self._database.execute_many(
            "UPDATE photos SET (upright, probability, sure, sideways) = (?, ?, ?, ?), stamp = NULL"
            " WHERE id = ?",
            ((*drawn, photo) for photo, drawn in changed),
        )
        sql = "DELETE FROM folders_to_weigh WHERE folder = ?"
        self._database.execute(sql, (os.fsencode(folder),))

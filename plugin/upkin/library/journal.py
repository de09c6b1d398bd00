"""The journal: the user's decisions and what undo needs, keyed by content. Nothing rebuilds it."""

import os
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from upkin.core.orientation import Orientation
from upkin.library.choices import Choices
from upkin.library.database import Database
from upkin.library.history import History
from upkin.photos.paths import exists_as_spelled

FORMAT = 2
FILE_NAME = "journal.db"


@dataclass(frozen=True)
class Decisions:
    """What the user has said about a picture, wherever it lies."""

    decided: str | None = None
    """`turned` or `dismissed`: no turn is suggested again."""
    waived: Orientation | None = None
    """An orientation of the user's that, since a reset, no longer counts as a decision."""
    removed: frozenset[str] = frozenset()
    """The kinds of group whose tag the user has taken off."""


@dataclass(frozen=True)
class Turn:
    """A turn of one file by Upkin. It is recorded before it is made."""

    path: Path
    state: str
    """`wanted`, then `done`; `undoing` until it has been taken back."""
    owner: str | None
    field_before: str | None
    """What the sidecar or the owning host had on record before any turn of ours."""
    before: Orientation
    """How the photo was shown then."""
    start: Orientation
    """How it was shown when this turn was asked for, which may be after an earlier one."""
    after: Orientation


class Journal:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / FILE_NAME, FORMAT, durable=True)
        self.history = History(self.database)
        self.choices = Choices(self.database)

    def decisions(self, content: bytes) -> Decisions:
        sql = "SELECT decided, waived, removed FROM decisions WHERE content = ?"
        for decided, waived, removed in self.database.execute(sql, (content,)).fetchall():
            return Decisions(decided, waived and Orientation(waived), frozenset(removed.split()))
        return Decisions()

    def set_decisions(self, content: bytes, decisions: Decisions) -> None:
        if decisions == Decisions():
            self.database.execute("DELETE FROM decisions WHERE content = ?", (content,))
        else:
            self.database.execute(
                "REPLACE INTO decisions VALUES (?, ?, ?, ?)",
                (content, decisions.decided, decisions.waived, " ".join(sorted(decisions.removed))),
            )

    def turn(self, content: bytes, path: Path) -> Turn | None:
        """This file's turn, or else that of a file with its content which has since moved."""
        rows = self.database.execute("SELECT * FROM turns WHERE content = ?", (content,))
        turns = [_turn(*row) for row in rows]
        own = [turn for turn in turns if turn.path == path]
        return next(iter(own or [turn for turn in turns if not exists_as_spelled(turn.path)]), None)

    def replace_turn(self, content: bytes, old: Turn | None, new: Turn | None) -> None:
        with self.database.transaction():
            if old:
                sql = "DELETE FROM turns WHERE content = ? AND path = ?"
                self.database.execute(sql, (content, os.fsencode(old.path)))
            if new:
                self.database.execute(
                    "REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (content, os.fsencode(new.path), *astuple(new)[1:]),
                )

    def turns(self) -> list[Turn]:
        return [_turn(*row) for row in self.database.execute("SELECT * FROM turns")]

    def carry_decisions(self, old: bytes, new: bytes) -> None:
        """A file was saved again with the same picture: what was said about it still holds."""
        with self.database.transaction():
            if self.decisions(new) == Decisions():
                self.set_decisions(new, self.decisions(old))
            self.keep_apart(new, self.apart_from(old))

    def carry_turn(self, old: bytes, new: bytes, path: Path, *, still_right: bool) -> None:
        """A turned file has new content. A turn that no longer fits its pixels is taken back."""
        if (turn := self.turn(old, path)) and turn.path == path:
            with self.database.transaction():
                self.replace_turn(old, turn, None)
                self.replace_turn(
                    new, None, turn if still_right else replace(turn, state="undoing")
                )

    def keep_apart(self, content: bytes, others: Iterable[bytes]) -> None:
        """Remember that the user said "not the same"."""
        pairs = (sorted((content, other)) for other in others)
        self.database.execute_many("INSERT OR IGNORE INTO apart VALUES (?, ?)", pairs)

    def apart_from(self, content: bytes) -> set[bytes]:
        sql = (
            "SELECT other FROM apart WHERE content = ?1"
            " UNION SELECT content FROM apart WHERE other = ?1"
        )
        return set(self.database.column(sql, (content,)))

    def forget_apart(self, content: bytes) -> None:
        self.database.execute("DELETE FROM apart WHERE ?1 IN (content, other)", (content,))

    def note_written(self, folder: Path) -> None:
        """Remember where sidecars were written, so that they can all be removed again."""
        sql = "INSERT OR IGNORE INTO written_folders VALUES (?)"
        self.database.execute(sql, (os.fsencode(folder),))

    def written_folders(self) -> list[Path]:
        folders = self.database.column("SELECT folder FROM written_folders")
        return [Path(os.fsdecode(folder)) for folder in folders]

    def close(self) -> None:
        self.database.close()


def _turn(_: bytes, path: bytes, state: str, owner: str, field: str, *orientations: int) -> Turn:
    return Turn(Path(os.fsdecode(path)), state, owner, field, *map(Orientation, orientations))

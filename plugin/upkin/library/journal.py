"""The journal: the user's decisions and what undo needs, keyed by content. Nothing rebuilds it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from upkin.core.orientation import Orientation
from upkin.library.aside import Aside
from upkin.library.choices import Choices
from upkin.library.database import Database
from upkin.library.history import File, History
from upkin.library.photo import IndexedPhoto
from upkin.library.prints import Outlines
from upkin.library.rewrites import Rewrites

FORMAT = 2
FILE_NAME = "journal.db"

_MENTIONED = " UNION ALL ".join(
    [
        f"SELECT content FROM {table}"
        for table in ("decisions", "turns", "apart", "steps", "choices")
    ]
    + ["SELECT other FROM apart"]
)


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
    """`wanted`, then `done`; `undoing` until it has been taken back. Until its photo is looked at
    in a new place it is `moved`, or `left behind` if the sidecar stayed. It is `missing` while
    its photo is. One that is `passed on` to a file elsewhere counts again if the first is back."""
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
        self.rewrites = Rewrites(self.database)
        self.history = History(self.database)
        self.outlines = Outlines(self.database)
        self.aside = Aside(self.database)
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
        sql = "SELECT * FROM turns WHERE content = ? AND path = ?"
        rows = self.database.execute(sql, (content, os.fsencode(path))).fetchall()
        return _turn(*rows[0]) if rows else None

    def replace_turn(self, content: bytes, old: Turn | None, new: Turn | None) -> None:
        with self.database.transaction():
            if old and not (new and new.path == old.path):
                sql = "DELETE FROM turns WHERE content = ? AND path = ?"
                self.database.execute(sql, (content, os.fsencode(old.path)))
            if new:
                self.database.execute(
                    "REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (content, os.fsencode(new.path), *list(vars(new).values())[1:]),
                )

    def turns(self) -> list[Turn]:
        return [turn for _, turn in self.turns_by_content()]

    def turns_by_content(self) -> list[tuple[bytes, Turn]]:
        rows = self.database.execute("SELECT * FROM turns WHERE state != 'passed on'")
        return [(row[0], _turn(*row)) for row in rows]

    def carry_decisions(self, old: bytes, new: bytes) -> None:
        """A file was saved again with the same picture: what was said about it still holds."""
        with self.database.transaction():
            if self.decisions(new) == Decisions():
                self.set_decisions(new, self.decisions(old))
            self.keep_apart(new, self.apart_from(old))

    def follow_files(self, moves: Sequence[tuple[File, File]]) -> None:
        """Files have moved or been saved again, all at once. Turns are the caller's to move."""
        self.history.follow(moves)
        self.choices.follow(moves)
        self.aside.follow(moves)
        self.database.execute_many(
            "DELETE FROM pictures WHERE content = ? AND path = ?",
            ((content, os.fsencode(path)) for (content, path), _ in moves),
        )

    def first_time(self, index: str, departures: Sequence[int]) -> set[int]:
        """Note that these departures are being followed. Returns those that were not before."""
        done = self.database.column("SELECT departure FROM followed WHERE source = ?", (index,))
        self.database.execute("DELETE FROM followed")
        self.database.execute_many(
            "INSERT INTO followed VALUES (?, ?)", ((index, n) for n in departures)
        )
        return set(departures).difference(done)

    def mentions(self, content: bytes) -> bool:
        return bool(
            self.database.value(f"SELECT 1 FROM ({_MENTIONED}) WHERE content = ?", (content,))
        )

    def without_picture(self) -> list[bytes]:
        """The contents that it mentions, and could not know again after an edit."""
        sql = f"{_MENTIONED} EXCEPT SELECT content FROM pictures WHERE picture IS NOT NULL"
        return self.database.column(sql)

    def note_pictures(self, photos: Iterable[IndexedPhoto]) -> None:
        self.database.execute_many(
            "REPLACE INTO pictures VALUES (?, ?, ?, ?, ?)",
            (
                (each.content, os.fsencode(photo.path), each.picture, each.miniature, each.embedded)
                for photo in photos
                if (each := photo.analysis)
            ),
        )

    def files(self) -> list[tuple[Any, ...]]:
        """Each that it knows of: path, content, picture, miniature and embedded orientation."""
        rows = self.database.execute(
            "SELECT turns.path, content, picture, miniature, embedded FROM turns"
            " LEFT JOIN pictures USING (content) WHERE state != 'passed on'"
            " UNION SELECT path, content, picture, miniature, embedded FROM pictures"
        )
        return [(Path(os.fsdecode(path)), *rest) for path, *rest in rows]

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

    def forget_written(self, folder: Path) -> None:
        self.database.execute(
            "DELETE FROM written_folders WHERE folder = ?", (os.fsencode(folder),)
        )

    def written_folders(self) -> list[Path]:
        folders = self.database.column("SELECT folder FROM written_folders")
        return [Path(os.fsdecode(folder)) for folder in folders]

    def close(self) -> None:
        self.database.close()


def _turn(_: bytes, path: bytes, state: str, owner: str, field: str, *orientations: int) -> Turn:
    return Turn(Path(os.fsdecode(path)), state, owner, field, *map(Orientation, orientations))

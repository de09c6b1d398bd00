"""What Upkin adds to darktable's data.db, because a script cannot. It writes nothing else there.

darktable leaves private tags out of exports, but a script cannot mark a tag private, and a tag does
not inherit the mark. So a trigger has darktable itself mark each of our tags as it creates it.

A style is a script's only way into a history, and darktable announces each one that a script
imports. So the styles that turn a photo are there beforehand.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.orientation import Orientation
from upkin.hosts.database import PAUSE, Database
from upkin.metadata.flip import flip_of_orientation

_TRIGGER = "upkin keeps private: "
"""Followed by the root, so that tags stay known as ours after the manifest renames it."""
_MARK = "UPDATE tags SET flags = ifnull(flags, 0) | 2"
_STYLES = "Upkin|turn "
_OURS = f"WHERE instr(name, '{_STYLES}') = 1"
_ATTEMPTS = 250


def is_under(column: str, root: str) -> str:
    """An SQL condition on a tag's name."""
    prefix = f"{root}|".replace("'", "''")
    return f"instr({column}, '{prefix}') = 1"


def private_roots(connection: sqlite3.Connection) -> list[str]:
    rows = connection.execute("SELECT name FROM data.sqlite_master WHERE type = 'trigger'")
    names = [name for (name,) in rows]
    return [name.removeprefix(_TRIGGER) for name in names if name.startswith(_TRIGGER)]


def is_private(database: Database, root: str) -> bool:
    return root in (database.read(private_roots) or ())


def style_names() -> dict[str, str]:
    """By the flip's parameters."""
    words = {None: "as the file says"} | {
        each: f"{each.degrees}°{' mirrored' * each.mirrored}" for each in Orientation
    }
    return {flip_of_orientation(each).hex(): f"{_STYLES}{text}" for each, text in words.items()}


def add(database: Database, root: str) -> bool:
    """Whether anything had to be done. Before darktable's first start nothing can be."""
    present = database.read(_styles)
    if present is None:
        return False
    statements = "".join(
        f"INSERT INTO styles (name, description) VALUES ('{name}', 'How Upkin turns a photo');"
        " INSERT INTO style_items (styleid, num, module, operation, op_params, enabled,"
        " blendop_params, blendop_version, multi_priority, multi_name)"
        f" VALUES (last_insert_rowid(), 0, 2, 'flip', x'{flip}', 1, x'', 0, 0, '');"
        for flip, name in style_names().items()
        if name not in present
    )
    if not is_private(database, root):
        statements += (
            f"CREATE TRIGGER IF NOT EXISTS {_trigger(root)} AFTER INSERT ON tags"
            f" WHEN {is_under('new.name', root)} BEGIN {_MARK} WHERE id = new.id; END;"
            f" {_MARK} WHERE {is_under('name', root)};"
        )
    if statements:
        _write(database.files[1], statements)
    return bool(statements)


def remove(database: Database) -> bool:
    """Whether there was anything to remove. The tags that exist stay private."""
    statements = "".join(
        f"DROP TRIGGER {_trigger(root)};" for root in database.read(private_roots) or ()
    )
    if database.read(_styles):
        statements += f"DELETE FROM style_items WHERE styleid IN (SELECT id FROM styles {_OURS});"
        statements += f"DELETE FROM styles {_OURS};"
    if statements:
        _write(database.files[1], statements)
    return bool(statements)


def _styles(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute(f"SELECT name FROM data.styles {_OURS}")}


def _trigger(root: str) -> str:
    return '"{}"'.format(f"{_TRIGGER}{root}".replace('"', '""'))


def _write(data: Path, statements: str) -> None:
    # While SQLite waits for a lock it keeps new readers out, so let go between the attempts.
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            with closing(sqlite3.connect(data, timeout=0)) as connection:
                connection.executescript(f"PRAGMA synchronous = OFF; BEGIN; {statements} COMMIT")
            return
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                raise UpkinError(
                    f"Cannot write to {data}, which keeps Upkin's tags out of exports: {error}. "
                    "Close darktable and run `upkin install darktable` again."
                ) from error
            time.sleep(PAUSE)

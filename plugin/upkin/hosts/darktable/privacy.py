"""Keeping our tags out of exports.

darktable leaves private tags out, but a script cannot mark a tag private, and a tag does not
inherit the mark. So a trigger in data.db has darktable itself mark each of our tags as it creates
it. Adding and removing that trigger are the only writes that Upkin makes to darktable's databases.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.hosts.database import PAUSE, Database

_TRIGGER = "upkin keeps private: "
"""Followed by the root, so that tags stay known as ours after the manifest renames it."""
_MARK = "UPDATE tags SET flags = ifnull(flags, 0) | 2"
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


def make_private(database: Database, root: str) -> bool:
    """Whether anything had to be done. Before darktable's first start nothing can be."""
    if not all(map(Path.exists, database.files)) or is_private(database, root):
        return False
    _write(
        database.files[1],
        f"CREATE TRIGGER IF NOT EXISTS {_trigger(root)} AFTER INSERT ON tags"
        f" WHEN {is_under('new.name', root)} BEGIN {_MARK} WHERE id = new.id; END;"
        f" {_MARK} WHERE {is_under('name', root)};",
    )
    return True


def remove_triggers(database: Database) -> list[str]:
    """Returns their roots. The tags that exist stay private."""
    if roots := database.read(private_roots) or []:
        _write(database.files[1], "".join(f"DROP TRIGGER {_trigger(root)};" for root in roots))
    return roots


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

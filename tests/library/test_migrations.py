import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from upkin.library import database, index, journal
from upkin.library.database import Database

FORMATS = {"index": index.FORMAT, "journal": journal.FORMAT}
RELEASED = Path(__file__).parents[1] / "stored" / "1"

KILLED_AT_STATEMENT = """
import os, sqlite3, sys
from pathlib import Path
from upkin.library.database import Database

connect = sqlite3.connect
def doomed(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda sql: sys.argv[3] in sql and os._exit(9))
    return connection
sqlite3.connect = doomed
Database(Path(sys.argv[1]), int(sys.argv[2]), durable=True)
"""


@pytest.fixture(params=FORMATS)
def old(request, home):
    """A file as release 0.1 wrote it."""
    path = home / f"{request.param}.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((RELEASED / f"{request.param}.sql").read_text())
    return path


def migrate(path):
    Database(path, FORMATS[path.stem], durable=True).close()


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.execute("PRAGMA user_version"), *connection.iterdump()]


def test_a_migrated_file_has_the_schema_of_a_new_one(old, tmp_path):
    new = tmp_path / old.name
    for path in (old, new):
        migrate(path)
        assert query(path, "PRAGMA user_version") == [(FORMATS[old.stem],)]
    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert query(old, schema) == query(new, schema)
    assert not list(tmp_path.glob("*.format-*"))


def test_a_private_backup_is_made_first(old):
    before = dump(old)
    migrate(old)
    (backup,) = old.parent.glob("*.format-*")
    assert dump(backup) == before
    assert sys.platform == "win32" or backup.stat().st_mode & 0o077 == 0


def test_a_killed_migration_changes_nothing_and_the_next_one_finishes(old, tmp_path):
    unbroken, before = Path(shutil.copy(old, tmp_path)), dump(old)
    migrate(unbroken)
    arguments = [old, str(FORMATS[old.stem]), "COMMIT"]
    assert subprocess.run([sys.executable, "-c", KILLED_AT_STATEMENT, *arguments]).returncode == 9
    assert dump(old) == before
    migrate(old)
    assert dump(old) == dump(unbroken)


def test_a_step_that_fails_leaves_the_format_before_it(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_STEPS", tmp_path)
    steps = ["CREATE TABLE a (x)", "CREATE TABLE b (x)", "CREATE TABLE c (x); DROP TABLE nowhere"]
    for number, step in enumerate(steps, 1):
        (tmp_path / f"file-{number}.sql").write_text(step)
    Database(tmp_path / "file.db", 1, durable=True).close()
    with pytest.raises(sqlite3.OperationalError):
        Database(tmp_path / "file.db", 3, durable=True)
    assert query(tmp_path / "file.db", "PRAGMA user_version") == [(2,)]
    assert query(tmp_path / "file.db", "SELECT name FROM sqlite_schema") == [("a",), ("b",)]

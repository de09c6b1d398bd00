"""Writing to digiKam's database the way that a second digiKam on the same database would.

digiKam waits up to ten seconds for a lock, and listens on the session bus for what its peers have
changed. One that runs and cannot be told would go on from stale caches, so it gets no change.
"""

import contextlib
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import psutil
from jeepney import DBusAddress, message_bus, new_signal
from jeepney.io.blocking import DBusConnection, open_dbus_connection

from upkin.core.errors import GalleryBusyError, UpkinError
from upkin.core.locations import private_folder, state_folder
from upkin.hosts.database import IN_USE, PAUSE, address
from upkin.hosts.digikam.tables import setting

_PATIENCE = 3.0
"""Well below the time for which digiKam waits for us."""
_RELAY = DBusAddress("/ChangesetRelay", interface="org.kde.digikam.DatabaseChangesetRelay")
_SIGNATURES = {
    "Image": "(ax(iiiiiii))",
    "ImageTag": "(axaii)",
    "CollectionImage": "(axaii)",
    "Album": "(ii)",
    "Tag": "(ii)",
}
_READERS = 123, 5
"""The bytes of a write-ahead log's index that its readers lock: the first, and how many."""


class Peer:
    """One transaction, and what digiKam is to hear once it is committed."""

    def __init__(self, connection: sqlite3.Connection, *, live: bool) -> None:
        self.connection, self.live = connection, live
        self.run = connection.execute
        self.news: list[tuple[str, tuple[object, ...]]] = []

    def value(self, sql: str, *parameters: object) -> int | str | None:
        row = self.run(sql, parameters).fetchone()
        return row[0] if row else None

    def announce(self, kind: str, *changeset: object) -> None:
        self.news.append((kind, changeset))


@contextlib.contextmanager
def writing(database: Path, process: psutil.Process | None) -> Iterator[Peer]:
    """`process` is the digiKam that is running. Raises GalleryBusyError if this has to wait."""
    with contextlib.ExitStack() as stack:
        bus = stack.enter_context(bus_of(process)) if process else None
        stack.enter_context(IN_USE)
        others = stack.enter_context(contextlib.ExitStack())  # closes after the connection
        try:
            connection = stack.enter_context(contextlib.closing(_connect(database)))
            if not backups():
                _back_up(connection)
            connection.execute("BEGIN IMMEDIATE")
            peer = Peer(connection, live=bus is not None)
            yield peer
            identity = setting(connection, "databaseUUID")
            if bus and os.path.exists(f"{database}-shm"):
                _shut_readers_out(others.enter_context(open(f"{database}-shm", "r+b")).fileno())
            connection.execute("COMMIT")
        except sqlite3.Error as error:
            busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            failure = GalleryBusyError if busy else UpkinError
            raise failure(f"Cannot write to digiKam's database {database}: {error}.") from error
        connection.close()
        others.close()
        if bus:
            _tell(bus, identity, peer)


def bus_of(process: psutil.Process) -> DBusConnection:
    """The session bus that this digiKam listens on. Raises GalleryBusyError if there is none."""
    with contextlib.suppress(OSError, RuntimeError, KeyError, ValueError, psutil.Error):
        if sys.platform not in ("darwin", "win32"):
            bus = open_dbus_connection(process.environ().get("DBUS_SESSION_BUS_ADDRESS", "SESSION"))
            question = message_bus.NameHasOwner(f"org.kde.digikam-{process.pid}")
            if bus.send_and_get_reply(question, timeout=_PATIENCE).body == (True,):
                return bus
            bus.close()
    raise GalleryBusyError("digiKam cannot be told of a change here while it runs. Close it.")


def backups() -> list[Path]:
    """The copies of the database from before Upkin changed it. Upkin never deletes one."""
    return sorted(state_folder().glob("digikam-backups/digikam4-*.db"))


def backup_for(day: date) -> Path:
    return private_folder("digikam-backups") / f"digikam4-{day}.db"


def back_up(database: Path) -> Path:
    try:
        with IN_USE, contextlib.closing(_connect(database)) as connection:
            return _back_up(connection)
    except sqlite3.Error as error:
        raise UpkinError(f"Cannot back up digiKam's database {database}: {error}.") from error


def _connect(database: Path) -> sqlite3.Connection:
    uri = address(database, "mode=rw")
    return sqlite3.connect(uri, uri=True, timeout=_PATIENCE, isolation_level=None)


def _back_up(connection: sqlite3.Connection) -> Path:
    backup = backup_for(date.today())
    unfinished = backup.with_suffix(".unfinished")
    unfinished.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(unfinished)) as copy:
        connection.backup(copy, pages=4096)  # in steps, between which digiKam can write
    return unfinished.replace(backup)


def _shut_readers_out(index: int) -> None:
    """Wait until no other program reads, and keep it so until the file is closed.

    With a write-ahead log, a transaction of digiKam's that had read before our commit could not
    write after it, and the user's edit would be dropped.
    """
    import fcntl

    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            fcntl.lockf(index, fcntl.LOCK_EX | fcntl.LOCK_NB, _READERS[1], _READERS[0])
            return
        except (BlockingIOError, PermissionError):
            if time.monotonic() > deadline:
                raise GalleryBusyError("digiKam is busy. Try again in a moment.") from None
            time.sleep(PAUSE)


def _tell(bus: DBusConnection, identity: str, peer: Peer) -> None:
    with contextlib.suppress(OSError):  # the session is ending, and digiKam with it
        for kind, changeset in peer.news:
            name, signature = f"signal{kind}ChangeDBus", f"ss{_SIGNATURES[kind]}"
            bus.send(new_signal(_RELAY, name, signature, (identity, "upkin", changeset)))
        bus.send_and_get_reply(message_bus.GetId(), timeout=_PATIENCE)  # all has gone out

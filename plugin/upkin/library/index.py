"""The index: a cache of all that scans have worked out, which a scan can rebuild."""

import os
import shutil
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from upkin.library import links, photos
from upkin.library.database import Database
from upkin.library.departures import Departures
from upkin.library.folders import QuietFolders
from upkin.library.prints import Prints
from upkin.library.verdicts import Verdicts

FORMAT = 2
FILE_NAME = "index.db"
DERIVED = "index.derived"
"""The folder beside the index for files that are made from it and are discarded with it."""
MAPPED: dict[object, Any] = {}
"""What this process keeps mapped of those files."""


class Index:
    def __init__(self, folder: Path) -> None:
        self.derived = folder / DERIVED
        self.database = Database(folder / FILE_NAME, FORMAT, durable=False)
        self.photos = photos.Photos(self.database)
        self.departures = Departures(self.database)
        self.verdicts = Verdicts(self.database)
        self.quiet_folders = QuietFolders(self.database)
        self.links = links.Links(self.database)
        self.prints = Prints(self.database, self.photos)

    def transaction(self) -> AbstractContextManager[None]:
        """Also the lock under which sidecars are written, so two commands never write at once."""
        return self.database.transaction()

    def fact(self, key: str) -> str | None:
        """`identity` differs from one index to the next; `engine` is the last that analysed."""
        value = self.database.value("SELECT value FROM facts WHERE key = ?", (key,))
        return None if value is None else str(value)

    def set_fact(self, key: str, value: str) -> None:
        self.database.execute("REPLACE INTO facts VALUES (?, ?)", (key, value))

    def require_links(self, version: int) -> None:
        """Links made by other rules are made again. Groups stay until then, and keep their ids."""
        if self.fact("links") != str(version):
            with self.transaction():
                self.database.execute("DELETE FROM links")
                self.database.execute("UPDATE photos SET linking = 1 WHERE usable")
                self.set_fact("links", str(version))

    def close(self) -> None:
        self.database.close()
        if os.name == "nt":  # where nobody could discard a mapped file
            MAPPED.clear()


def discard_index(folder: Path) -> None:
    shutil.rmtree(folder / DERIVED, ignore_errors=True)
    for ending in ("-wal", "-shm", ""):
        (folder / f"{FILE_NAME}{ending}").unlink(missing_ok=True)

"""The journal's list of photo files that are being written at this moment, or were at a kill."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from upkin.library.database import Database


class Rewrites:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, path: Path, data: Mapping[str, Any]) -> None:
        sql = "REPLACE INTO rewrites VALUES (?, ?)"
        self._database.execute(sql, (os.fsencode(path), json.dumps(data)))

    def remove(self, path: Path) -> None:
        self._database.execute("DELETE FROM rewrites WHERE path = ?", (os.fsencode(path),))

    def all(self) -> list[tuple[Path, dict[str, Any]]]:
        rows = self._database.execute("SELECT path, data FROM rewrites")
        return [(Path(os.fsdecode(path)), json.loads(data)) for path, data in rows]

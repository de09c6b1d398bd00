"""The index's folders in which a rescan found nothing new, so that the next need read no record.

A folder's row holds a fingerprint of all that the rescan looked at outside the index. Triggers
remove it when one of its photos' records changes.
"""

import json
import os

from upkin.library.database import Database


class QuietFolders:
    def __init__(self, database: Database) -> None:
        self._database = database

    def statuses(self, folder: str, fingerprint: bytes) -> dict[str, int] | None:
        """How many of its photos have each status, unless it has changed."""
        sql = "SELECT statuses FROM quiet_folders WHERE folder = ? AND fingerprint = ?"
        text = self._database.value(sql, (os.fsencode(folder), fingerprint))
        return text and json.loads(text)

    def moment(self) -> int:
        """Differs once another command has changed the index."""
        return int(self._database.value("PRAGMA data_version"))

    def add(self, folder: str, fingerprint: bytes, photos: int, since: int) -> None:
        """All its `photos` were as indexed, by records that were read after the moment `since`.

        A folder with an error or a pending change is left out, since each scan tells of those.
        """
        with self._database.transaction():
            rows = self._database.execute(
                "SELECT iif(usable AND pending IS NULL, status, ''), count(*) FROM photos"
                " WHERE folder = ? AND present GROUP BY 1",
                (os.fsencode(folder),),
            )
            statuses = dict(rows)
            if self.moment() == since and "" not in statuses and sum(statuses.values()) == photos:
                row = os.fsencode(folder), fingerprint, json.dumps(statuses)
                self._database.execute("REPLACE INTO quiet_folders VALUES (?, ?, ?)", row)

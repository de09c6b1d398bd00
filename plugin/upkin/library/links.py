"""The index's tables of links between photos, and of the groups that they form."""

from upkin.library.database import Database

SCHEMA = """
CREATE TABLE members (
    photo INTEGER NOT NULL, kind TEXT NOT NULL, group_id INTEGER NOT NULL,
    PRIMARY KEY (photo, kind)
);
CREATE INDEX members_by_group ON members (kind, group_id)
"""


class Links:
    def __init__(self, database: Database) -> None:
        self._database = database

    def groups_of(self, photo: int) -> dict[str, int]:
        """The ids of the groups that a photo is in now, by kind: `copy` or `scene`."""
        sql = "SELECT kind, group_id FROM members WHERE photo = ?"
        return dict(self._database.execute(sql, (photo,)))

    def members(self, kind: str, group: int, limit: int = -1) -> list[int]:
        """The photos that a group has now, oldest record first."""
        sql = "SELECT photo FROM members WHERE kind = ? AND group_id = ? ORDER BY photo LIMIT ?"
        return self._database.column(sql, (kind, group, limit))

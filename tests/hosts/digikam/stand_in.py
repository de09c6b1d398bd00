"""A digiKam database with the tables that Upkin uses, filled as digiKam 7 fills them."""

import os
import sqlite3
from datetime import datetime
from urllib.parse import quote

SCHEMA = """
CREATE TABLE Settings (keyword UNIQUE, value);
CREATE TABLE AlbumRoots (id INTEGER PRIMARY KEY, identifier, specificPath);
CREATE TABLE Albums (id INTEGER PRIMARY KEY, albumRoot, relativePath UNIQUE);
CREATE TABLE Images (
    id INTEGER PRIMARY KEY, album, name, status, modificationDate, fileSize, uniqueHash
);
CREATE TABLE ImageInformation (
    imageid INTEGER PRIMARY KEY, rating, creationDate, orientation, width, height, digitizationDate
);
CREATE TABLE ImageComments (imageid, type, language, comment);
CREATE TABLE ImagePositions (
    imageid PRIMARY KEY, latitude, longitude, latitudeNumber, longitudeNumber
);
CREATE TABLE ImageCopyright (imageid, property, value, extraValue);
CREATE TABLE ImageProperties (imageid, property, value TEXT, UNIQUE (imageid, property));
CREATE TABLE ImageTagProperties (imageid, tagid, property, value);
CREATE TABLE ImageRelations (subject, object, type);
CREATE TABLE TagsTree (id, pid);
CREATE TABLE Tags (id INTEGER PRIMARY KEY, pid, name, UNIQUE (name, pid));
CREATE TABLE ImageTags (imageid, tagid, UNIQUE (imageid, tagid));
CREATE TRIGGER grow AFTER INSERT ON Tags BEGIN
    INSERT INTO TagsTree SELECT NEW.id, NEW.pid
    UNION SELECT NEW.id, pid FROM TagsTree WHERE id = NEW.pid;
END;
CREATE TRIGGER cut DELETE ON Tags BEGIN
    DELETE FROM ImageTags WHERE tagid = OLD.id; DELETE FROM TagsTree WHERE id = OLD.id;
END;
INSERT INTO Settings VALUES ('databaseUUID', 'first'), ('DBVersion', '15');
"""


class StandIn:
    def __init__(self, config, collection):
        self.collection = collection
        self.settings = config / "digikamrc"
        config.mkdir(parents=True, exist_ok=True)
        self.path = config.parent / "digikam4.db"
        self.settings.write_text(
            "[Database Settings]\nDatabase Type=QSQLITE\nDatabase Name[$e]=$HOME/\n"
        )
        self.database = sqlite3.connect(self.path, isolation_level=None, timeout=0)
        self.database.executescript(f"PRAGMA synchronous = OFF; {SCHEMA}")
        self.run(
            "INSERT INTO AlbumRoots VALUES (1, ?, '/')", f"volumeid:?path={quote(str(collection))}"
        )

    def run(self, sql, *parameters):
        return self.database.execute(sql, parameters).fetchall()

    def configure(self, *lines):
        with self.settings.open("a") as file:
            file.write("\n".join(["", "[Metadata Settings]", *lines, ""]))

    def add(self, photo, rating=-1, orientation=0, date=None):
        album = "/" + "/".join(photo.parent.relative_to(self.collection).parts)
        self.run("INSERT OR IGNORE INTO Albums VALUES (NULL, 1, ?)", album)
        ((image,),) = self.run(
            "INSERT INTO Images SELECT NULL, id, ?, 1, NULL, ?, NULL FROM Albums "
            "WHERE relativePath = ? RETURNING id",
            photo.name,
            photo.stat().st_size,
            album,
        )
        date = date or _text(photo.stat().st_mtime)
        self.run(
            "INSERT INTO ImageInformation VALUES (?, ?, ?, ?, 180, 240, NULL)",
            image,
            rating,
            date,
            orientation,
        )
        self.look_at(photo, with_sidecar=False)
        return image

    def look_at(self, photo, with_sidecar=True):
        files = [photo, f"{photo}.xmp"] if with_sidecar else [photo]
        latest = max(os.path.getmtime(file) for file in files if os.path.exists(file))
        self.run("UPDATE Images SET modificationDate = ? WHERE name = ?", _text(latest), photo.name)

    def tag(self, image, tag):
        parent = 0
        for name in tag.split("|"):
            self.run("INSERT OR IGNORE INTO Tags VALUES (NULL, ?, ?)", parent, name)
            ((parent,),) = self.run("SELECT id FROM Tags WHERE pid = ? AND name = ?", parent, name)
        self.run("INSERT INTO ImageTags VALUES (?, ?)", image, parent)

    def orientation(self, image):
        return self.run("SELECT orientation FROM ImageInformation WHERE imageid = ?", image)[0][0]

    def leaves(self, image):
        sql = "SELECT name FROM ImageTags JOIN Tags ON id = tagid WHERE imageid = ?"
        return {name for (name,) in self.run(sql, image)}


def _text(time):
    return datetime.fromtimestamp(time).isoformat(timespec="milliseconds")

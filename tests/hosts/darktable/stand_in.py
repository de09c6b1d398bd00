"""darktable's tables and Upkin's script, in Python, for tests that do not need the application."""

import os
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from upkin.hosts.darktable import mailbox
from upkin.hosts.darktable.gallery import Darktable
from upkin.hosts.darktable.mailbox import join_line, split_line
from upkin.hosts.installation import Installation, load_installation

CLOCKWISE, ANTICLOCKWISE, AS_EXIF = "05000000", "06000000", "ffffffff"

SCHEMA = """
CREATE TABLE film_rolls (id INTEGER PRIMARY KEY, folder VARCHAR(1024) NOT NULL);
CREATE TABLE images (
    id INTEGER PRIMARY KEY AUTOINCREMENT, film_id INTEGER, filename VARCHAR, version INTEGER,
    history_end INTEGER, flags INTEGER DEFAULT 1, datetime_taken, latitude, longitude,
    group_id
);
CREATE TABLE color_labels (imgid, color);
CREATE TABLE meta_data (id, key, value);
CREATE TABLE history_hash (imgid, basic_hash, auto_hash, current_hash);
CREATE INDEX images_film_id_index ON images (film_id, filename);
CREATE TABLE history (
    imgid INTEGER, num INTEGER, module INTEGER, operation VARCHAR(256), op_params BLOB,
    enabled INTEGER
);
CREATE INDEX history_imgid_op_index ON history (imgid, operation);
CREATE TABLE tagged_images (imgid INTEGER, tagid INTEGER, PRIMARY KEY (imgid, tagid));
CREATE TABLE IF NOT EXISTS data.tags (id INTEGER PRIMARY KEY, name VARCHAR UNIQUE, flags INTEGER);
CREATE TABLE IF NOT EXISTS data.styles (id INTEGER PRIMARY KEY, name, description);
CREATE TABLE IF NOT EXISTS data.style_items (
    styleid, num, module, operation, op_params, enabled, blendop_params, blendop_version,
    multi_priority, multi_name
);
"""


class StandIn:
    def __init__(self, *, installed=True, library="library.db"):
        self.config = Darktable.application.places()[0]
        self.config.mkdir(parents=True, exist_ok=True)
        self.library, self.data = self.config / library, self.config / "data.db"
        self.in_darkroom = False
        with self.connection() as connection:
            connection.executescript(SCHEMA)
        if installed:
            Installation("darktable", self.config).save()
            mailbox.create()

    @contextmanager
    def connection(self):
        """Opened as darktable opens it: it never waits for a lock."""
        with closing(sqlite3.connect(self.library, timeout=0, isolation_level=None)) as connection:
            connection.execute("ATTACH ? AS data", (str(self.data),))
            connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
            yield connection

    def sql(self, statement, *parameters):
        with self.connection() as connection:
            return connection.execute(statement, parameters).fetchall()

    def catalogue(self):
        return Darktable(load_installation("darktable"))

    def add(self, photo, version=0):
        folder = bytes(photo.parent)
        find = "SELECT id FROM film_rolls WHERE folder = CAST(? AS TEXT)"
        create = "INSERT INTO film_rolls VALUES (NULL, CAST(? AS TEXT)) RETURNING id"
        ((film,),) = self.sql(find, folder) or self.sql(create, folder)
        insert = (
            "INSERT INTO images (film_id, filename, version, history_end)"
            " VALUES (?, CAST(? AS TEXT), ?, 0) RETURNING id"
        )
        ((image,),) = self.sql(insert, film, bytes(photo)[len(folder) + 1 :], version)
        self.set(image, f"group={image}")
        return image

    def step(self, image, params, *, operation="flip", enabled=1, module=2):
        ((end,),) = self.sql("SELECT history_end FROM images WHERE id = ?", image)
        row = (image, end, module, operation, bytes.fromhex(params), enabled)
        self.sql("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", *row)
        self.sql("UPDATE images SET history_end = ? WHERE id = ?", end + 1, image)

    def flips(self, image):
        sql = "SELECT op_params FROM history WHERE imgid = ? AND operation = 'flip' ORDER BY num"
        return [params.hex() for (params,) in self.sql(sql, image)]

    def attach(self, image, tag):
        self.sql("INSERT OR IGNORE INTO data.tags (name) VALUES (?)", tag)
        self.sql(
            "REPLACE INTO tagged_images SELECT ?, id FROM data.tags WHERE name = ?", image, tag
        )

    def detach(self, image, tag):
        named = "SELECT id FROM data.tags WHERE name = ?"
        self.sql(f"DELETE FROM tagged_images WHERE imgid = ? AND tagid IN ({named})", image, tag)

    def set(self, image, order):
        """The few values that the tests use."""
        name, _, value = order.partition("=")
        if name == "present":
            self.sql("DELETE FROM images WHERE id = ?", image)
        elif name == "group":
            self.sql("UPDATE images SET group_id = ? WHERE id = ?", int(value), image)
        elif name == "rating":
            self.sql("UPDATE images SET flags = ? WHERE id = ?", int(value), image)
        elif name == "description":
            self.sql("DELETE FROM meta_data WHERE id = ?", image)
            self.sql("INSERT INTO meta_data VALUES (?, 3, ?)", image, value)

    def tags(self, image):
        sql = "SELECT name FROM tagged_images JOIN data.tags ON id = tagid WHERE imgid = ?"
        return {name for (name,) in self.sql(sql, image)}

    def run(self, command, *selection, settings=None, confirmed=None):
        """Have Upkin answer a request for (id, path) pairs. Returns its replies by first word."""
        from upkin.menus.darktable.answer import answer

        ask, reply = mailbox.folder() / "test.ask", mailbox.folder() / "test.reply"
        request = [("script", 2), ("command", command)]
        request += [("photo", image, path.parent, path.name) for image, path in selection]
        request += [("setting", *pair) for pair in (settings or {}).items()]
        request += [("confirmed", confirmed)] if confirmed else []
        ask.write_bytes(b"".join(join_line(*fields) for fields in request))
        reply.write_bytes(b"")
        self.replies, ended = {}, threading.Event()
        with ThreadPoolExecutor(1) as thread:
            script = thread.submit(self._follow, ask, reply, ended)
            try:
                answer(ask)
            finally:
                ended.set()
                script.result()
        return self.replies

    def _follow(self, ask, reply, ended):
        with ask.open("ab", buffering=0) as ours, reply.open("rb", buffering=0) as theirs:
            try:
                last = False
                while not last:
                    last = ended.wait(0.005)
                    for line in theirs.read().splitlines():
                        word, *fields = split_line(line)
                        self.replies.setdefault(word, []).append(fields)
                        if word == "change":
                            self._carry_out(*fields)
                        elif word == "carry-out":
                            ours.write(join_line("done"))
            finally:
                ours.write(join_line("quit"))

    def _carry_out(self, image, folder, name, flip, *tags):
        if flip and self.in_darkroom:
            return
        image = image or self.add(Path(folder, name))
        for order in tags:
            {"+": self.attach, "-": self.detach, "=": self.set}[order[0]](int(image), order[1:])
        if flip:
            self.step(int(image), flip)


def age(*files):
    """Make it look as if darktable had not written for a while."""
    for file in files:
        os.utime(file, (time.time() - 60,) * 2)

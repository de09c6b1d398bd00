-- Format 1 of the index, as released. Never edit it: changes go in the newest step.

CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO facts VALUES ('identity', lower(hex(randomblob(8))));

-- `stamp` sums up the sidecars, host records and settings that the standing was worked out from.
-- `linking` marks a photo that is new, changed, moved, gone or back, and has yet to be compared.
-- A descriptor is never updated, only replaced by one with a higher `serial`.
CREATE TABLE photos (
    id INTEGER PRIMARY KEY,
    folder BLOB NOT NULL, name BLOB NOT NULL, size INTEGER NOT NULL, mtime INTEGER NOT NULL,
    present INTEGER NOT NULL DEFAULT 1, model TEXT NOT NULL, error TEXT,
    usable INTEGER GENERATED ALWAYS AS (present AND error IS NULL),
    content BLOB, format TEXT, width INTEGER, height INTEGER, embedded INTEGER,
    upright INTEGER, probability REAL, sure INTEGER, sideways REAL, miniature BLOB,
    status TEXT NOT NULL DEFAULT 'unsure', turn INTEGER NOT NULL DEFAULT 0,
    confidence REAL NOT NULL DEFAULT 0, decided TEXT, pending TEXT, change TEXT,
    shown INTEGER, owner TEXT, seen TEXT, xmp INTEGER NOT NULL DEFAULT 0,
    stamp TEXT,
    linking INTEGER NOT NULL DEFAULT 0,
    UNIQUE (folder, name)
);
CREATE INDEX photos_by_size ON photos (size);
CREATE INDEX photos_by_content ON photos (content);
CREATE INDEX photos_unusable ON photos (id) WHERE NOT usable;
CREATE INDEX photos_to_turn ON photos (status, id) WHERE usable AND turn > 0 AND decided IS NULL;
CREATE INDEX photos_decided ON photos (decided, id) WHERE usable AND decided IS NOT NULL;
CREATE INDEX photos_to_link ON photos (id) WHERE linking > 0;
CREATE INDEX photos_to_emit ON photos (id) WHERE stamp IS NULL;
CREATE INDEX photos_pending ON photos (pending) WHERE pending IS NOT NULL;
CREATE TABLE descriptors (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    photo INTEGER NOT NULL UNIQUE, model TEXT NOT NULL, data BLOB NOT NULL
);

-- Links join content keys, the lower first, so they outlast moves and absences. A link from a key
-- to itself says that files with those bytes are copies, which blank frames are not.
-- A member without a `place` has left its group, and remembers the id for its return.
-- `postponed` holds photos whose files were out of reach when another was to be compared with them.
CREATE TABLE links (
    first BLOB NOT NULL, second BLOB NOT NULL, kind TEXT NOT NULL, strength REAL NOT NULL,
    theirs INTEGER NOT NULL, ours INTEGER NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;
CREATE INDEX links_by_second ON links (second);
CREATE TABLE groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, size INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX groups_in_use ON groups (kind, id) WHERE size > 0;
CREATE TABLE members (
    photo INTEGER NOT NULL, kind TEXT NOT NULL, group_id INTEGER NOT NULL, place INTEGER,
    PRIMARY KEY (photo, kind)
) WITHOUT ROWID;
CREATE INDEX members_by_group ON members (group_id, photo);
CREATE TABLE to_regroup (photo INTEGER PRIMARY KEY);
CREATE TABLE postponed (photo INTEGER PRIMARY KEY);

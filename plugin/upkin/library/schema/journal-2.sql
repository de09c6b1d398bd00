-- The journal, from format 1 to 2.

-- The history of runs. A step's photo is known by content and path, like a turn's.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, token BLOB NOT NULL UNIQUE,
    time INTEGER NOT NULL, command TEXT NOT NULL, source TEXT NOT NULL
);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER NOT NULL, kind TEXT NOT NULL,
    content BLOB NOT NULL, path BLOB NOT NULL, data TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'done'
);
CREATE INDEX steps_by_run ON steps (run, path, state);
CREATE INDEX steps_by_file ON steps (content, path);
CREATE INDEX steps_to_undo ON steps (run) WHERE state = 'done';

-- What the user has said of one file and not of its identical twins: 'keeper' or 'apart'.
CREATE TABLE choices (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    content BLOB NOT NULL, path BLOB NOT NULL, choice TEXT NOT NULL
);
CREATE INDEX choices_by_content ON choices (content);

-- What each content that the journal mentions looks like, to know it again without the index.
CREATE TABLE pictures (
    content BLOB PRIMARY KEY, path BLOB NOT NULL, picture BLOB, miniature BLOB,
    embedded INTEGER NOT NULL
);
-- The departures that the journal followed last, in case the index did not get to hear of it.
CREATE TABLE followed (source TEXT NOT NULL, departure INTEGER NOT NULL);

-- Photo files that are being written, until the index knows their new bytes.
CREATE TABLE rewrites (path BLOB PRIMARY KEY, data TEXT NOT NULL);

-- The files that have been set aside. `details` is JSON: their sidecars, and what keepers got.
CREATE TABLE aside (
    id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER UNIQUE, state TEXT NOT NULL,
    path BLOB NOT NULL, moved_to BLOB NOT NULL, content BLOB NOT NULL, size INTEGER NOT NULL,
    keeper BLOB NOT NULL, keeper_content BLOB NOT NULL,
    first_keeper BLOB NOT NULL, first_content BLOB NOT NULL, first_picture BLOB, details TEXT
);
CREATE INDEX aside_by_state ON aside (state, size);
CREATE INDEX aside_by_keeper ON aside (keeper_content);

-- Where the user says that a page's prints lie. `picture` is the hash of its pixels.
CREATE TABLE outlines (content BLOB PRIMARY KEY, picture BLOB, places TEXT NOT NULL);
CREATE INDEX outlines_by_picture ON outlines (picture);

-- Format 1 of the journal, as released. Never edit it: changes go in the newest step.

CREATE TABLE decisions (
    content BLOB PRIMARY KEY, decided TEXT, waived INTEGER, removed TEXT NOT NULL
);
CREATE TABLE turns (
    content BLOB NOT NULL, path BLOB NOT NULL, state TEXT NOT NULL, owner TEXT,
    field_before TEXT, before INTEGER NOT NULL, start INTEGER NOT NULL, after INTEGER NOT NULL,
    PRIMARY KEY (content, path)
);
CREATE TABLE apart (content BLOB NOT NULL, other BLOB NOT NULL, PRIMARY KEY (content, other));
CREATE INDEX apart_by_other ON apart (other);
CREATE TABLE written_folders (folder BLOB PRIMARY KEY);

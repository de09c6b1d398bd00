-- The index, from format 1 to 2.

-- A version for each analysis, in place of one `model` for all, which now names the embedding's.
ALTER TABLE photos ADD COLUMN versions TEXT NOT NULL DEFAULT '';
ALTER TABLE photos ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
ALTER TABLE photos ADD COLUMN picture BLOB;
UPDATE photos SET
    versions = printf(
        'verdict=%s embedding=%s rihog=1 landmarks=1',
        substr(model, 1, length(model) - 2), iif(model GLOB 'full/*', 'dinov2-1', '')
    ),
    model = iif(model GLOB 'full/*', 'dinov2-1', '');
UPDATE descriptors SET model = iif(model GLOB 'full/*', 'dinov2-1', '');
INSERT INTO facts VALUES ('links', '1');

-- Each member's role and reason, the room that spares take, and more evidence on a link.
-- `looks` holds what a closer look at a linked file has shown, by content like the links.
ALTER TABLE links ADD COLUMN scale REAL NOT NULL DEFAULT 1;
ALTER TABLE links ADD COLUMN their_extras TEXT NOT NULL DEFAULT '';
ALTER TABLE links ADD COLUMN our_extras TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN role TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN reason TEXT NOT NULL DEFAULT 'not judged yet: scan again';
ALTER TABLE members ADD COLUMN spare_bytes INTEGER NOT NULL DEFAULT 0;
UPDATE members SET role = iif(
    kind = 'copy', iif(place = 0, 'keep', 'version'), iif(place = 0, 'best', 'frame')
);
ALTER TABLE groups ADD COLUMN spares INTEGER NOT NULL DEFAULT 0;
ALTER TABLE groups ADD COLUMN spare_bytes INTEGER NOT NULL DEFAULT 0;
CREATE INDEX groups_by_space ON groups (kind, spare_bytes DESC, id, spares) WHERE size > 0;
CREATE TABLE looks (
    content BLOB PRIMARY KEY, taken REAL, sharpness REAL NOT NULL, lighting REAL NOT NULL,
    exposure TEXT, encoder BLOB NOT NULL, noise BLOB NOT NULL
);

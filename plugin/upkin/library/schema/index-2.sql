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

-- Following files. `picture` hashes the pixels, `sidecar` marks the sidecar last seen, and a photo
-- with an `arrival` may be one of the `departures`: the files that have left their place.
ALTER TABLE photos ADD COLUMN inode INTEGER;
ALTER TABLE photos ADD COLUMN sidecar TEXT;
ALTER TABLE photos ADD COLUMN arrival INTEGER NOT NULL DEFAULT 0;
CREATE INDEX photos_by_picture ON photos (picture);
CREATE INDEX photos_arriving ON photos (arrival) WHERE arrival > 0;
DROP INDEX photos_by_size;
CREATE INDEX photos_by_size ON photos (size, mtime, inode);
CREATE TABLE departures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder BLOB NOT NULL, name BLOB NOT NULL, content BLOB NOT NULL, picture BLOB, miniature BLOB,
    embedded INTEGER NOT NULL, mtime INTEGER, inode INTEGER,
    shown INTEGER, owner TEXT, seen TEXT, xmp INTEGER NOT NULL DEFAULT 0, sidecar TEXT,
    state INTEGER NOT NULL DEFAULT 0, went_to INTEGER,
    UNIQUE (folder, name, content)
);
CREATE INDEX departures_by_name ON departures (name);
CREATE INDEX departures_by_content ON departures (content);
CREATE INDEX departures_by_picture ON departures (picture);
CREATE INDEX departures_by_state ON departures (state);
INSERT INTO departures (folder, name, content, miniature, embedded, mtime, owner, xmp)
SELECT folder, name, content, miniature, embedded, mtime, owner, xmp FROM photos
WHERE NOT usable AND content IS NOT NULL;

-- The evidence behind each verdict, and the folders whose verdicts have to be drawn from it again.
ALTER TABLE photos ADD COLUMN evidence TEXT NOT NULL DEFAULT '';
ALTER TABLE photos ADD COLUMN described INTEGER NOT NULL DEFAULT 1;
UPDATE photos SET described = coalesce(upright, 1);
CREATE TABLE folders_to_weigh (folder BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER new_evidence AFTER UPDATE OF evidence ON photos BEGIN
    INSERT INTO folders_to_weigh VALUES (new.folder) ON CONFLICT DO NOTHING;
END;
-- How the user wants it shown. A turn that Upkin suggested and made would only confirm itself.
ALTER TABLE photos ADD COLUMN chosen INTEGER GENERATED ALWAYS AS (
    iif(decided != 'applied' OR (decided = 'applied' AND confidence = 1 AND probability < 1), shown, NULL)
);
CREATE TRIGGER moved_or_decided AFTER UPDATE OF folder, present, error, decided, shown ON photos
WHEN (old.folder, old.usable, old.chosen) IS NOT (new.folder, new.usable, new.chosen)
BEGIN
    INSERT INTO folders_to_weigh VALUES (old.folder), (new.folder) ON CONFLICT DO NOTHING;
END;

-- For the review page: an index for each of its lists, and each member's folder and its keeper's.
CREATE INDEX photos_upright ON photos (id)
    WHERE usable AND turn = 0 AND decided IS NULL AND status = 'unsure';
CREATE INDEX photos_turned ON photos (id) WHERE usable AND decided IN ('applied', 'chosen');
CREATE INDEX photos_to_embed ON photos (id) WHERE usable AND decided IN ('applied', 'chosen')
    AND shown != embedded AND format IN ('JPEG', 'TIFF', 'PNG', 'WebP');
CREATE INDEX photos_dismissed ON photos (id) WHERE usable AND decided IN ('dismissed', 'turned');
CREATE INDEX photos_unreadable ON photos (id) WHERE NOT usable AND present;
CREATE INDEX groups_by_size ON groups (kind, -size, id) WHERE size > 0;
ALTER TABLE members ADD COLUMN own_folder BLOB;
ALTER TABLE members ADD COLUMN keeper_folder BLOB;
UPDATE members SET own_folder = (SELECT folder FROM photos WHERE id = photo);
CREATE INDEX members_by_folder ON members
    (kind, role, own_folder, keeper_folder, spare_bytes, group_id, place) WHERE place IS NOT NULL;

-- Folders in which a rescan found nothing new, for as long as none of their records changes.
CREATE TABLE quiet_folders (
    folder BLOB PRIMARY KEY, fingerprint BLOB NOT NULL, statuses TEXT NOT NULL
) WITHOUT ROWID;
CREATE TRIGGER photo_added AFTER INSERT ON photos BEGIN
    DELETE FROM quiet_folders WHERE folder = new.folder;
END;
CREATE TRIGGER photo_changed AFTER UPDATE ON photos BEGIN
    DELETE FROM quiet_folders WHERE folder = old.folder;
    DELETE FROM quiet_folders WHERE folder = new.folder;
END;

-- The prints on each page, which is known by its content, and the contents that each is linked to.
CREATE INDEX photos_pages ON photos (id) WHERE usable AND json_array_length(details, '$.prints') > 0;
CREATE TABLE prints (
    id INTEGER PRIMARY KEY AUTOINCREMENT, page BLOB NOT NULL, versions TEXT NOT NULL,
    place TEXT NOT NULL, compared INTEGER NOT NULL DEFAULT 0,
    model TEXT NOT NULL, descriptor BLOB NOT NULL
);
CREATE INDEX prints_by_page ON prints (page);
CREATE TABLE print_links (
    print INTEGER NOT NULL, content BLOB NOT NULL, kind TEXT NOT NULL, PRIMARY KEY (print, content)
) WITHOUT ROWID;
CREATE INDEX print_links_by_content ON print_links (content);

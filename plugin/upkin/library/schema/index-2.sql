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

-- From version 1 to 2.

-- What an import has brought, kept after its deletion so that the next import does not bring it back.
CREATE TABLE imported (
	kind      TEXT NOT NULL CHECK (kind IN ('file', 'guest link')),
	id        TEXT NOT NULL,
	untracked INTEGER, -- when version 1 stored it, or for a guest link a later time
	PRIMARY KEY (kind, id)
) STRICT, WITHOUT ROWID;
-- Version 1 did not note where anything came from.
INSERT INTO imported SELECT 'file', e.id, b.touched FROM entries e LEFT JOIN blobs b ON b.id = e.blob;
INSERT INTO imported SELECT 'guest link', id, unixepoch() * 1000 FROM guest_links;

-- Bytes of a file with a download limit that were sent without being counted.
ALTER TABLE entries ADD COLUMN sampled INTEGER NOT NULL DEFAULT 0;

-- A finished upload holds its file's name and note and, in hash_state, its last bytes.
CREATE TRIGGER entry_deleted_with_upload AFTER DELETE ON entries BEGIN
	DELETE FROM uploads WHERE blob = old.blob;
END;
DELETE FROM uploads WHERE finished IS NOT NULL AND blob NOT IN (SELECT blob FROM entries);

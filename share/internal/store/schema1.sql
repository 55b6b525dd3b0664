-- Version 1. Times are milliseconds since 1970; a NULL expiry is never, and a limit of 0 is none.

-- Ids are never used twice, so a reader of a purged blob cannot get another's bytes.
CREATE TABLE blobs (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	state   TEXT    NOT NULL CHECK (state IN ('staged', 'resumable', 'file', 'garbage')),
	size    INTEGER NOT NULL,
	touched INTEGER NOT NULL
) STRICT;
CREATE INDEX blobs_by_state ON blobs (state, touched);

-- With a rowid, so that the index that is searched holds no content.
CREATE TABLE chunks (
	blob  INTEGER NOT NULL,
	start INTEGER NOT NULL,
	data  BLOB    NOT NULL
) STRICT;
CREATE UNIQUE INDEX chunks_by_offset ON chunks (blob, start);

CREATE TABLE guest_links (
	id             TEXT    NOT NULL PRIMARY KEY,
	label          TEXT    NOT NULL,
	created        INTEGER NOT NULL,
	expires        INTEGER,
	file_lifetime  INTEGER NOT NULL, -- nanoseconds
	max_file_bytes INTEGER NOT NULL,
	max_uploads    INTEGER NOT NULL,
	disabled       INTEGER NOT NULL,
	uploads        INTEGER NOT NULL
) STRICT;

CREATE TABLE entries (
	id              TEXT    NOT NULL PRIMARY KEY,
	blob            INTEGER NOT NULL,
	name            TEXT    NOT NULL,
	content_type    TEXT    NOT NULL,
	note            TEXT    NOT NULL,
	uploaded        INTEGER NOT NULL,
	expires         INTEGER,
	guest_link      TEXT    NOT NULL, -- may name a link that has been deleted
	passphrase_hash TEXT    NOT NULL,
	owner_only      INTEGER NOT NULL,
	max_downloads   INTEGER NOT NULL,
	size            INTEGER NOT NULL,
	sha256          TEXT    NOT NULL,
	downloads       INTEGER NOT NULL
) STRICT;
CREATE INDEX entries_by_upload ON entries (uploaded);
CREATE INDEX entries_by_expiry ON entries (expires) WHERE expires IS NOT NULL;
CREATE TRIGGER entry_deleted AFTER DELETE ON entries BEGIN
	UPDATE blobs SET state = 'garbage' WHERE id = old.blob;
END;

CREATE TABLE uploads (
	id         TEXT    NOT NULL PRIMARY KEY,
	blob       INTEGER NOT NULL UNIQUE,
	size       INTEGER NOT NULL,
	entry      TEXT    NOT NULL, -- JSON
	metadata   TEXT    NOT NULL, -- JSON
	hash_state BLOB,             -- of SHA-256, after the bytes stored so far
	finished   INTEGER
) STRICT;
CREATE TRIGGER upload_deleted AFTER DELETE ON uploads BEGIN
	UPDATE blobs SET state = 'garbage' WHERE id = old.blob AND state = 'resumable';
END;

-- Keyed by blob, so that a long history appears with its file at once and is purged in steps.
CREATE TABLE downloads (
	blob       INTEGER NOT NULL,
	time       INTEGER NOT NULL,
	client_ip  TEXT    NOT NULL,
	user_agent TEXT    NOT NULL
) STRICT;
CREATE INDEX downloads_by_time ON downloads (blob, time);

CREATE TABLE sessions (
	token_hash BLOB    NOT NULL PRIMARY KEY,
	expires    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE settings (
	id              INTEGER PRIMARY KEY CHECK (id = 1),
	expiration_days INTEGER NOT NULL,
	never_expire    INTEGER NOT NULL,
	chosen          INTEGER NOT NULL, -- 0 until the owner or an import sets them
	signing_key     BLOB    NOT NULL
) STRICT;

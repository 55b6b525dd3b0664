PRAGMA page_size = 16384;
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA application_id = 1751413357;
PRAGMA user_version = 1;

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

INSERT INTO settings VALUES (1, 30, 0, 0, zeroblob(32));
INSERT INTO guest_links VALUES ('link', 'A label', 1893456000000, NULL, 86400000000000, 0, 5, 0, 1);
INSERT INTO blobs VALUES (1, 'file', 5, 1893456000000), (2, 'resumable', 3, 1893456000000);
INSERT INTO chunks VALUES (1, 0, x'6865'), (1, 2, x'6c6c6f'), (2, 0, x'616263');
INSERT INTO entries VALUES ('abcdefghij', 1, 'héllo.txt', 'text/plain', 'A note', 1893456000000, 1893459600000, 'link',
	'pbkdf2-sha256$2$SALT$abf75525ac0f93a842fe80a126f8174883e0f1aa70e8909454a0a4945c451433', 0, 0,
	5, '2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824', 1);
INSERT INTO downloads VALUES (1, 1893456000000, '192.0.2.1', 'curl');
INSERT INTO uploads VALUES ('upload', 2, 6, '{"ID":"klmnopqrst","Name":"pieces.txt"}', 'null',
	x'736861036a09e667bb67ae853c6ef372a54ff53a510e527f9b05688c1f83d9ab5be0cd19616263000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000003', NULL);

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

const (
	// backupStep is the chunks of one transaction, which bounds the unsynced pages and the wait of the server's log.
	backupStep = 64
	// catchUps bounds the passes over what was uploaded during the pass before.
	catchUps = 4
)

// Backup writes a new database at to, with all that the one at from holds at one moment near the backup's end. A server
// may be running on it. The source is only read, and the copy has its schema version. It returns the number of files.
//
// SQLite's own backup and VACUUM INTO need one long read, during which the log cannot restart and uploads stall. Chunks
// never change, so they are copied in short transactions, and only the rest needs a single one.
func Backup(ctx context.Context, from, to string) (files int64, err error) {
	if from, err = filepath.Abs(from); err != nil {
		return 0, err
	}
	if to, err = filepath.Abs(to); err != nil {
		return 0, err
	}
	if err := checkBackup(ctx, from, to); err != nil {
		return 0, err
	}
	partial, err := os.CreateTemp(filepath.Dir(to), filepath.Base(to)+".partial-*")
	if err != nil {
		return 0, fmt.Errorf("%w: name a file in a folder that this user can write to", err)
	}
	defer os.Remove(partial.Name())
	files, err = copyDatabase(ctx, from, partial)
	if err = errors.Join(err, partial.Close()); outOfSpace(err) {
		return 0, fmt.Errorf("the disk of %s is full: free some of it, or name a file on another (%w)", to, err)
	} else if err != nil {
		return 0, err
	}
	if err := os.Rename(partial.Name(), to); err != nil {
		return 0, err
	}
	if folder, err := os.Open(filepath.Dir(to)); err == nil {
		_ = folder.Sync() // not every system can
		_ = folder.Close()
	}
	return files, nil
}

func checkBackup(ctx context.Context, from, to string) error {
	source, err := os.Stat(from)
	if err != nil {
		return fmt.Errorf("%w: name the server's database with --db", err)
	}
	if err := identify(ctx, from); err != nil {
		return fmt.Errorf("cannot back up %s: %w", from, err)
	}
	// SQLite would apply a log that lies there to the copy.
	for _, path := range []string{to, to + "-wal"} {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(err, fmt.Errorf("%s is in the way, and a backup replaces nothing: name a new file", path))
		}
	}
	// It may be the server's disk too.
	if total, free := diskSpace(filepath.Dir(to)); total > 0 && free < source.Size()+spareSpace {
		return fmt.Errorf("the backup needs %d MiB, and its disk has %d: free some, or name a file on another", (source.Size()+spareSpace)>>20, free>>20)
	}
	return nil
}

// A backup is a connection to the copy, with the source attached as live.
type backup struct {
	tx
	file *os.File // the copy
}

func copyDatabase(ctx context.Context, from string, to *os.File) (files int64, err error) {
	db, err := sql.Open("sqlite", sqlitefile.URI(to.Name(), "_pragma=busy_timeout(30000)&_pragma=temp_store(MEMORY)"))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	b := backup{tx{Conn: conn}, to}
	// A copy that fails is thrown away, so it needs no journal.
	err = b.exec(fmt.Sprintf(`PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = OFF;
		PRAGMA synchronous = OFF; PRAGMA secure_delete = FAST`, pageSize))
	if err != nil {
		return 0, err
	}
	if err := b.exec("ATTACH ? AS live", sqlitefile.URI(from, "mode=ro")); err != nil {
		return 0, err
	}
	if err := b.copyAll(ctx); err != nil {
		return 0, err
	}
	err = b.row("SELECT count(*) FROM main.entries").Scan(&files)
	return files, errors.Join(err, to.Sync())
}

// nextTransaction waits for the disk with no read open, which is when the server can restart its log.
func (b backup) nextTransaction() error {
	if err := b.exec("COMMIT"); err != nil {
		return err
	}
	return errors.Join(b.file.Sync(), b.exec("BEGIN"))
}

func (b backup) copyAll(ctx context.Context) error {
	var version, versionAtEnd int
	var schema, copyRows sql.NullString
	if err := b.exec("BEGIN"); err != nil {
		return err
	}
	err := b.row(`SELECT group_concat(sql, ';' ORDER BY rowid),
		group_concat(format('INSERT INTO main."%w" SELECT * FROM live."%w"', name, name), ';') FILTER (WHERE type = 'table' AND name <> 'chunks')
		FROM live.sqlite_schema WHERE name NOT GLOB 'sqlite_*' AND name NOT GLOB '_litestream_*'`).Scan(&schema, &copyRows)
	if err := errors.Join(err, b.row("PRAGMA live.user_version").Scan(&version)); err != nil {
		return err
	} else if version == 0 {
		return errors.New("the database is empty: name the server's with --db")
	}
	if err := b.exec(schema.String); err != nil {
		return err
	}
	for range catchUps {
		chunks, err := b.copyChunks(ctx, b.nextTransaction)
		if err != nil {
			return err
		} else if chunks < backupStep {
			break
		}
	}

	if err := b.nextTransaction(); err != nil {
		return err
	}
	if _, err := b.copyChunks(ctx, func() error { return nil }); err != nil {
		return err
	}
	if err := b.row("PRAGMA live.user_version").Scan(&versionAtEnd); err != nil {
		return err
	} else if versionAtEnd != version {
		return errors.New("the database was upgraded during the backup: run it again")
	}
	return b.exec(copyRows.String + fmt.Sprintf(`;
		DELETE FROM main.sqlite_sequence; INSERT INTO main.sqlite_sequence SELECT * FROM live.sqlite_sequence; COMMIT;
		DELETE FROM main.blobs WHERE state IN ('staged', 'garbage');
		DELETE FROM main.chunks WHERE blob NOT IN (SELECT id FROM main.blobs);
		DELETE FROM main.downloads WHERE blob NOT IN (SELECT id FROM main.blobs);
		PRAGMA main.incremental_vacuum; PRAGMA main.application_id = %d; PRAGMA main.user_version = %d`, applicationID, version))
}

// copyChunks copies what the copy lacks of the blobs that exist now, and calls pause after each step.
func (b backup) copyChunks(ctx context.Context, pause func() error) (chunks int64, err error) {
	var last int64
	if err := b.row("SELECT coalesce(max(id), 0) FROM live.blobs").Scan(&last); err != nil {
		return 0, err
	}
	for blob := int64(0); ctx.Err() == nil; {
		var have int64
		err := b.row(`SELECT id, coalesce((SELECT start + length(data) FROM main.chunks WHERE blob = id ORDER BY start DESC LIMIT 1), 0) AS have
			FROM live.blobs WHERE id BETWEEN ? AND ? AND state <> 'garbage' AND have < size ORDER BY id LIMIT 1`, blob, last).Scan(&blob, &have)
		if errors.Is(err, sql.ErrNoRows) {
			return chunks, nil
		} else if err != nil {
			return 0, err
		}
		n, err := b.change("INSERT INTO main.chunks SELECT * FROM live.chunks WHERE blob = ? AND start >= ? ORDER BY start LIMIT ?",
			blob, have, backupStep-chunks%backupStep)
		if err != nil {
			return 0, err
		}
		if chunks += n; n == 0 {
			blob++ // damaged in the source, which is no reason to save none of the others
		} else if chunks%backupStep == 0 {
			if err := pause(); err != nil {
				return 0, err
			}
		}
	}
	return 0, context.Cause(ctx)
}

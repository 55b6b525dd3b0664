package store

import (
	"context"
	"crypto/rand"
	_ "embed" // for the schema
	"errors"
	"fmt"

	"github.com/headroom/headroom/share/internal/sqlitefile"
	sqlite3 "modernc.org/sqlite/lib"
)

// applicationID marks the file as ours: "hdrm".
const applicationID = 0x6864726d

var (
	//go:embed schema1.sql
	firstSchema string
	//go:embed schema2.sql
	secondSchema string
)

// migrations[n] takes the schema from version n to n+1. A released one never changes.
var migrations = []func(tx) error{
	func(t tx) error {
		key := make([]byte, 32)
		rand.Read(key)
		if err := t.exec(firstSchema); err != nil {
			return err
		}
		return t.exec("INSERT INTO settings VALUES (1, 30, 0, 0, ?)", key)
	},
	func(t tx) error { return t.exec(secondSchema) },
}

// identify refuses a database that is not ours to write.
func identify(ctx context.Context, path string) error {
	var id, version, tables int
	var picoShare bool
	db, err := sqlitefile.Open(ctx, path)
	if err == nil {
		defer db.Close()
		err = db.QueryRowContext(ctx, `SELECT application_id, user_version,
			(SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_litestream_*'),
			EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'entries_data')
			FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables, &picoShare)
	}
	switch {
	case hasCode(err, sqlite3.SQLITE_NOTADB):
		return errors.New("it is not a SQLite database: give --db another file")
	case hasCode(err, sqlite3.SQLITE_CORRUPT):
		return fmt.Errorf("%w: restore it from a replica or a backup", err)
	case outOfSpace(err):
		return err
	case err != nil:
		return fmt.Errorf("%w: --db must name a file that this user can read and write", err)
	case id == applicationID:
		return checkVersion(version)
	case picoShare:
		return fmt.Errorf("%w, and was left as it is: copy it with `headroom-share import --db NEW.db %s`, then serve with `--db NEW.db`",
			ErrPicoShare, path)
	case id != 0 || tables > 0:
		return errors.New("it is another program's database: give --db another file")
	}
	return nil
}

func checkVersion(version int) error {
	if version > len(migrations) {
		return fmt.Errorf("%w (schema %d; this one knows up to %d): upgrade headroom-share", ErrNewerSchema, version, len(migrations))
	}
	return nil
}

// migrate brings the schema up to date in one transaction. A current one needs no write, so a full disk does not keep
// the server from starting.
func (s *Store) migrate(ctx context.Context) error {
	var version int
	read := func(t tx) error { return t.row("PRAGMA user_version").Scan(&version) }
	if err := s.writer.retry(ctx, func() error { return read(s.writer.tx) }); err != nil || version == len(migrations) {
		return err
	}
	return s.writer.write(ctx, record, func(t tx) error {
		if err := errors.Join(read(t), checkVersion(version)); err != nil {
			return err
		}
		for _, step := range migrations[max(version, 0):] {
			if err := step(t); err != nil {
				return err
			}
		}
		return t.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)))
	})
}

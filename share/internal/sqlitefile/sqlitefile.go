// Package sqlitefile reads a SQLite database without changing it, or making a file beside it.
package sqlitefile

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
)

// ErrChanged means that another program wrote to a database that could not be locked.
var ErrChanged = errors.New("the database changed while it was read")

// URI names the file at an absolute path to SQLite, whatever characters it holds.
func URI(path, query string) string {
	path = filepath.ToSlash(path)
	if !strings.HasPrefix(path, "/") {
		path = "/" + path // a drive letter
	}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query}).String()
}

// A Snapshot is one read transaction, which sees what the write-ahead log holds too.
type Snapshot struct {
	*sql.Conn
	// Journal says that a rollback journal lies beside the database, which may then be half written.
	Journal bool

	db       *sql.DB
	path     string
	unlocked os.FileInfo // the file at the start, if no lock protects it
}

// Open starts a snapshot. SQLite's plain read-only mode will not do: it makes or rewrites the log's index, and fails in a
// folder where it cannot.
func Open(ctx context.Context, path string) (*Snapshot, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	}
	s := &Snapshot{path: path, unlocked: info, Journal: size(path+"-journal") > 0}
	query := "immutable=1"
	switch log, index := size(path+"-wal"), size(path+"-shm"); {
	case info.Size() == 0: // SQLite would delete a log beside an empty file
	case log >= 0 && index > 0: // perhaps in use: take part in the locking
		query, s.unlocked = "readonly_shm=1&_pragma=busy_timeout(10000)", nil
	case log > 0: // an exclusive connection builds the index in memory
		query = "vfs=" + unlockedVFS() + "&_pragma=locking_mode(EXCLUSIVE)"
	}
	// A container may have no folder for temporary files.
	if s.db, err = sql.Open("sqlite", URI(path, "mode=ro&_pragma=temp_store(MEMORY)&"+query)); err != nil {
		return nil, err
	}
	if err := s.begin(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Snapshot) begin(ctx context.Context) (err error) {
	if s.Conn, err = s.db.Conn(ctx); err != nil {
		return err
	}
	// Closing would otherwise delete a log that holds nothing new.
	err = s.Raw(func(conn any) error {
		_, err := conn.(sqlite.FileControl).FileControlPersistWAL("main", 1)
		return err
	})
	if err == nil {
		_, err = s.ExecContext(ctx, "BEGIN")
	}
	return err
}

// Check returns [ErrChanged] if what has been read so far cannot be trusted.
func (s *Snapshot) Check() error {
	if s.unlocked == nil {
		return nil
	}
	info, err := os.Stat(s.path)
	if err != nil || info.Size() != s.unlocked.Size() || !info.ModTime().Equal(s.unlocked.ModTime()) {
		return ErrChanged
	}
	return nil
}

// Close ends the snapshot.
func (s *Snapshot) Close() error {
	if s.Conn != nil {
		_ = s.Conn.Close() // only hands it back: closing the pool reports what matters
	}
	return s.db.Close()
}

func unlockedVFS() string {
	if filepath.Separator == '\\' {
		return "win32-none"
	}
	return "unix-none"
}

// size is -1 for a file that is not there.
func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return -1
	}
	return info.Size()
}

// Package store keeps files, and all that is known about them, in one SQLite database.
//
// Content is a blob: rows of at most 64 KB, keyed by their offset, and written in short transactions. A blob becomes a
// file in one last, synced transaction, so a crash leaves either a whole file or content that nobody sees and that the
// purge removes. No transaction is open while a client is waited for.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

// DefaultMaxWAL is the default of [Options.MaxWAL].
const DefaultMaxWAL = 64 << 20

// Options configure a [Store]. The zero value is right for most.
type Options struct {
	// Serving refuses a database that another server has open ([ErrInUse]): each would purge the other's uploads.
	Serving bool
	// MaxWAL is the size of the write-ahead log at which uploads wait; 0 for [DefaultMaxWAL]. Small writes go on for
	// [WALMargin] more. Beside Litestream, which empties no smaller log, it is at least 32 MiB.
	MaxWAL int64
	// Patience is how long a write waits for the log or for a lock before it fails with [ErrBacklog]; 0 for 2 minutes.
	Patience time.Duration
	// AbandonAfter is how long an upload in pieces may get no bytes before it is purged; 0 for 24 hours.
	AbandonAfter time.Duration
	// Now is the clock of expiry and history; nil for [time.Now].
	Now func() time.Time
	// Logger is told of a failed purge and of a log that is not emptied; nil for [slog.Default].
	Logger *slog.Logger
}

// A Store is safe for concurrent use. It validates no names or notes. It finds Litestream by itself.
type Store struct {
	path    string
	opts    Options
	opened  time.Time
	readers *sql.DB
	readAt  *sql.Stmt
	writer  *writer
	lock    *flock.Flock // nil unless serving

	buffers buffers
	inUse   blobsInUse
	purging chan struct{} // a lock that can be waited for with a context
	wake    chan struct{} // asks Maintain for a round now
}

// Open opens or creates the database, and its folder. It changes nothing in a database that it refuses, such as
// PicoShare's ([ErrPicoShare]) or a later version's ([ErrNewerSchema]).
func Open(ctx context.Context, path string, opts Options) (*Store, error) {
	opts.MaxWAL = cmp.Or(opts.MaxWAL, DefaultMaxWAL)
	opts.Patience = cmp.Or(opts.Patience, 2*time.Minute)
	opts.AbandonAfter = cmp.Or(opts.AbandonAfter, 24*time.Hour)
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	if opts.Now == nil {
		opts.Now = time.Now
	}
	s := &Store{
		opts:    opts,
		opened:  opts.Now(),
		buffers: newBuffers(),
		purging: make(chan struct{}, 1),
		wake:    make(chan struct{}, 1),
	}
	if err := s.open(ctx, path); err != nil {
		_ = s.Close() // the first error is the one to tell
		if outOfSpace(err) {
			err = fmt.Errorf("the disk is full, and a start needs a few MiB: free them, or enlarge the disk (%w)", err)
		}
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, path string) (err error) {
	if s.path, err = filepath.Abs(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	// An existing file is never opened here: closing it would drop the locks of this process's connections.
	if file, err := os.OpenFile(s.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close() // empty, and made only for its mode, which SQLite gives to the log too
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	if s.path, err = filepath.EvalSymlinks(s.path); err != nil {
		return err
	}
	if err := identify(ctx, s.path); err != nil {
		return err
	}
	if s.opts.Serving {
		if err := s.lockOutServers(); err != nil {
			return err
		}
	}
	if s.writer, err = openWriter(ctx, s.path, s.opts); err != nil {
		return err
	}
	if err := s.migrate(ctx); err != nil {
		return err
	}
	if s.readers, err = sql.Open("sqlite", sqlitefile.URI(s.path, "_pragma=busy_timeout(5000)&_pragma=cache_size(-384)&_pragma=query_only(1)")); err != nil {
		return err
	}
	s.readers.SetMaxOpenConns(readConnections)
	s.readers.SetMaxIdleConns(readConnections)
	s.readAt, err = s.readers.PrepareContext(ctx, readAtQuery)
	return err
}

// Close closes the database. Calls that are still running fail.
func (s *Store) Close() error {
	var errs []error
	if s.readers != nil {
		errs = append(errs, s.readers.Close())
	}
	if s.writer != nil {
		errs = append(errs, s.writer.close())
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Close())
	}
	return errors.Join(append(errs, s.buffers.close())...)
}

// Check is the health check: nil if the database answers. A full disk or a stalled replica does not fail it, since
// downloads still work and a restart would cure neither.
func (s *Store) Check(ctx context.Context) error {
	_, err := s.Settings(ctx)
	return err
}

// now is the time as the database keeps it.
func (s *Store) now() int64 { return s.opts.Now().UnixMilli() }

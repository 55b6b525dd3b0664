package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

// A kind of write says what it must wait for, and what it promises.
type kind struct {
	synced bool  // it survives a power cut, and so does all before it
	grows  bool  // it is refused before the disk is quite full
	margin int64 // how far past MaxWAL it may still start
}

var (
	content     = kind{grows: true}
	lastContent = kind{grows: true, synced: true}
	cleanup     = kind{}
	history     = kind{grows: true, margin: WALMargin / 2}
	record      = kind{synced: true, margin: WALMargin - largestWrite}
)

// errWait means that a write could not start, and may in a moment.
var errWait = errors.New("the database is not ready for a write")

// A tx is the writing connection. Its statements are short, and are never interrupted.
type tx struct {
	*sql.Conn
	statements map[string]*sql.Stmt
}

// prepared compiles a query only once, for those that every batch runs. It is not for a PRAGMA, which may act as it is
// compiled.
func (t tx) prepared(query string) (stmt *sql.Stmt, err error) {
	if stmt = t.statements[query]; stmt == nil {
		if stmt, err = t.PrepareContext(context.Background(), query); err == nil {
			t.statements[query] = stmt
		}
	}
	return stmt, err
}

func (t tx) execPrepared(query string, args ...any) error {
	stmt, err := t.prepared(query)
	if err == nil {
		_, err = stmt.Exec(args...)
	}
	return err
}

func (t tx) scanPrepared(into any, query string, args ...any) error {
	stmt, err := t.prepared(query)
	if err != nil {
		return err
	}
	return stmt.QueryRow(args...).Scan(into)
}

func (t tx) exec(query string, args ...any) error {
	_, err := t.ExecContext(context.Background(), query, args...)
	return err
}

// change returns how many rows the statement changed.
func (t tx) change(query string, args ...any) (int64, error) {
	result, err := t.ExecContext(context.Background(), query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t tx) row(query string, args ...any) *sql.Row {
	return t.QueryRowContext(context.Background(), query, args...)
}

// A writer runs this process's transactions, one at a time.
type writer struct {
	path string
	opts Options
	db   *sql.DB

	reads readGate

	mu        sync.Mutex
	tx        tx
	synced    bool // the connection's present setting
	log       walState
	freeSpace func() (free int64, known bool)
}

func openWriter(ctx context.Context, path string, opts Options) (*writer, error) {
	// No busy timeout: retry waits instead, without the mutex and with an eye on the context.
	// A statement's journal would go to a temporary file from its second page on, and a container may have no folder for that.
	db, err := sql.Open("sqlite", sqlitefile.URI(path, "_pragma=cache_size(1)&_pragma=temp_store(MEMORY)"))
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	w := &writer{path: path, opts: opts, db: db, tx: tx{conn, map[string]*sql.Stmt{}}}
	w.freeSpace = func() (int64, bool) {
		total, free := diskSpace(path)
		return free, total > 0
	}
	if err := w.retry(ctx, w.configure); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *writer) configure() error {
	var tables int
	if err := w.tx.row("SELECT count(*) FROM sqlite_schema WHERE name = 'blobs'").Scan(&tables); err != nil {
		return err
	}
	if tables == 0 {
		// VACUUM makes these hold where Litestream came first and has set up the empty file.
		if err := w.tx.exec(fmt.Sprintf("PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL; VACUUM", pageSize)); err != nil {
			return err
		}
	}
	var mode string
	if err := w.tx.row("PRAGMA journal_mode = WAL").Scan(&mode); err != nil {
		return err
	}
	if mode != "wal" {
		return errors.New("its file system cannot hold a write-ahead log: use a local disk")
	}
	// The cache holds a whole batch, so that no page is written to the log twice.
	if err := w.tx.exec("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA cache_size = -1536"); err != nil {
		return err
	}
	// Deleted rows are zeroed in the pages that stay. The purge cuts off the others, so ON would write them for nothing.
	if err := w.tx.exec("PRAGMA secure_delete = FAST"); err != nil {
		return err
	}
	return w.tx.row("PRAGMA page_size").Scan(&w.log.pageSize)
}

func (w *writer) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log.copying.Wait()
	for _, stmt := range w.tx.statements {
		_ = stmt.Close() // a fault would show again when the connection closes
	}
	if err := w.tx.Close(); err != nil && !errors.Is(err, sql.ErrConnDone) {
		return errors.Join(err, w.db.Close())
	}
	return w.db.Close()
}

// write runs do in a transaction, which it rolls back on an error. do may be run again. ctx ends only the waiting.
func (w *writer) write(ctx context.Context, k kind, do func(tx) error) error {
	return w.retry(ctx, func() error {
		if err := w.admit(k); err != nil {
			return err
		}
		err := w.transact(k.synced, do)
		if outOfSpace(err) && w.restartLog(keepLog) == nil {
			err = w.transact(k.synced, do) // in the space that the log already has
		}
		return err
	})
}

// retry calls try under the mutex until it no longer finds the log full or the database locked.
func (w *writer) retry(ctx context.Context, try func() error) error {
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		err := w.locked(try)
		switch {
		case outOfSpace(err):
			return fmt.Errorf("%w (%w)", ErrDiskFull, err)
		case !errors.Is(err, errWait) && !isBusy(err):
			return err
		case time.Since(start) > w.opts.Patience:
			return ErrBacklog
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func (w *writer) locked(do func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return do()
}

func (w *writer) transact(synced bool, do func(tx) error) error {
	if synced != w.synced {
		level := "NORMAL"
		if synced {
			level = "FULL"
		}
		if err := w.tx.exec("PRAGMA synchronous = " + level); err != nil {
			return err
		}
		w.synced = synced
	}
	if err := w.tx.execPrepared("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_ = w.tx.exec("ROLLBACK") // fails where SQLite has rolled back by itself
		}
	}()
	if err := do(w.tx); err != nil {
		return err
	}
	err := w.tx.execPrepared("COMMIT")
	committed = err == nil
	return err
}

// exec is a synced transaction of one statement.
func (w *writer) exec(ctx context.Context, query string, args ...any) error {
	return w.write(ctx, record, func(t tx) error { return t.exec(query, args...) })
}

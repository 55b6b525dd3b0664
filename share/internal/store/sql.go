package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// readConnections bounds the memory of reads: each connection has a cache of its own.
const readConnections = 4

// A querier is the pool of readers, or the writer inside a transaction.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A scanner is one row of either kind.
type scanner interface{ Scan(dest ...any) error }

// hasCode reports whether err is SQLite's, with this primary result code.
func hasCode(err error, code int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == code
}

func notFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

func taken(err error) error {
	if e, ok := errors.AsType[*sqlite.Error](err); ok && e.Code() == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY {
		return ErrExists
	}
	return err
}

// millis is a time as a column holds it: NULL for the zero time.
func millis(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMilli(), Valid: !t.IsZero()}
}

// moment scans what millis stored.
type moment struct{ t *time.Time }

func (m moment) Scan(value any) error {
	var n sql.NullInt64
	err := n.Scan(value)
	if *m.t = (time.Time{}); n.Valid {
		*m.t = time.UnixMilli(n.Int64).UTC()
	}
	return err
}

// list returns one page of a query's rows, and the count of all.
func list[T any](ctx context.Context, db *sql.DB, scan func(scanner) (T, error), query, order string, p Page, args ...any) ([]T, int, error) {
	var total int
	if err := db.QueryRowContext(ctx, "SELECT count(*) FROM ("+query+")", args...).Scan(&total); err != nil {
		return nil, 0, err
	}
	args = append(args, cmp.Or(max(p.Limit, 0), 100), max(p.Offset, 0))
	items, err := collect(ctx, db, scan, query+" ORDER BY "+order+" LIMIT ? OFFSET ?", args...)
	return items, total, err
}

func collect[T any](ctx context.Context, db *sql.DB, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

func isBusy(err error) bool { return hasCode(err, sqlite3.SQLITE_BUSY) }

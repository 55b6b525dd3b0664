package importer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/share/internal/sqlitefile"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// A Source is a PicoShare database, open for reading only.
type Source struct {
	db     *sqlitefile.Snapshot
	tables map[string][]string // columns by table, in lower case
}

// Open checks that path is a PicoShare database. Neither it nor its folder is ever written to.
func Open(ctx context.Context, path string) (*Source, error) {
	db, err := sqlitefile.Open(ctx, path)
	if err == nil {
		src := &Source{db: db, tables: map[string][]string{}}
		if err = src.readSchema(ctx); err == nil {
			return src, nil
		}
		_ = db.Close() // nothing was written
	}
	switch resultCode(err) {
	case sqlite3.SQLITE_NOTADB:
		err = errors.New("it is not a SQLite database: name PicoShare's store.db, and unpack it first if it is compressed")
	case sqlite3.SQLITE_CORRUPT:
		err = fmt.Errorf("%w: it may be cut short, so stop PicoShare and copy it again, with its -wal file", err)
	case sqlite3.SQLITE_CANTOPEN:
		err = fmt.Errorf("%w: this user must be able to read it, and its -wal and -shm files", err)
	}
	return nil, fmt.Errorf("cannot import %s: %w", path, err)
}

// Close closes the database.
func (src *Source) Close() error { return src.db.Close() }

func (src *Source) readSchema(ctx context.Context) error {
	if src.db.Journal {
		return errors.New("a -journal file beside it shows a write that has not finished: start PicoShare and stop it, then import again")
	}
	err := src.each(ctx, `SELECT lower(t.name), lower(c.name) FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT GLOB '_litestream_*'`, func(row []string) error {
		src.tables[row[0]] = append(src.tables[row[0]], row[1])
		return nil
	})
	switch {
	case err != nil:
		return err
	case src.has("entries", "id", "filename") && src.has("entries_data", "id", "chunk_index", "chunk"):
		return nil
	case src.has("blobs") && src.has("chunks"):
		return errors.New("it is headroom-share's own database: the new database follows --db, and PicoShare's comes last")
	}
	return errors.New("it is not a database of PicoShare 1.0 or later: the tables entries and entries_data are missing or different")
}

func (src *Source) has(table string, columns ...string) bool {
	found, ok := src.tables[table]
	return ok && !slices.ContainsFunc(columns, func(c string) bool { return !slices.Contains(found, c) })
}

// selectText selects columns as text, whatever their type, with "" for NULL and for a column that this version lacks.
func (src *Source) selectText(table string, columns ...string) string {
	var list []string
	for _, column := range columns {
		if column == "rowid" || src.has(table, column) {
			list = append(list, "coalesce(CAST("+quote(column)+" AS TEXT), '')")
		} else {
			list = append(list, "''")
		}
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + quote(table)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// each calls visit with every row of a query that yields no NULL. The slice is used again.
func (src *Source) each(ctx context.Context, query string, visit func(row []string) error, args ...any) error {
	rows, err := src.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	row, dest := make([]string, len(names)), make([]any, len(names))
	for i := range row {
		dest[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (src *Source) unchanged() error {
	if err := src.db.Check(); err != nil {
		return fmt.Errorf("%w: stop PicoShare, then import again", err)
	}
	return nil
}

// resultCode is SQLite's primary code for err, or 0.
func resultCode(err error) int {
	if errors.Is(err, sql.ErrNoRows) {
		return sqlite3.SQLITE_CORRUPT // a row that a scan has just listed
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

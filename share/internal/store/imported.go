package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// The kinds in the table imported.
const (
	importedFile = "file"
	importedLink = "guest link"
)

// noteImported fails with [ErrExists] for what has been imported before, though it may be gone by now.
func noteImported(t tx, kind, id string) error {
	return taken(t.exec("INSERT INTO imported (kind, id) VALUES (?, ?)", kind, id))
}

// WasImported reports whether a file with this ID has been here, and so must not be adopted again.
// If it came under schema 1, which kept no record of deletions, untracked says when.
func (s *Store) WasImported(ctx context.Context, id string) (was bool, untracked time.Time, err error) {
	return s.wasImported(ctx, importedFile, id)
}

// WasLinkImported is WasImported for a guest link. Its untracked is the end of schema 1.
func (s *Store) WasLinkImported(ctx context.Context, id string) (was bool, untracked time.Time, err error) {
	return s.wasImported(ctx, importedLink, id)
}

func (s *Store) wasImported(ctx context.Context, kind, id string) (was bool, untracked time.Time, err error) {
	err = s.readers.QueryRowContext(ctx, "SELECT untracked FROM imported WHERE kind = ? AND id = ?", kind, id).Scan(moment{&untracked})
	if errors.Is(err, sql.ErrNoRows) {
		return false, time.Time{}, nil
	}
	return err == nil, untracked, err
}

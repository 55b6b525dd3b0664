package store

import (
	"context"
	"database/sql"
	"errors"
)

const (
	entryColumns = `id, name, content_type, note, uploaded, expires,
		coalesce((SELECT id FROM guest_links WHERE id = guest_link), ''),
		passphrase_hash, owner_only, max_downloads, size, sha256, downloads, blob`
	// unexpired takes the time as its parameter.
	unexpired = "(expires IS NULL OR expires > ?)"
)

func scanEntry(row scanner) (e Entry, blob int64, err error) {
	err = row.Scan(&e.ID, &e.Name, &e.ContentType, &e.Note, moment{&e.Uploaded}, moment{&e.Expires}, &e.GuestLinkID,
		&e.PassphraseHash, &e.OwnerOnly, &e.MaxDownloads, &e.Size, &e.SHA256, &e.Downloads, &blob)
	return e, blob, notFound(err)
}

func (s *Store) readEntry(ctx context.Context, q querier, id string) (e Entry, blob int64, err error) {
	return scanEntry(q.QueryRowContext(ctx, "SELECT "+entryColumns+" FROM entries WHERE id = ? AND "+unexpired, id, s.now()))
}

// storedEntry reads back what a transaction has just written, expired or not.
func storedEntry(t tx, id string) (Entry, error) {
	e, _, err := scanEntry(t.row("SELECT "+entryColumns+" FROM entries WHERE id = ?", id))
	return e, err
}

func insertEntry(t tx, blob int64, e Entry) (Entry, error) {
	err := t.exec(`INSERT INTO entries (id, blob, name, content_type, note, uploaded, expires, guest_link,
		passphrase_hash, owner_only, max_downloads, size, sha256, downloads) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		e.ID, blob, e.Name, e.ContentType, e.Note, millis(e.Uploaded), millis(e.Expires), e.GuestLinkID,
		e.PassphraseHash, e.OwnerOnly, e.MaxDownloads, e.Size, e.SHA256, e.Downloads)
	if err != nil {
		return Entry{}, taken(err)
	}
	return storedEntry(t, e.ID)
}

// Entry returns a file's description, or [ErrNotFound] from the moment it expires.
func (s *Store) Entry(ctx context.Context, id string) (Entry, error) {
	e, _, err := s.readEntry(ctx, s.readers, id)
	return e, err
}

// Entries returns a page of files and the count of all.
func (s *Store) Entries(ctx context.Context, p Page) ([]Entry, int, error) {
	scan := func(row scanner) (Entry, error) {
		e, _, err := scanEntry(row)
		return e, err
	}
	return list(ctx, s.readers, scan, "SELECT "+entryColumns+" FROM entries WHERE "+unexpired, "uploaded DESC, rowid DESC", p, s.now())
}

// UpdateEntry calls edit inside a transaction, and keeps its changes to Name, ContentType, Note, Expires,
// PassphraseHash, OwnerOnly and MaxDownloads. Every other write waits for edit, so hash a passphrase beforehand.
func (s *Store) UpdateEntry(ctx context.Context, id string, edit func(*Entry)) (Entry, error) {
	var e Entry
	err := s.writer.write(ctx, record, func(t tx) (err error) {
		if e, _, err = s.readEntry(context.Background(), t, id); err != nil {
			return err
		}
		edit(&e)
		err = t.exec(`UPDATE entries SET name = ?, content_type = ?, note = ?, expires = ?, passphrase_hash = ?,
			owner_only = ?, max_downloads = ? WHERE id = ?`,
			e.Name, e.ContentType, e.Note, millis(e.Expires), e.PassphraseHash, e.OwnerOnly, e.MaxDownloads, id)
		if err == nil {
			e, err = storedEntry(t, id)
		}
		return err
	})
	if err != nil {
		return Entry{}, err
	}
	return e, nil
}

// DeleteEntry deletes a file and its history, and stops its downloads. An unknown ID is not an error.
func (s *Store) DeleteEntry(ctx context.Context, id string) error {
	var blob int64
	err := s.writer.write(ctx, record, func(t tx) error {
		return t.row("DELETE FROM entries WHERE id = ? RETURNING blob", id).Scan(&blob)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	s.inUse.markDeleted(blob)
	s.wakePurge()
	return nil
}

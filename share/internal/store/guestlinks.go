package store

import "context"

const guestLinkColumns = "id, label, created, expires, file_lifetime, max_file_bytes, max_uploads, disabled, uploads"

func scanGuestLink(row scanner) (g GuestLink, err error) {
	err = row.Scan(&g.ID, &g.Label, moment{&g.Created}, moment{&g.Expires}, &g.FileLifetime,
		&g.MaxFileBytes, &g.MaxUploads, &g.Disabled, &g.Uploads)
	return g, notFound(err)
}

func readGuestLink(ctx context.Context, q querier, id string) (GuestLink, error) {
	return scanGuestLink(q.QueryRowContext(ctx, "SELECT "+guestLinkColumns+" FROM guest_links WHERE id = ?", id))
}

// CreateGuestLink stores g ([ErrExists]), filling in ID and Created if they are zero.
func (s *Store) CreateGuestLink(ctx context.Context, g GuestLink) (GuestLink, error) {
	return s.insertGuestLink(ctx, g, false)
}

// AdoptGuestLink is CreateGuestLink for a link from another database. An ID is adopted only once ([ErrExists]).
func (s *Store) AdoptGuestLink(ctx context.Context, g GuestLink) (GuestLink, error) {
	return s.insertGuestLink(ctx, g, true)
}

func (s *Store) insertGuestLink(ctx context.Context, g GuestLink, imported bool) (GuestLink, error) {
	if g.ID == "" {
		g.ID = newID(guestLinkIDLength)
	}
	if g.Created.IsZero() {
		g.Created = s.opts.Now()
	}
	var stored GuestLink
	err := s.writer.write(ctx, record, func(t tx) (err error) {
		stored, err = scanGuestLink(t.row(
			"INSERT INTO guest_links ("+guestLinkColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING "+guestLinkColumns,
			g.ID, g.Label, millis(g.Created), millis(g.Expires), int64(g.FileLifetime), g.MaxFileBytes, g.MaxUploads, g.Disabled, g.Uploads))
		if err == nil && imported {
			err = noteImported(t, importedLink, g.ID)
		}
		return err
	})
	return stored, taken(err)
}

// GuestLink returns a link, active or not.
func (s *Store) GuestLink(ctx context.Context, id string) (GuestLink, error) {
	return readGuestLink(ctx, s.readers, id)
}

// GuestLinks returns a page of links and the count of all.
func (s *Store) GuestLinks(ctx context.Context, p Page) ([]GuestLink, int, error) {
	return list(ctx, s.readers, scanGuestLink, "SELECT "+guestLinkColumns+" FROM guest_links", "created DESC, rowid DESC", p)
}

// SetGuestLinkDisabled turns a link off or on ([ErrNotFound]).
func (s *Store) SetGuestLinkDisabled(ctx context.Context, id string, disabled bool) error {
	return s.writer.write(ctx, record, func(t tx) error {
		n, err := t.change("UPDATE guest_links SET disabled = ? WHERE id = ?", disabled, id)
		if err == nil && n == 0 {
			return ErrNotFound
		}
		return err
	})
}

// DeleteGuestLink deletes a link and keeps its files. An unknown ID is not an error.
func (s *Store) DeleteGuestLink(ctx context.Context, id string) error {
	return s.writer.exec(ctx, "DELETE FROM guest_links WHERE id = ?", id)
}

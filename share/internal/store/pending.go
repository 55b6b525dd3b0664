package store

import "context"

// PendingUploads counts the uploads in pieces that were started through a guest link and are not done.
func (s *Store) PendingUploads(ctx context.Context, guestLinkID string) (n int64, err error) {
	err = s.readers.QueryRowContext(ctx, "SELECT count(*) FROM uploads WHERE finished IS NULL AND entry ->> 'GuestLinkID' = ?", guestLinkID).Scan(&n)
	return n, err
}

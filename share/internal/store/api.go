// Package store keeps files, and all that is known about them, in one SQLite database.
package store

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"
)

var errPending = errors.ErrUnsupported

// Options configure a [Store]. The zero value is right for most.
type Options struct {
	MaxWAL       int64            // uploads wait while the write-ahead log holds this many bytes; 0 for the default
	AbandonAfter time.Duration    // an upload that gets no bytes for this long is purged; 0 for 24 hours
	Now          func() time.Time // nil for time.Now
	Logger       *slog.Logger     // nil for slog.Default
}

// A Store is safe for concurrent use. It validates no names or notes. It finds Litestream by itself.
type Store struct{}

// Open opens or creates the database, and its folder. Its errors name the remedy.
func Open(ctx context.Context, path string, opts Options) (*Store, error) { return nil, errPending }

// Close closes the database.
func (s *Store) Close() error { return errPending }

// Maintain purges expired files and abandoned uploads until ctx ends. Run it in a goroutine.
func (s *Store) Maintain(ctx context.Context) {}

// Purge does one whole round of Maintain's work.
func (s *Store) Purge(ctx context.Context) error { return errPending }

// Check is the health check: nil if the database answers.
func (s *Store) Check(ctx context.Context) error { return errPending }

// Usage reports disk use.
func (s *Store) Usage(ctx context.Context) (Usage, error) { return Usage{}, errPending }

// Stage streams r into the database, where nobody sees it until Commit: so form fields may follow the file.
// With a guestLinkID it first checks the link (ErrNotFound, ErrLinkInactive) and holds r to its size (ErrTooLarge).
// An error of r is returned wrapped. Only io.EOF ends a file. Also: ErrEmpty, ErrDiskFull, ErrBacklog.
func (s *Store) Stage(ctx context.Context, r io.Reader, guestLinkID string) (*Staged, error) {
	return nil, errPending
}

// Staged is content that is stored but not yet a file.
type Staged struct{}

// Commit makes the file durable and visible, and claims the guest link's slot in the same transaction
// (ErrLinkInactive). It fills in Size, SHA256 and GuestLinkID and, if they are zero, ID and Uploaded.
func (c *Staged) Commit(ctx context.Context, e Entry) (Entry, error) { return e, errPending }

// Discard drops the content unless it was committed. Defer it.
func (c *Staged) Discard() {}

// Put is Stage, through e.GuestLinkID, and Commit.
func (s *Store) Put(ctx context.Context, e Entry, r io.Reader) (Entry, error) { return e, errPending }

// CreateUpload starts an upload in pieces from u.Entry, u.Size and u.Metadata, and sets both IDs.
// It checks u.Entry.GuestLinkID as Stage does.
func (s *Store) CreateUpload(ctx context.Context, u Upload) (Upload, error) { return u, errPending }

// Upload returns an upload, also for a while after it is done.
func (s *Store) Upload(ctx context.Context, id string) (Upload, error) { return Upload{}, errPending }

// AppendUpload stores r at offset (ErrOffset) and returns how many bytes it kept, durably, even if r fails or ctx ends.
// The piece that brings the last byte also finishes the upload, so Offset == Size always means Done.
func (s *Store) AppendUpload(ctx context.Context, id string, offset int64, r io.Reader) (int64, error) {
	return 0, errPending
}

// DeleteUpload drops an upload. The file of one that is done stays.
func (s *Store) DeleteUpload(ctx context.Context, id string) error { return errPending }

// Entry returns a file's description, or ErrNotFound from the moment it expires.
func (s *Store) Entry(ctx context.Context, id string) (Entry, error) { return Entry{}, errPending }

// Entries returns a page of files and the count of all.
func (s *Store) Entries(ctx context.Context, p Page) ([]Entry, int, error) { return nil, 0, errPending }

// UpdateEntry calls edit inside a transaction, and keeps its changes to Name, ContentType, Note, Expires,
// PassphraseHash, OwnerOnly and MaxDownloads.
func (s *Store) UpdateEntry(ctx context.Context, id string, edit func(*Entry)) (Entry, error) {
	return Entry{}, errPending
}

// DeleteEntry deletes a file and its history. An unknown ID is not an error.
func (s *Store) DeleteEntry(ctx context.Context, id string) error { return errPending }

// OpenFile returns a reader of a file, for http.ServeContent. It checks expiry only.
func (s *Store) OpenFile(ctx context.Context, id string) (*File, error) { return nil, errPending }

// A File reads one file. It holds no transaction between calls, and one buffer of 64 KiB from its first Read.
type File struct{ Entry Entry }

func (f *File) Read(p []byte) (int, error)                   { return 0, errPending }
func (f *File) Seek(offset int64, whence int) (int64, error) { return 0, errPending }
func (f *File) Close() error                                 { return errPending }

// ClaimDownload counts a download against the file's limit (ErrDownloadLimit) and adds it to the history, atomically.
// A zero d.Time means now.
func (s *Store) ClaimDownload(ctx context.Context, id string, d Download) error { return errPending }

// RecordDownload adds to the history without counting against the limit, as for the owner.
func (s *Store) RecordDownload(ctx context.Context, id string, d Download) error { return errPending }

// Downloads returns a page of history and the count of all; with uniqueIPs, only the latest line of each address.
func (s *Store) Downloads(ctx context.Context, id string, uniqueIPs bool, p Page) ([]Download, int, error) {
	return nil, 0, errPending
}

// CreateGuestLink stores g, filling in ID and Created if they are zero.
func (s *Store) CreateGuestLink(ctx context.Context, g GuestLink) (GuestLink, error) {
	return g, errPending
}

// GuestLink returns a link, active or not.
func (s *Store) GuestLink(ctx context.Context, id string) (GuestLink, error) {
	return GuestLink{}, errPending
}

// GuestLinks returns a page of links and the count of all.
func (s *Store) GuestLinks(ctx context.Context, p Page) ([]GuestLink, int, error) {
	return nil, 0, errPending
}

// SetGuestLinkDisabled turns a link off or on.
func (s *Store) SetGuestLinkDisabled(ctx context.Context, id string, disabled bool) error {
	return errPending
}

// DeleteGuestLink deletes a link and keeps its files. An unknown ID is not an error.
func (s *Store) DeleteGuestLink(ctx context.Context, id string) error { return errPending }

// Settings returns the owner's preferences.
func (s *Store) Settings(ctx context.Context) (Settings, error) { return Settings{}, errPending }

// SetSettings replaces them.
func (s *Store) SetSettings(ctx context.Context, v Settings) error { return errPending }

// SigningKey returns 32 random bytes that were made with the database, for signing cookies.
func (s *Store) SigningKey(ctx context.Context) ([]byte, error) { return nil, errPending }

// CreateSession remembers a login until it expires. Only the token's SHA-256 is stored.
func (s *Store) CreateSession(ctx context.Context, token string, expires time.Time) error {
	return errPending
}

// HasSession reports whether the token belongs to a login that has not expired.
func (s *Store) HasSession(ctx context.Context, token string) (bool, error) { return false, errPending }

// DeleteSession logs out.
func (s *Store) DeleteSession(ctx context.Context, token string) error { return errPending }

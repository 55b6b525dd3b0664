package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
)

// Staged is content that is stored but not yet a file. It is for one goroutine.
type Staged struct {
	store       *Store
	blob        int64 // 0 before the first batch, and after Commit or Discard
	size        int64
	sha256      string
	guestLinkID string
}

// Stage streams r into the database, where nobody sees it until [Staged.Commit], so form fields may follow the file.
// With a guestLinkID it first checks the link ([ErrNotFound], [ErrLinkInactive]) and holds r to its size ([ErrTooLarge]).
// Only io.EOF ends a file: any other error of r is returned wrapped. Also [ErrEmpty], [ErrDiskFull] and [ErrBacklog].
func (s *Store) Stage(ctx context.Context, r io.Reader, guestLinkID string) (*Staged, error) {
	limit, err := s.sizeLimit(ctx, s.readers, guestLinkID)
	if err != nil {
		return nil, err
	}
	receiver, err := s.newReceiver(r, 0, limit, nil)
	if err != nil {
		return nil, err
	}
	c := &Staged{store: s, guestLinkID: guestLinkID}
	if err = receiver.run(ctx, func(b batch) error { return c.save(ctx, b) }); err == nil && c.size == 0 {
		err = ErrEmpty
	}
	if err != nil {
		c.Discard()
		return nil, err
	}
	return c, nil
}

func (c *Staged) save(ctx context.Context, b batch) error {
	s, blob := c.store, c.blob
	err := s.writer.write(ctx, content, func(t tx) (err error) {
		if c.blob == 0 {
			if blob, err = s.createBlob(t, "staged"); err != nil {
				return err
			}
		}
		return s.extendBlob(t, blob, b)
	})
	if errors.Is(err, ErrNotFound) {
		return errPurged
	} else if err != nil {
		return err
	}
	if c.blob == 0 {
		s.inUse.add(blob)
	}
	c.blob, c.size, c.sha256 = blob, b.end(), b.sha256
	return nil
}

var errPurged = errors.New("the content was dropped before it was complete, as a server does when it starts on this database: send it again")

// Commit makes the file durable and visible, and claims the guest link's slot in the same transaction
// ([ErrLinkInactive]). It fills in Size, SHA256 and GuestLinkID and, if they are zero, ID and Uploaded.
func (c *Staged) Commit(ctx context.Context, e Entry) (Entry, error) {
	e.GuestLinkID = c.guestLinkID
	return c.commit(ctx, e, false)
}

// Adopt is Commit for a file that comes from another database: it reads the stored content back and compares its hash
// first ([ErrDamaged]), and keeps e.GuestLinkID without claiming a slot. An ID is adopted only once ([ErrExists]).
func (c *Staged) Adopt(ctx context.Context, e Entry) (Entry, error) {
	file := c.store.openBlob(ctx, c.blob, Entry{Size: c.size})
	defer file.Close()
	hash := sha256.New()
	if _, err, _ := file.Send(hash, c.size); err != nil { // a hash takes every write
		return Entry{}, err
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != c.sha256 {
		return Entry{}, fmt.Errorf("%w: it reads back with the SHA-256 %s, not %s", ErrDamaged, got, c.sha256)
	}
	return c.commit(ctx, e, true)
}

func (c *Staged) commit(ctx context.Context, e Entry, imported bool) (Entry, error) {
	s := c.store
	e.Size, e.SHA256 = c.size, c.sha256
	if e.ID == "" {
		e.ID = newID(entryIDLength)
	}
	var stored Entry
	err := s.writer.write(ctx, record, func(t tx) (err error) {
		if stored, err = s.publish(t, c.blob, e, c.guestLinkID); err == nil && imported {
			err = noteImported(t, importedFile, e.ID)
		}
		return err
	})
	if err != nil {
		return Entry{}, err
	}
	s.inUse.remove(c.blob)
	c.blob = 0
	return stored, nil
}

// Discard drops the content unless it was committed. Defer it.
func (c *Staged) Discard() {
	if c == nil || c.blob == 0 {
		return
	}
	c.store.inUse.remove(c.blob)
	c.store.inUse.discard(c.blob)
	c.blob = 0
	c.store.wakePurge()
}

// Put is Stage, through e.GuestLinkID, and Commit.
func (s *Store) Put(ctx context.Context, e Entry, r io.Reader) (Entry, error) {
	staged, err := s.Stage(ctx, r, e.GuestLinkID)
	if err != nil {
		return Entry{}, err
	}
	defer staged.Discard()
	return staged.Commit(ctx, e)
}

// sizeLimit returns the most bytes that a file may have, if the link, where there is one, takes files now.
func (s *Store) sizeLimit(ctx context.Context, q querier, guestLinkID string) (int64, error) {
	if guestLinkID == "" {
		return math.MaxInt64, nil
	}
	link, err := readGuestLink(ctx, q, guestLinkID)
	switch {
	case err != nil:
		return 0, err
	case !link.Active(s.opts.Now()):
		return 0, ErrLinkInactive
	case link.MaxFileBytes > 0:
		return link.MaxFileBytes, nil
	}
	return math.MaxInt64, nil
}

// publish turns a whole blob into a file, using up a slot of the guest link slotOf if that is not empty.
func (s *Store) publish(t tx, blob int64, e Entry, slotOf string) (Entry, error) {
	if slotOf != "" {
		if _, err := s.sizeLimit(context.Background(), t, slotOf); errors.Is(err, ErrNotFound) {
			return Entry{}, ErrLinkInactive
		} else if err != nil {
			return Entry{}, err
		}
		if err := t.exec("UPDATE guest_links SET uploads = uploads + 1 WHERE id = ?", slotOf); err != nil {
			return Entry{}, err
		}
	}
	n, err := t.change("UPDATE blobs SET state = 'file' WHERE id = ? AND size = ? AND state IN ('staged', 'resumable')", blob, e.Size)
	if err != nil {
		return Entry{}, err
	} else if n == 0 {
		return Entry{}, errPurged
	}
	if e.Uploaded.IsZero() {
		e.Uploaded = s.opts.Now()
	}
	return insertEntry(t, blob, e)
}

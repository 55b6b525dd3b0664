package store

import (
	"context"
	"encoding/json"
	"errors"
	"io"
)

// CreateUpload starts an upload in pieces from u.Entry, u.Size and u.Metadata, and sets both IDs. It checks
// u.Entry.GuestLinkID as [Store.Stage] does; the slot is claimed by the last byte.
func (s *Store) CreateUpload(ctx context.Context, u Upload) (Upload, error) {
	if u.Size <= 0 {
		return Upload{}, ErrEmpty
	}
	u.ID, u.Entry.ID, u.Offset, u.Done = newID(uploadIDLength), newID(entryIDLength), 0, false
	entry, err := json.Marshal(u.Entry)
	if err != nil {
		return Upload{}, err
	}
	metadata, err := json.Marshal(u.Metadata)
	if err != nil {
		return Upload{}, err
	}
	err = s.writer.write(ctx, lastContent, func(t tx) error {
		if limit, err := s.sizeLimit(context.Background(), t, u.Entry.GuestLinkID); err != nil {
			return err
		} else if u.Size > limit {
			return ErrTooLarge
		}
		blob, err := s.createBlob(t, "resumable")
		if err != nil {
			return err
		}
		return t.exec("INSERT INTO uploads (id, blob, size, entry, metadata) VALUES (?, ?, ?, ?, ?)",
			u.ID, blob, u.Size, string(entry), string(metadata))
	})
	if err != nil {
		return Upload{}, err
	}
	return u, nil
}

// Upload returns an upload, also for [Options.AbandonAfter] after it is done.
func (s *Store) Upload(ctx context.Context, id string) (Upload, error) {
	u, err := s.readUpload(ctx, id)
	return u.Upload, err
}

type storedUpload struct {
	Upload
	blob      int64
	hashState []byte
}

func (s *Store) readUpload(ctx context.Context, id string) (storedUpload, error) {
	u := storedUpload{Upload: Upload{ID: id}}
	var entry, metadata []byte
	err := s.readers.QueryRowContext(ctx, `SELECT blob, u.size, iif(finished IS NULL, b.size, u.size), finished IS NOT NULL,
		entry, metadata, hash_state FROM uploads u LEFT JOIN blobs b ON b.id = blob WHERE u.id = ?`, id).
		Scan(&u.blob, &u.Size, &u.Offset, &u.Done, &entry, &metadata, &u.hashState)
	if err != nil {
		return storedUpload{}, notFound(err)
	}
	return u, errors.Join(json.Unmarshal(entry, &u.Entry), json.Unmarshal(metadata, &u.Metadata))
}

// AppendUpload stores r at offset ([ErrOffset]) and returns how many bytes it kept, durably, even if r fails or ctx ends.
// The piece that brings the last byte also finishes the upload, so Offset == Size always means Done.
func (s *Store) AppendUpload(ctx context.Context, id string, offset int64, r io.Reader) (int64, error) {
	u, err := s.readUpload(ctx, id)
	if err != nil {
		return 0, err
	}
	if offset != u.Offset {
		return 0, ErrOffset
	}
	if !u.Done {
		if _, err := s.sizeLimit(ctx, s.readers, u.Entry.GuestLinkID); errors.Is(err, ErrNotFound) {
			return 0, ErrLinkInactive
		} else if err != nil {
			return 0, err
		}
	}
	receiver, err := s.newReceiver(r, offset, u.Size, u.hashState)
	if err != nil {
		return 0, err
	}
	s.inUse.add(u.blob)
	defer s.inUse.remove(u.blob)

	end := offset
	err = receiver.run(ctx, func(b batch) error {
		if err := s.savePiece(ctx, u, b); err != nil {
			return err
		}
		end = b.end()
		return nil
	})
	switch end {
	case offset:
		return 0, err
	case u.Size:
		return end - offset, nil // whatever became of the connection afterwards
	}
	// A row that does not change is not written, and then nothing would be synced.
	synced := s.writer.exec(ctx, "UPDATE blobs SET touched = touched + 1 WHERE id = ?", u.blob)
	if err == nil {
		err = synced
	}
	return end - offset, err
}

func (s *Store) savePiece(ctx context.Context, u storedUpload, b batch) error {
	k := content
	if b.end() == u.Size {
		k = lastContent
	}
	return s.writer.write(ctx, k, func(t tx) error {
		if err := s.extendBlob(t, u.blob, b); err != nil {
			return err
		}
		if err := t.exec("UPDATE uploads SET hash_state = ? WHERE id = ?", b.hashState, u.ID); err != nil || b.end() < u.Size {
			return err
		}
		e := u.Entry
		e.Size, e.SHA256 = u.Size, b.sha256
		e, err := s.publish(t, u.blob, e, e.GuestLinkID)
		if err != nil {
			return err
		}
		entry, err := json.Marshal(e)
		if err != nil {
			return err
		}
		return t.exec("UPDATE uploads SET finished = ?, entry = ? WHERE id = ?", s.now(), string(entry), u.ID)
	})
}

// DeleteUpload drops an upload. The file of one that is done stays. An unknown ID is not an error.
func (s *Store) DeleteUpload(ctx context.Context, id string) error {
	defer s.wakePurge()
	return s.writer.exec(ctx, "DELETE FROM uploads WHERE id = ?", id)
}

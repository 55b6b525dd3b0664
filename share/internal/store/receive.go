package store

import (
	"context"
	"crypto/sha256"
	"encoding"
	"fmt"
	"hash"
	"io"
	"slices"
	"sync"
	"time"
)

// A batch is the content of one transaction.
type batch struct {
	data      []byte
	start     int64
	hashState []byte // after data
	sha256    string // of the blob up to the end of data
}

func (b batch) end() int64 { return b.start + int64(len(b.data)) }

// A receiver reads the rest of a blob.
type receiver struct {
	store  *Store
	source io.Reader
	offset int64
	limit  int64 // the most that the blob may hold
	hash   hash.Hash
}

func (s *Store) newReceiver(source io.Reader, offset, limit int64, hashState []byte) (*receiver, error) {
	r := &receiver{store: s, source: source, offset: offset, limit: limit, hash: sha256.New()}
	if offset > 0 {
		if err := r.hash.(encoding.BinaryUnmarshaler).UnmarshalBinary(hashState); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
	}
	return r, nil
}

// run hands each batch to save, in order. What arrived before an error of the source is saved too. An upload that has
// a large buffer reads and hashes its next batch meanwhile; any other holds one small buffer at a time.
func (r *receiver) run(ctx context.Context, save func(batch) error) error {
	var saving sync.WaitGroup
	var saveErr error
	for fast := false; ; {
		buf := r.store.buffers.borrow(ctx, r.store.buffers.batches, fast)
		began := time.Now()
		b, readErr := r.next(ctx, buf.bytes)
		fast = wasFast(len(b.data), began)
		if saving.Wait(); saveErr != nil {
			buf.release()
			return saveErr
		}
		saving.Go(func() {
			defer buf.release()
			if len(b.data) > 0 {
				saveErr = save(b)
			}
		})
		if readErr == nil && len(buf.bytes) == batchSize {
			continue
		}
		if saving.Wait(); saveErr != nil || readErr == io.EOF {
			return saveErr
		} else if readErr != nil {
			return readErr
		}
	}
}

// next fills buf. Unlike io.ReadFull it keeps io.EOF, the end of the file, apart from io.ErrUnexpectedEOF, a cut.
func (r *receiver) next(ctx context.Context, buf []byte) (batch, error) {
	room := r.limit - r.offset
	if room < int64(len(buf)) {
		buf = buf[:room+1] // one byte more shows an excess
	}
	var n int
	var err error
	for n < len(buf) && err == nil {
		var more int
		more, err = r.source.Read(buf[n:])
		if n += more; err == nil {
			err = context.Cause(ctx)
		}
	}
	// A batch that reaches the limit is saved only once nothing is known to follow it.
	for err == nil && int64(n) == room {
		var extra int
		extra, err = r.source.Read(make([]byte, 1))
		n += extra
	}
	if int64(n) > room {
		return batch{}, ErrTooLarge
	}
	if err != nil && err != io.EOF {
		err = fmt.Errorf("the upload was cut off after %d bytes: %w", r.offset+int64(n), err)
	}
	r.hash.Write(buf[:n])
	state, _ := r.hash.(encoding.BinaryMarshaler).MarshalBinary() // SHA-256's never fails
	b := batch{data: buf[:n], start: r.offset, hashState: state, sha256: fmt.Sprintf("%x", r.hash.Sum(nil))}
	r.offset = b.end()
	return b, err
}

func (s *Store) createBlob(t tx, state string) (blob int64, err error) {
	err = t.row("INSERT INTO blobs (state, size, touched) VALUES (?, 0, ?) RETURNING id", state, s.now()).Scan(&blob)
	return blob, err
}

// extendBlob adds a batch to a blob that must end where the batch starts.
func (s *Store) extendBlob(t tx, blob int64, b batch) error {
	var size int64
	if err := t.scanPrepared(&size, "SELECT size FROM blobs WHERE id = ? AND state IN ('staged', 'resumable')", blob); err != nil {
		return notFound(err)
	}
	if size != b.start {
		return ErrOffset
	}
	for chunk := range slices.Chunk(b.data, chunkSize) {
		if err := t.execPrepared("INSERT INTO chunks (blob, start, data) VALUES (?, ?, ?)", blob, size, chunk); err != nil {
			return err
		}
		size += int64(len(chunk))
	}
	return t.execPrepared("UPDATE blobs SET size = ?, touched = ? WHERE id = ?", size, s.now(), blob)
}

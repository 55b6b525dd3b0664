package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
)

// The driver allocates every blob that it returns, which at a gigabyte a second is most of the server's footprint. A
// function's argument it passes without a copy, so chunks are read through one that copies into the reader's buffer.
const chunkAtQuery = `SELECT start, headroom_copy(?1, data) FROM chunks
	WHERE rowid = (SELECT rowid FROM chunks WHERE blob = ?2 AND start <= ?3 ORDER BY start DESC LIMIT 1)`

var (
	destinations    sync.Map // of headroom_copy, by number
	lastDestination atomic.Int64
)

func init() {
	sqlite.MustRegisterFunction("headroom_copy", &sqlite.FunctionImpl{
		NArgs:        2,
		VolatileArgs: true,
		Scalar: func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			found, _ := destinations.Load(args[0])
			buf, _ := found.([]byte)
			data, _ := args[1].([]byte)
			return int64(copy(buf, data)), nil
		},
	})
}

// A File reads one file, and only the chunks that are asked for. It holds no transaction between calls, and one buffer
// of 64 KiB from its first Read. It can be read to the end though it expires meanwhile, but not once it is deleted.
type File struct {
	Entry Entry

	store *Store
	ctx   context.Context
	blob  int64
	size  int64

	mu          sync.Mutex // http.ServeContent may still be reading several ranges when the handler closes the file
	closed      bool
	offset      int64
	buf         lease
	destination int64
	chunk       []byte // the part of buf that is filled
	chunkStart  int64
}

// OpenFile returns a reader of a file, for http.ServeContent, which lasts until ctx ends. It checks expiry only: the
// passphrase, the owner and the download limit are the caller's to check.
func (s *Store) OpenFile(ctx context.Context, id string) (*File, error) {
	e, blob, err := s.readEntry(ctx, s.readers, id)
	if err != nil {
		return nil, err
	}
	return s.openBlob(ctx, blob, e), nil
}

func (s *Store) openBlob(ctx context.Context, blob int64, e Entry) *File {
	s.inUse.add(blob)
	return &File{Entry: e, store: s, ctx: ctx, blob: blob, size: e.Size}
}

// Read implements [io.Reader].
func (f *File) Read(p []byte) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return 0, fs.ErrClosed
	}
	if f.offset >= f.size {
		return 0, io.EOF
	}
	for n < len(p) && f.offset < f.size {
		if !f.holdsOffset() {
			if err := f.load(); err != nil {
				return n, err
			}
		}
		copied := copy(p[n:], f.chunk[f.offset-f.chunkStart:])
		n += copied
		f.offset += int64(copied)
	}
	return n, nil
}

func (f *File) holdsOffset() bool {
	return f.offset >= f.chunkStart && f.offset < f.chunkStart+int64(len(f.chunk))
}

func (f *File) load() error {
	if err := context.Cause(f.ctx); err != nil {
		return err
	}
	if f.buf.bytes == nil {
		f.buf = f.store.borrow(f.ctx, false)
		f.destination = lastDestination.Add(1)
		destinations.Store(f.destination, f.buf.bytes)
	}
	// Without the context, which would cost two goroutines for a query of microseconds.
	var n int
	err := f.store.chunkAt.QueryRow(f.destination, f.blob, f.offset).Scan(&f.chunkStart, &n)
	f.chunk = f.buf.bytes[:n]
	switch {
	case f.store.inUse.isDeleted(f.blob):
		f.chunk = nil
		return fmt.Errorf("the file was deleted: %w", ErrNotFound)
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return err
	case !f.holdsOffset():
		return fmt.Errorf("%w: byte %d is missing", ErrDamaged, f.offset)
	}
	return nil
}

// Seek implements [io.Seeker]. It reads nothing.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch whence {
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.size
	}
	if offset < 0 {
		return 0, fmt.Errorf("seeking to byte %d: %w", offset, fs.ErrInvalid)
	}
	f.offset = offset
	return offset, nil
}

// Close gives the buffer back. It always returns nil.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.closed = true
		destinations.Delete(f.destination)
		f.buf.release()
		f.store.inUse.remove(f.blob)
	}
	return nil
}

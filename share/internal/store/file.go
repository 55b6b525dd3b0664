package store

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// A File reads one file, and only the chunks that are asked for. It holds no transaction and no buffer between
// calls. It can be read to the end though it expires meanwhile, but not once it is deleted.
type File struct {
	Entry Entry

	store *Store
	ctx   context.Context
	blob  int64
	size  int64

	mu     sync.Mutex // http.ServeContent may still be reading several ranges when the handler closes the file
	closed bool
	offset int64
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

// Read implements [io.Reader]. Each call is a query, so give it tens of kilobytes.
func (f *File) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return 0, fs.ErrClosed
	}
	if f.offset >= f.size {
		return 0, io.EOF
	}
	if err := context.Cause(f.ctx); err != nil {
		return 0, err
	}
	p = p[:min(int64(len(p)), f.size-f.offset, batchSize)]
	switch whole, err := f.store.readBlob(f.blob, f.offset, p); {
	case f.store.inUse.isDeleted(f.blob):
		return 0, fmt.Errorf("the file was deleted: %w", ErrNotFound)
	case err != nil:
		return 0, err
	case !whole:
		return 0, fmt.Errorf("%w: some of the %d bytes from %d on are missing", ErrDamaged, len(p), f.offset)
	}
	f.offset += int64(len(p))
	return len(p), nil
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

// Close lets the purge have the content, if it has expired. It always returns nil.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.closed = true
		f.store.inUse.remove(f.blob)
	}
	return nil
}

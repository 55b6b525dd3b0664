package store

import (
	"io"
	"io/fs"
)

// Send is [io.CopyN] straight from the file's own buffer, so that a slow client holds no second one.
// It keeps the file locked, also against Close. readErr is the file's error, and writeErr is w's.
func (f *File) Send(w io.Writer, n int64) (sent int64, readErr, writeErr error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return 0, fs.ErrClosed, nil
	}
	for sent < n && writeErr == nil {
		if f.offset >= f.size {
			return sent, io.EOF, nil
		}
		if !f.holdsOffset() {
			if err := f.load(); err != nil {
				return sent, err, nil
			}
		}
		rest := f.chunk[f.offset-f.chunkStart:]
		var written int
		written, writeErr = w.Write(rest[:min(int64(len(rest)), n-sent)])
		sent += int64(written)
		f.offset += int64(written)
	}
	return sent, nil, writeErr
}

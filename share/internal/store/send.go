package store

import (
	"io"
	"time"
)

// Send is [io.CopyN] through the store's buffers: large ones while w is fast, and small ones while it is slow.
// readErr is the file's error, and writeErr is w's.
func (f *File) Send(w io.Writer, n int64) (sent int64, readErr, writeErr error) {
	offset, readErr := f.Seek(0, io.SeekCurrent)
	for fast := false; sent < n && readErr == nil && writeErr == nil; {
		buf := f.store.buffers.borrow(f.ctx, f.store.buffers.spans, fast)
		// Ending where a chunk ends spares reading that chunk twice.
		size := int64(len(buf.bytes))
		size -= (offset + sent) % min(size, chunkSize)
		var read, written int
		if read, readErr = f.Read(buf.bytes[:min(size, n-sent)]); readErr == nil {
			began := time.Now()
			written, writeErr = w.Write(buf.bytes[:read])
			fast = wasFast(written, began)
			sent += int64(written)
		}
		buf.release()
	}
	return sent, readErr, writeErr
}

package httpmem

import (
	"io"
	"sync"
)

const (
	parserBuffer  = 4 << 10 // the size of mime/multipart's reads
	readAheadSize = 64 << 10
	// maxReadAheads bounds the buffers in use, since a crowd that waits for a slow disk is all ahead of the server.
	maxReadAheads = 32
)

var (
	readAheadBuffers = sync.Pool{New: func() any { return new([readAheadSize]byte) }}
	readAheadSlots   = make(chan struct{}, maxReadAheads)
)

// readAhead saves mime/multipart a system call for every 4 KiB. Unlike a bufio.Reader it has a buffer only while the
// client is ahead of the server, so a crowd of slow uploads holds none.
type readAhead struct {
	source  io.Reader
	enabled bool

	behind bool // the last read got all that it asked for, so more is likely to be waiting
	buffer *[readAheadSize]byte
	unread []byte
	err    error // for when unread is empty
}

func (r *readAhead) Read(p []byte) (n int, err error) {
	if len(r.unread) == 0 {
		if !r.enabled || !r.behind || !r.acquire() {
			n, err = r.source.Read(p)
			r.behind = n == len(p)
			return n, err
		}
		n, r.err = r.source.Read(r.buffer[:])
		r.unread, r.behind = r.buffer[:n], n >= readAheadSize/4
	}
	n = copy(p, r.unread)
	if r.unread = r.unread[n:]; len(r.unread) > 0 {
		return n, nil
	}
	r.release()
	return n, r.err
}

func (r *readAhead) acquire() bool {
	select {
	case readAheadSlots <- struct{}{}:
		r.buffer = readAheadBuffers.Get().(*[readAheadSize]byte)
		return true
	default:
		return false
	}
}

func (r *readAhead) release() {
	if r.buffer != nil {
		readAheadBuffers.Put(r.buffer)
		r.buffer, r.unread = nil, nil
		<-readAheadSlots
	}
}

package web

import (
	"io"
	"net/http"
)

const (
	readAheadBytes = 64 << 10
	bufferBudget   = 8 * readAheadBytes
)

// readingAhead gives the request a body that reads in large blocks, since mime/multipart makes a system call for every
// 4 KiB. The buffer only buys speed, so a request that finds the budget spent goes without.
func (s *Server) readingAhead(r *http.Request) (_ *http.Request, release func()) {
	buffer, err := s.buffers.TryGet(r.Context(), readAheadBytes)
	if err != nil {
		return r, func() {}
	}
	r = r.WithContext(r.Context())
	r.Body = &readAhead{ReadCloser: r.Body, buffer: buffer.Bytes()}
	return r, buffer.Release
}

// readAhead is a bufio.Reader over a borrowed buffer.
type readAhead struct {
	io.ReadCloser
	buffer, unread []byte
	err            error
}

func (b *readAhead) Read(p []byte) (int, error) {
	if len(b.unread) == 0 && b.err == nil {
		var n int
		n, b.err = b.ReadCloser.Read(b.buffer)
		b.unread = b.buffer[:n]
	}
	if len(b.unread) == 0 {
		return 0, b.err
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

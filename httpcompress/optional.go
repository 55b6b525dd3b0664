package httpcompress

// This file has the methods that handlers look for beyond those of http.ResponseWriter.

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"unsafe"
)

// Unwrap lets an http.ResponseController set deadlines and enable full duplex.
func (r *response) Unwrap() http.ResponseWriter { return r.dst }

// Flush leaves its error for the next Write to report.
func (r *response) Flush() { _ = r.FlushError() }

// WriteString saves a copy of s, which is safe because no Write may change or keep its argument.
func (r *response) WriteString(s string) (int, error) {
	return r.Write(unsafe.Slice(unsafe.StringData(s), len(s)))
}

// ReadFrom keeps sendfile for a body that is not compressed.
func (r *response) ReadFrom(src io.Reader) (total int64, err error) {
	if !r.isPassing() {
		buf := newBuffer(16 << 10)
		for p := buf.bytes[:cap(buf.bytes)]; err == nil && !r.isPassing(); {
			var n int
			if n, err = src.Read(p); n > 0 {
				n, failed := r.Write(p[:n])
				if total += int64(n); failed != nil {
					buf.release()
					return total, failed
				}
			}
		}
		buf.release()
	}
	switch err {
	case nil:
		n, err := io.Copy(r.dst, src)
		return total + n, err
	case io.EOF:
		return total, nil
	}
	return total, err
}

func (r *response) isPassing() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.phase == passing
}

// Hijack hands over the connection, after passing on what the handler has written.
func (r *response) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.phase == buffering {
		r.decide(nil, nil)
	}
	if r.drain(); r.err != nil {
		return nil, nil, r.err
	}
	conn, buffered, err := http.NewResponseController(r.dst).Hijack()
	if err == nil {
		r.phase, r.err = closed, http.ErrHijacked
	}
	return conn, buffered, err
}

// CloseNotify is deprecated in net/http, but some frameworks panic on a writer without it.
func (r *response) CloseNotify() <-chan bool {
	if notifier, ok := r.dst.(interface{ CloseNotify() <-chan bool }); ok {
		return notifier.CloseNotify()
	}
	return nil
}

package httpcompress

import (
	"net/http"
	"time"
)

// invalidBlock starts a block of the reserved type 3, in both deflate (RFC 1951) and zstd (RFC 8878).
const invalidBlock = "\x07\x00\x00"

// fail ends the response of a handler that has panicked. An outer handler may recover, and end it as if it were whole.
func (r *response) fail() {
	r.mu.Lock()
	phase, whole := r.phase, r.declared > 0 && r.written == r.declared
	// A success that is held back is dropped, so that the outer handler can answer 500. An error must not become a 200.
	deliver := phase == buffering && (whole || r.status >= 300) || phase == compressing && whole
	r.mu.Unlock()
	if deliver {
		r.finish()
	} else if phase == compressing {
		r.abort()
	}
}

// abort makes the client see that a compressed body is incomplete, which Content-Length can no longer show. Browsers and
// curl accept a stream that merely lacks its end. So it spoils the stream, which every decoder notices, and breaks the
// transfer, which caches and proxies notice too. It reports whether the ResponseWriter allowed the second.
func (r *response) abort() (broken bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.phase, r.err = closed, errFinished
	if r.isHead() {
		return true
	}
	// If these fail, the transfer is broken already.
	_, _ = r.dst.Write([]byte(invalidBlock))
	control := http.NewResponseController(r.dst)
	_ = control.Flush()

	// The end of a chunked body then cannot be written, and HTTP/2 resets the stream.
	if control.SetWriteDeadline(time.Unix(1, 0)) == nil {
		return true
	}
	conn, _, err := control.Hijack()
	return err == nil && conn.Close() == nil
}

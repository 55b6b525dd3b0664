// Package httpcompress compresses HTTP responses with gzip or zstd, in little memory however many are open.
//
// An encoder takes about a megabyte. Here the whole process shares a few, and a response borrows one only for as long
// as it takes to compress a block. It never holds one while it waits for its handler or its client.
//
// Compression lets an observer learn a secret from the size of a response that also repeats text of the observer's
// choosing (the BREACH attack). Give such a response the header "Cache-Control: no-transform", and it is sent as it is.
package httpcompress

import "net/http"

// Under this size JSON seldom shrinks by as much as gzip's framing adds.
const defaultMinSize = 150

// An Option changes what [Handler] does. A nil one changes nothing.
type Option func(*handler)

// MinSize leaves bodies of fewer than n bytes uncompressed. The default is 150. A response with no Content-Length
// counts as large once it is flushed or reaches 64 KiB, since no more of it is held back to find its size.
func MinSize(n int) Option {
	return func(h *handler) { h.minSize = n }
}

// Handler returns a handler that compresses the responses of next for the clients that accept it.
//
// It leaves alone a response that is already encoded, of a compressed type, partial, empty or marked no-transform.
// One that it compresses loses Content-Length and Accept-Ranges, and its strong ETag becomes a weak one, which next
// gets back in its own form in If-None-Match and If-Match. Every response gets "Vary: Accept-Encoding".
//
// HEAD gets the header that GET would.
//
// Up to 64 KiB of a body is held back until next flushes or returns. If next panics in a compressed body, or falls short
// of its Content-Length, the transfer is broken off, even where an outer handler recovers.
func Handler(next http.Handler, opts ...Option) http.Handler {
	h := &handler{next: next, minSize: defaultMinSize}
	for _, opt := range opts {
		if opt != nil {
			opt(h)
		}
	}
	return h
}

type handler struct {
	next    http.Handler
	minSize int
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A response is not pooled, so that a goroutine that outlives its handler cannot write to another client.
	res := &response{dst: w, minSize: h.minSize, request: r}
	if r.Method != http.MethodConnect && !lists(r.Header["Cache-Control"], "no-transform") {
		res.accepted = parseAcceptEncoding(r.Header["Accept-Encoding"])
	}
	defer res.release()
	inner := forHandler(r, res.accepted)
	if inner != r {
		// Outer handlers look here for the route, and the server for temporary files to remove.
		defer func() { r.Pattern, r.MultipartForm = inner.Pattern, inner.MultipartForm }()
	}
	returned := false
	defer func() {
		if !returned {
			res.fail()
		}
	}()
	h.next.ServeHTTP(res, inner)
	returned = true

	// Outside a server nothing would recover the panic.
	if short := res.finish(); short && !res.abort() && r.Context().Value(http.ServerContextKey) != nil {
		panic(http.ErrAbortHandler)
	}
}

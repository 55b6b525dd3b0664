package httpcompress

import (
	"errors"
	"maps"
	"net/http"
	"sync"
)

var errFinished = errors.New("httpcompress: write after the handler returned")

type phase uint8

const (
	waiting     phase = iota // for the final status
	buffering                // the header and the start of the body, until it is clear whether to compress
	passing                  // the body on as it is
	compressing              // the body
	closed                   // by the handler's return or a hijack
)

// A response is the http.ResponseWriter that the handler sees.
type response struct {
	dst      http.ResponseWriter
	minSize  int
	request  *http.Request // as the client sent it
	accepted accepted

	// mu keeps a goroutine that outlives the handler away from buffers that have gone to other responses.
	mu     sync.Mutex
	phase  phase
	status int
	header *snapshot // while buffering
	traits
	written int64  // by the handler, unless passing
	overran bool   // a write went past the declared length, so all later ones fail too
	pending buffer // at most a block
	stream  stream
	err     error // what every further write returns

	values [2]string // room for the values of Vary and Content-Encoding, which saves two allocations
}

func (r *response) Header() http.Header { return r.dst.Header() }

func (r *response) isHead() bool { return r.request.Method == http.MethodHead }

func (r *response) WriteHeader(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.phase != waiting:
	case status >= 100 && status < 200 && status != http.StatusSwitchingProtocols:
		r.dst.WriteHeader(status)
	default:
		r.begin(status)
	}
}

// begin takes the final status, and sends the header at once if that alone rules compression out.
func (r *response) begin(status int) {
	h := r.dst.Header()
	r.status, r.header = status, takeSnapshot(h)
	r.traits = readTraits(status, r.header.fields)
	small := r.declared >= 0 && r.declared < int64(r.minSize)
	wanted := r.accepted.noIdentity || !small && compressible(r.contentType)
	// HTTP/1.0 has no chunks, so only Content-Length can show that a body was cut short.
	needsLength := r.declared >= 0 && r.request.ProtoMajor == 1 && r.request.ProtoMinor == 0
	if wanted && !r.noEncode && !needsLength && (r.accepted.gzip || r.accepted.zstd) {
		r.phase = buffering
	} else {
		r.sendHeader(h, nil)
	}
}

// decide ends the buffering. The body starts with start, and is compressed with c unless that is nil or its type forbids.
func (r *response) decide(c *coding, start []byte) {
	h := r.dst.Header()
	trailers := r.header.restore(h)
	if c != nil && !r.typed {
		// net/http does not look for the type of an encoded body.
		sniffed := ""
		if len(start) > 0 {
			sniffed = http.DetectContentType(start)
			h["Content-Type"] = []string{sniffed}
		}
		if !r.accepted.noIdentity && (sniffed == "" || !compressible(sniffed)) {
			c = nil
		}
		if r.isHead() && sniffed == "" {
			delete(h, "Content-Length") // GET's body would decide, and a wrong length is forbidden (RFC 9110, section 8.6)
		}
	}
	r.sendHeader(h, c)
	if trailers != nil {
		maps.Copy(h, trailers)
	}
}

func (r *response) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.phase == waiting {
		r.begin(http.StatusOK)
	}
	if r.err != nil {
		return 0, r.err
	}
	if r.phase == passing {
		return r.dst.Write(p)
	}
	if r.overran || r.declared >= 0 && r.written+int64(len(p)) > r.declared {
		r.overran = true
		return 0, http.ErrContentLength
	}
	r.written += int64(len(p))
	rest := p
	for len(r.pending.bytes)+len(rest) > blockSize {
		n := blockSize - len(r.pending.bytes)
		block := rest[:n]
		if n < blockSize {
			r.pending.append(block)
			block = r.pending.bytes
		}
		if r.phase == buffering {
			r.decide(r.accepted.choose(r.written, false), block)
		}
		if r.send(block, false); r.err != nil {
			return len(p) - len(rest), r.err
		}
		if rest = rest[n:]; r.phase == passing {
			m, err := r.dst.Write(rest)
			return len(p) - len(rest) + m, err
		}
	}
	r.pending.append(rest)
	return len(p), nil
}

// send writes a block, which is or includes all that is pending. It may wait for the client, so first it lets go of
// all that it can.
func (r *response) send(block []byte, last bool) {
	out := &r.pending
	if r.phase == compressing && r.isHead() {
		block = nil // net/http would take its length for Content-Length
	} else if r.phase == compressing {
		out = new(r.stream.compress(block, last))
		r.pending.release()
		block = out.bytes
	}
	if len(block) > 0 {
		_, r.err = r.dst.Write(block)
	}
	out.release()
}

// FlushError sends all that has been written, in a form that the client can read at once.
func (r *response) FlushError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.phase == waiting {
		r.begin(http.StatusOK)
	}
	if r.phase == buffering {
		r.decide(r.accepted.choose(r.written, true), r.pending.bytes)
	}
	if r.drain(); r.err != nil {
		return r.err
	}
	return http.NewResponseController(r.dst).Flush()
}

// drain sends what is pending. It opens a compressed stream even with nothing, lest an empty body pass for a whole one.
func (r *response) drain() {
	if r.err == nil && (len(r.pending.bytes) > 0 || r.phase == compressing && !r.stream.started) {
		r.send(r.pending.bytes, false)
	}
}

// finish ends the body of a handler that has returned. It reports whether the body was compressed and then fell
// short of the length that the handler declared, in which case the stream is left unfinished.
func (r *response) finish() (short bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.phase == waiting && r.isHead() && r.dst.Header().Get("Content-Length") != "" {
		r.begin(http.StatusOK)
	}
	if r.phase == waiting {
		// net/http sends the 200, unless an outer handler has something else to say.
		r.addVary(r.dst.Header())
		r.phase = passing
	}
	size := r.written
	if r.isHead() {
		size = max(size, r.declared)
	}
	whole := r.declared < 0 || size == r.declared
	if r.phase == buffering {
		var c *coding
		if whole && size > 0 && (size >= int64(r.minSize) || r.accepted.noIdentity) {
			c = r.accepted.choose(size, false)
		}
		r.decide(c, r.pending.bytes)
	}
	if r.err == nil {
		short = r.phase == compressing && !whole
		r.send(r.pending.bytes, whole)
		r.keepTrailers()
	}
	r.phase, r.err = closed, errFinished
	return short
}

// release gives back the memory of a response, finished or not.
func (r *response) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.phase, r.err = closed, errFinished
	r.header.release()
	r.header = nil
	r.pending.release()
	r.stream.history.release()
}

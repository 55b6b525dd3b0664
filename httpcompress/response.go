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
	holding                  // the header and the start of the body, until it is clear whether to compress
	passing                  // the body on as it is
	compressing              // the body
	closed                   // by the handler's return or a hijack
)

// A response is the http.ResponseWriter that the handler sees.
type response struct {
	dst         http.ResponseWriter
	minSize     int
	ifNoneMatch []string // as the client sent it
	accepted    accepted

	// mu keeps a goroutine that outlives the handler away from buffers that have gone to other responses.
	mu       sync.Mutex
	phase    phase
	status   int
	header   *snapshot // while holding
	declared int64     // the handler's Content-Length, or negative
	written  int64     // by the handler, unless passing
	pending  buffer    // at most a block
	stream   stream
	err      error // what every further write returns

	values [2]string // room for the values of Vary and Content-Encoding, which saves two allocations
}

func (r *response) Header() http.Header { return r.dst.Header() }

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
	r.status = status
	if (r.accepted.gzip || r.accepted.zstd) && mayEncode(status, h) {
		r.declared = declaredLength(h)
		small := r.declared >= 0 && r.declared < int64(r.minSize)
		if r.accepted.insists || !small && compressible(first(h, "Content-Type")) {
			r.phase, r.header = holding, takeSnapshot(h)
			return
		}
	}
	r.sendHeader(h, nil)
}

// sendHeader sends the header for a body in the coding c, or for a plain body if c is nil.
func (r *response) sendHeader(h http.Header, c *coding) {
	r.addVary(h)
	r.phase = passing
	if c != nil {
		r.phase, r.stream.coding, r.values[1] = compressing, c, c.name
		h["Content-Encoding"] = r.values[1:2:2]
		delete(h, "Content-Length")
		delete(h, "Accept-Ranges")
	}
	if c != nil || r.status == http.StatusNotModified {
		// Handlers that care for the spelling bypass Header.Set.
		for _, key := range [...]string{"Etag", "ETag"} {
			// A 304 must name the form that the client has.
			if tag := markETag(first(h, key)); tag != "" && (c != nil || mentions(r.ifNoneMatch, tag)) {
				h[key] = []string{tag}
			}
		}
	}
	r.dst.WriteHeader(r.status)
}

func (r *response) addVary(h http.Header) {
	if vary := h["Vary"]; len(vary) == 0 {
		r.values[0] = "Accept-Encoding"
		h["Vary"] = r.values[0:1:1]
	} else if !lists(vary, "Accept-Encoding") && !lists(vary, "*") {
		h["Vary"] = append(vary[:len(vary):len(vary)], "Accept-Encoding")
	}
}

// decide ends the holding. The body starts with start, and is compressed with c unless that is nil or its type forbids.
func (r *response) decide(c *coding, start []byte) {
	h := r.dst.Header()
	trailers := r.header.restore(h)
	r.header.release()
	r.header = nil
	if _, typed := h["Content-Type"]; c != nil && !typed {
		// net/http does not look for the type of an encoded body.
		sniffed := ""
		if len(start) > 0 {
			sniffed = http.DetectContentType(start)
			h["Content-Type"] = []string{sniffed}
		}
		if !r.accepted.insists && (sniffed == "" || !compressible(sniffed)) {
			c = nil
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
	if r.written += int64(len(p)); r.declared >= 0 && r.written > r.declared {
		return 0, http.ErrContentLength
	}
	rest := p
	for len(r.pending.bytes)+len(rest) > blockSize {
		n := blockSize - len(r.pending.bytes)
		block := rest[:n]
		if n < blockSize {
			r.pending.append(block)
			block = r.pending.bytes
		}
		if r.phase == holding {
			r.decide(r.accepted.choose(false), block)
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
	if r.phase == compressing {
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
	if r.phase == holding {
		r.decide(r.accepted.choose(true), r.pending.bytes)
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

// finish ends the body of a handler that has returned. It reports whether the body was compressed and then did not
// have the length that the handler declared, in which case the stream is left unfinished.
func (r *response) finish() (short bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.phase == waiting {
		// net/http sends the 200, unless an outer handler has something else to say.
		r.addVary(r.dst.Header())
		r.phase = passing
	}
	whole := r.declared < 0 || r.written == r.declared
	if r.phase == holding {
		var c *coding
		if whole && r.written > 0 && (r.written >= int64(r.minSize) || r.accepted.insists) {
			c = r.accepted.choose(false)
		}
		r.decide(c, r.pending.bytes)
	}
	if r.err == nil {
		short = r.phase == compressing && !whole
		r.send(r.pending.bytes, whole)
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

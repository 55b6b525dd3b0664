package httpcompress

import (
	"net/http"
	"strconv"
	"strings"
)

// isToken reports whether s is the ASCII token, in any case. Comparing lengths keeps out letters such as "ſ".
func isToken(s, token string) bool { return len(s) == len(token) && strings.EqualFold(s, token) }

// lists reports whether the lines of a comma-separated header include the token.
func lists(lines []string, token string) bool {
	for _, line := range lines {
		for item := range strings.SplitSeq(line, ",") {
			if isToken(strings.TrimSpace(item), token) {
				return true
			}
		}
	}
	return false
}

// traits are what a response's status and header say about compressing it.
type traits struct {
	contentType string
	declared    int64 // the Content-Length, or negative if there is no valid one
	noEncode    bool  // it would be wrong with its body encoded
	typed       bool  // it has a Content-Type, or an entry that says to send none
	tagged      bool  // it has an ETag
}

// readTraits goes through the fields once, which is quicker than asking a map for each key.
func readTraits(status int, fields []field) traits {
	t := traits{declared: -1}
	switch status {
	case http.StatusNoContent, http.StatusResetContent, http.StatusPartialContent, http.StatusNotModified:
		t.noEncode = true
	default:
		// A status out of range goes to net/http at once, so that its panic shows the caller.
		t.noEncode = status < 200 || status > 999
	}
	for _, f := range fields {
		switch value := first(f.values); f.key {
		case "Content-Type":
			t.contentType, t.typed = value, true
		case "Content-Length":
			if n, err := strconv.ParseInt(value, 10, 64); err == nil {
				t.declared = n
			}
		case "Etag", "ETag":
			t.tagged = true
		case "Cache-Control":
			t.noEncode = t.noEncode || lists(f.values, "no-transform")
		case "Trailer":
			t.noEncode = t.noEncode || lists(f.values, "Content-Digest") || lists(f.values, "Repr-Digest")
		case "Content-Encoding", "Content-Range", "Content-Digest", "Repr-Digest", "Digest", "Content-Md5":
			// Each of these describes the very bytes that the handler writes.
			t.noEncode = t.noEncode || value != ""
		}
	}
	return t
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// sendHeader sends the header for a body in the coding c, or for a plain body if c is nil.
func (r *response) sendHeader(h http.Header, c *coding) {
	r.header.release()
	r.header, r.phase = nil, passing
	r.addVary(h)
	if c != nil {
		r.phase, r.stream.coding, r.values[1] = compressing, c, c.name
		h["Content-Encoding"] = r.values[1:2:2]
		delete(h, "Content-Length")
		delete(h, "Accept-Ranges")
	}
	if r.tagged && (c != nil || r.status == http.StatusNotModified) {
		// Handlers that care for the spelling bypass Header.Set.
		for _, key := range [...]string{"Etag", "ETag"} {
			// A 304 must name the form that the client has.
			if tag := markETag(first(h[key])); tag != "" && (c != nil || mentions(r.request.Header["If-None-Match"], tag)) {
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

// keepTrailers is for undeclared trailers, which need a chunked body. net/http gives a body of up to 2 KiB a
// Content-Length unless it is flushed, and one that the handler knew to be longer may have shrunk to that.
func (r *response) keepTrailers() {
	if r.phase != compressing || r.written <= 2<<10 {
		return
	}
	for key := range r.dst.Header() {
		if strings.HasPrefix(key, http.TrailerPrefix) {
			_ = http.NewResponseController(r.dst).Flush() // the handler has gone, so nobody is left to tell
			return
		}
	}
}

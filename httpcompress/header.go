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

// first is Header.Get for a key that is already canonical.
func first(h http.Header, key string) string {
	if values := h[key]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func forbidsTransform(h http.Header) bool { return lists(h["Cache-Control"], "no-transform") }

// mayEncode reports whether a response would still be correct with its body encoded.
func mayEncode(status int, h http.Header) bool {
	switch status {
	case http.StatusNoContent, http.StatusResetContent, http.StatusPartialContent, http.StatusNotModified:
		return false
	}
	// Each of these describes the very bytes that the handler writes.
	for _, key := range [...]string{"Content-Encoding", "Content-Range", "Content-Digest", "Repr-Digest", "Digest", "Content-Md5"} {
		if first(h, key) != "" {
			return false
		}
	}
	// A status out of range goes to net/http at once, so that its panic shows the caller.
	return status >= 200 && status <= 999 && !forbidsTransform(h)
}

// declaredLength returns the Content-Length, or a negative number if there is no valid one.
func declaredLength(h http.Header) int64 {
	if text := first(h, "Content-Length"); text != "" {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	}
	return -1
}

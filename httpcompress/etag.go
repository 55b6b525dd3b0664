package httpcompress

import (
	"net/http"
	"slices"
	"strings"
)

// A strong ETag promises the same bytes, and compressed bytes differ even from one request to the next. So "v1" is
// sent as W/"v1-httpcompress". The mark tells it from a tag that was weak already, so that it can be turned back for
// handlers that compare tags as strings, and for If-Match, which no weak tag satisfies.
const etagMark = `-httpcompress"`

// markETag returns the tag of the compressed form of a response.
func markETag(tag string) string {
	if len(tag) < 2 || tag[0] != '"' || tag[len(tag)-1] != '"' {
		return tag // weak, or malformed, and so no promise
	}
	return "W/" + tag[:len(tag)-1] + etagMark
}

// unmarkETags undoes markETag throughout a list of tags.
func unmarkETags(list string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(list, etagMark)
		if !found {
			return out.String() + list
		}
		if open := strings.LastIndexByte(before, '"'); open >= 0 && strings.HasSuffix(before[:open], "W/") {
			out.WriteString(before[:open-len("W/")] + before[open:] + `"`)
		} else {
			out.WriteString(before + etagMark)
		}
		list = after
	}
}

// withOriginalETags returns r, or a copy of it whose conditions name the tags that the handler knows.
// If-Range is left to fail: a range of the plain body cannot continue a compressed one.
func withOriginalETags(r *http.Request) *http.Request {
	out := r
	for _, key := range [...]string{"If-None-Match", "If-Match"} {
		if !mentions(r.Header[key], etagMark) {
			continue
		}
		if out == r {
			out = r.WithContext(r.Context())
			out.Header = r.Header.Clone()
		}
		for i, line := range out.Header[key] {
			out.Header[key][i] = unmarkETags(line)
		}
	}
	return out
}

func mentions(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

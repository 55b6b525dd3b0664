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

// forHandler returns r, or a copy of it whose conditions name the tags that the handler knows.
//
// The copy has no Range if the client may be resuming a compressed body, which a range of the plain one would corrupt.
// A date does not tell the two apart, so it is no strong validator (RFC 9110, sections 8.8.1 and 13.1.5).
func forHandler(r *http.Request, a accepted) *http.Request {
	h := r.Header
	markedMatch, resumes := mentions(h["If-Match"], etagMark), false
	if len(h["Range"]) > 0 {
		ifRange := first(h["If-Range"])
		byDate := ifRange != "" && !strings.Contains(ifRange, `"`) || ifRange == "" && h["If-Match"] == nil && h["If-Unmodified-Since"] != nil
		resumes = markedMatch || strings.HasPrefix(ifRange, "W/") || byDate && (a.gzip || a.zstd)
	}
	if !resumes && !markedMatch && !mentions(h["If-None-Match"], etagMark) {
		return r
	}
	out := r.WithContext(r.Context())
	out.Header = h.Clone()
	for _, key := range [...]string{"If-None-Match", "If-Match"} {
		for i, line := range h[key] {
			out.Header[key][i] = unmarkETags(line)
		}
	}
	if resumes {
		delete(out.Header, "Range")
		delete(out.Header, "If-Range")
	}
	return out
}

func mentions(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

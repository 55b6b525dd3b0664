package httpcompress

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A snapshot is a header as it was at WriteHeader. net/http ignores later changes, and a response that is held back
// must ignore them too.
type snapshot struct{ fields []field }

type field struct {
	key    string
	values []string
}

var snapshots = sync.Pool{New: func() any { return new(snapshot) }}

func takeSnapshot(h http.Header) *snapshot {
	s := snapshots.Get().(*snapshot)
	for key, values := range h {
		s.fields = append(s.fields, field{key, values})
	}
	return s
}

// restore puts h back as it was. It returns the trailers that were set in the meantime.
func (s *snapshot) restore(h http.Header) (trailers http.Header) {
	changed := func(f field) bool {
		values, ok := h[f.key]
		return !ok || !slices.Equal(values, f.values)
	}
	if len(h) == len(s.fields) && !slices.ContainsFunc(s.fields, changed) {
		return nil
	}
	trailers = maps.Clone(h)
	clear(h)
	for _, f := range s.fields {
		h[f.key] = f.values
	}
	maps.DeleteFunc(trailers, func(key string, _ []string) bool {
		return !strings.HasPrefix(key, http.TrailerPrefix) && !lists(h["Trailer"], key)
	})
	return trailers
}

func (s *snapshot) release() {
	if s != nil {
		clear(s.fields)
		s.fields = s.fields[:0]
		snapshots.Put(s)
	}
}

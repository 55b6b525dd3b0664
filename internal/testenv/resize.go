package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// A resizer collects standard output and makes each resize as its line passes.
type resizer struct {
	pending []Resize
	apply   func(limit int64) error

	out     strings.Builder
	partial []byte // the line that has not ended yet
	err     error
}

func (r *resizer) Write(p []byte) (int, error) {
	r.out.Write(p)
	for rest := p; len(r.pending) > 0; {
		piece, after, ended := bytes.Cut(rest, []byte("\n"))
		r.partial = append(r.partial, piece...)
		if !ended {
			break
		}
		if next := r.pending[0]; string(r.partial) == next.On {
			r.err = errors.Join(r.err, r.apply(next.Limit))
			r.pending = r.pending[1:]
		}
		r.partial, rest = r.partial[:0], after
	}
	return len(p), nil
}

// result tells of the resizes that were refused or never asked for.
func (r *resizer) result() error {
	if len(r.pending) > 0 {
		return errors.Join(r.err, fmt.Errorf("testenv: the program never printed %q", r.pending[0].On))
	}
	return r.err
}

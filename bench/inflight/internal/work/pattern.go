package work

import (
	"bytes"
	"errors"
)

// A pattern repeats after a prime number of bytes, so that no two pages match.
const period = 251

// fill writes to all of b, at about the speed of a copy, a pattern that
// differs from owner to owner.
func fill(b []byte, owner int) {
	done := min(len(b), period)
	for i := range done {
		b[i] = patternAt(i, owner)
	}
	for done < len(b) {
		done += copy(b[done:], b[:done])
	}
}

var errChanged = errors.New("memory changed while it was held")

// check reads all of b, and fails unless it is as fill left it.
func check(b []byte, owner int) error {
	first := min(len(b), period)
	for i := range first {
		if b[i] != patternAt(i, owner) {
			return errChanged
		}
	}
	if !bytes.Equal(b[first:], b[:len(b)-first]) {
		return errChanged
	}
	return nil
}

func patternAt(i, owner int) byte { return byte(i+1) + byte(owner>>(i%4*8)) }

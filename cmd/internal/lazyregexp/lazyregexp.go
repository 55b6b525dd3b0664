// Package lazyregexp compiles a pattern at its first use. headroom run shares a memory limit with its child, and the
// patterns of the other commands would take over 1 MiB of it, and some milliseconds of every start.
package lazyregexp

import (
	"regexp"
	"sync"
	"testing"
)

// A Regexp returns the compiled pattern.
type Regexp func() *regexp.Regexp

// New is like [regexp.MustCompile]. Under test it compiles at once, so that a bad pattern cannot go unnoticed.
func New(pattern string) Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}

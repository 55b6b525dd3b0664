// Package holder divides a heap among the places where its memory gathers, and names them.
package holder

import (
	"cmp"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
)

// The kinds of root.
const (
	RootGlobal    = "global"
	RootGoroutine = "goroutine"
	RootRuntime   = "runtime" // timers, finalizers, cleanups and the runtime's own variables
	RootShared    = "shared"  // reached from several roots, so that none alone would free it
)

// A Holder is a place where memory gathers, with all that it alone keeps alive. Many roots of one kind, such as the
// goroutines in one function, are one holder.
type Holder struct {
	// Path leads from the root to that place, as a person would write it: "main.server.ctx -> children". It holds no
	// address or count, so it names the same holder in a later report, and no two holders of a report have the same.
	Path    string `json:"path"`
	Root    string `json:"root"` // one of the kinds of root
	Type    string `json:"type"` // of that place, such as "map[string]*auth.Session"; "" if unknown
	Bytes   int64  `json:"bytes"`
	Objects int64  `json:"objects"`
	// Location is the user's line that puts things there, or nil.
	Location *gobin.Frame `json:"location"`
	// AllocatedAt has the lines that allocated the contents, the largest first. It is estimated from the runtime's
	// samples, sums to at most Bytes, and is empty where there are none.
	AllocatedAt []Site `json:"allocated_at"`

	// Name is the end of Path from the user's own type, "main.Service.seen", if the way there is a library's or has no
	// names. It is "" if Path says it as well. Two holders may have the same.
	Name string `json:"name,omitempty"`
	// Steps is Path in parts, the root first. Holders whose steps begin alike share a branch of a tree.
	Steps []Step `json:"-"`
	// Count is how many entries, elements, goroutines or timers gather there, or 0 if unknown. Unit names them, in
	// the plural.
	Count int64  `json:"count,omitempty"`
	Unit  string `json:"unit,omitempty"`
	// Kind names a well-known holder, such as "context_children", and is "" for any other. What then says in a
	// phrase what it is, and Cure in a sentence what to change.
	Kind string `json:"kind,omitempty"`
	What string `json:"what,omitempty"`
	Cure string `json:"cure,omitempty"`
	// SharedBy has the paths of some of the roots that reach a shared holder.
	SharedBy []string `json:"-"`
	// Rest marks the sum of the holders, under one kind of root, that are too small to list.
	Rest bool `json:"rest,omitempty"`
}

// Title returns what to call the holder before a person.
func (h Holder) Title() string { return cmp.Or(h.Name, h.Path) }

// A Step is one part of a holder's path.
type Step struct {
	Name string // a root, a field or an element: "main.server", "ctx", "[]"
	Type string // of what is there; "" if unknown
}

// A Site is a line that allocated memory which is still live: the innermost call in the user's code or, failing that,
// the nearest to it.
type Site struct {
	gobin.Frame
	Bytes int64 `json:"bytes"`

	// Stack is the whole of the stack that allocated the most through this line.
	Stack gobin.Stack `json:"-"`
}

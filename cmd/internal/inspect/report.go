package inspect

import (
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
)

// A Program describes an executable.
type Program struct {
	GoVersion string // such as "go1.26.8"
	Package   string // the import path of its main package, if it was built from a module
	Module    string // the path of its main module, likewise
	HasDWARF  bool   // so variables have names
}

// A Report says what holds a heap. Its JSON is that of "headroom heap --json". No slice in it is nil.
type Report struct {
	GoVersion     string       `json:"go_version"`
	LiveBytes     int64        `json:"live_bytes"` // reachable from the roots, and the sum of the holders
	Objects       int64        `json:"objects"`
	PausedSeconds float64      `json:"paused_seconds"`
	Holders       []Holder     `json:"holders"`    // each byte is charged once; the largest first
	Sites         []Site       `json:"sites"`      // Profile by the user's line; the largest first
	Goroutines    []Goroutines `json:"goroutines"` // the largest group first
	Notes         []string     `json:"notes"`      // sentences on what could not be told, or is inexact

	Program Program  `json:"-"`
	Figures *Figures `json:"-"` // nil if they did not validate
	Profile *Profile `json:"-"` // nil if it was not found
}

type (
	// A Holder is a place where memory gathers, with all that it alone keeps alive.
	Holder = holder.Holder
	// A Step is one part of a holder's path.
	Step = holder.Step
	// A Site is a line that allocated memory which is still live.
	Site = holder.Site
)

// A Profile is the runtime's sampled record of allocations, as of the last finished collection.
type Profile struct {
	Rate        int64        // runtime.MemProfileRate: the mean bytes between samples; 0 if sampling is off
	Allocations []Allocation // the most bytes in use first
}

// An Allocation is one stack and size of a profile. Its figures are scaled up from the samples, as pprof's are.
type Allocation struct {
	Stack        Stack  // less the runtime's own calls at the top, as in pprof
	Location     *Frame // the innermost call in the user's code or, failing that, the nearest to it
	Size         int64  // of one object
	InUseBytes   int64
	InUseObjects int64
	AllocBytes   int64
	AllocObjects int64
}

// Goroutines are those with one state, stack and creator. The runtime's own are left out, as in pprof.
type Goroutines struct {
	Count      int    `json:"count"`
	State      string `json:"state"`      // as in a traceback: "running", "chan receive", "IO wait"
	Location   *Frame `json:"location"`   // the innermost call in the user's code or, failing that, the nearest to it
	CreatedBy  *Frame `json:"created_by"` // the go statement; nil for the main goroutine
	StackBytes int64  `json:"stack_bytes"`

	// Stack is whole. That of a running goroutine cannot be read, and has only the function that it began in.
	Stack Stack `json:"-"`
	Waits `json:"-"`
}

// Package evidence holds the facts that the doctor goes by, and reconciles those of several sources.
// It knows no formats and no causes.
package evidence

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/ui/files"
	"github.com/headroom/headroom/internal/recording"
)

// Facts are all that the evidence says. Each list is in the order of reading. Sizes are in bytes.
// Strings come from the input, and may hold any byte.
type Facts struct {
	Sources  []Source
	Limits   []Limit
	Settings []Setting

	// The Go runtime's own account.
	Collections []Collections
	Runtime     []RuntimeStats
	Fatals      []Fatal
	Heaps       []HeapProfile
	Walks       []HeapWalk
	Goroutines  []GoroutineDump
	Counts      []RuntimeStats // of goroutines alone

	// The system's.
	Processes  []Process
	Cgroups    []Cgroup
	Hosts      []Host
	Kills      []Kill
	Containers []Container
	GoPrograms []Name // processes that the evidence shows, or says, to be written in Go

	// The recorder's. Of several runs, only the most relevant one is kept.
	Timelines []Timeline
	Runs      []recording.Run // all of them, in the order of their ends

	// The governor's, from its metrics. Of several processes, only the one with least room is kept.
	Governors []Governor
	Steering  Steering // from any format

	// What a person asks about.
	Questions []Question

	Target Target
}

// A Target is the running program that was sampled. What was not given, or did not answer, is zero.
type Target struct {
	PID      int
	Profiles string // the URL of net/http/pprof, with no user, password or query
	Withheld bool   // it was given with one of those

	CAFile, CertFile, KeyFile string // that it was reached with
}

// A Question is what a sentence says that no figure does.
type Question struct {
	At       Origin
	Virtual  bool  // it speaks of the virtual size
	Size     int64 // it gives a size, which may be the virtual one
	OneInput bool  // it blames one input
	Grows    bool  // it says that memory keeps growing
	Resident bool  // it speaks of resident memory
	Loading  bool  // it tells of data with an end, part of which has been loaded
	Steady   bool  // it says that the heap does not
}

// A Source is one file or stream.
type Source struct {
	Name    string
	Formats []string // that were found in it
	Problem string   // why it, or a part of it, was skipped
}

// An Origin is where a fact stands. Line counts from 1, and is 0 for a binary file.
type Origin struct {
	Source string
	Line   int
}

// A Figure is a number that the evidence may lack, which differs from zero.
type Figure struct {
	Value int64
	Known bool
	At    Origin
}

// Known returns a figure that the evidence has.
func Known(value int64, at Origin) Figure { return Figure{Value: value, Known: true, At: at} }

// A Name is a word from the evidence.
type Name struct {
	Text string
	At   Origin
}

// A Limit is a bound on memory. Every parser that meets one adds it here too.
type Limit struct {
	Bytes int64
	Kind  LimitKind
	At    Origin
}

// A LimitKind says where a limit comes from, the most trusted first.
type LimitKind int

// The kinds of limit.
const (
	GivenLimit     LimitKind = iota // by the user, with --limit
	ContainerLimit                  // of a cgroup, a container or a pod
	SaidLimit                       // in prose
	HostLimit                       // the machine's RAM
	AddressLimit                    // ulimit -v, which bounds no resident memory
)

// A Setting is one of Go's variables, or of headroom's. No other variable is ever kept.
type Setting struct {
	Name, Value string
	At          Origin
}

// A Frame is one call. File and Line may be missing.
type Frame struct {
	Function string // with its package's full path
	File     string
	Line     int
}

// A Stack has the innermost call first.
type Stack []Frame

// A Snapshot says where and when figures were taken. Time is zero if the evidence does not tell.
type Snapshot struct {
	At   Origin
	Time time.Time
}

// Reconcile keeps one run and one governed process, and restates them as the facts that other formats give.
// Call it once, after the last source.
func (f *Facts) Reconcile() {
	f.reconcileRecordings()
	f.reconcileSteering()
	f.reconcileGovernors()
}

// Usable reports whether any source held a known format.
func (f *Facts) Usable() bool {
	return slices.ContainsFunc(f.Sources, func(s Source) bool { return len(s.Formats) > 0 })
}

// Problem words an error for a Source, which already has the name.
func Problem(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "it is cut off"
	}
	return files.Cause(err).Error()
}

// Since returns the time from an earlier snapshot, or 0 if either has none.
func (s Snapshot) Since(earlier Snapshot) time.Duration {
	if s.Time.IsZero() || earlier.Time.IsZero() {
		return 0
	}
	return s.Time.Sub(earlier.Time)
}

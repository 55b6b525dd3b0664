// Package recording is the recorders' format: what a run's timeline holds, how it is written so that a kill at any
// byte leaves it readable, and how a folder of runs stays within its budget. docs/recording-format.md describes it.
// It uses the standard library alone.
package recording

import "time"

// A Timeline is one run of one program. Each list is in order of time, which counts from Header.Started.
// Sizes are in bytes. Strings may hold any byte.
type Timeline struct {
	Header
	Samples     []Sample
	Collections []Collection
	Events      []Event
	Processes   []Process
	Sites       []Site
	Holders     []Holder
	End         *End // nil if the run goes on, or ended abruptly

	Running bool     // its writer is known to be alive
	Damage  []string // what could not be read, in words
}

// A Header says what was recorded.
type Header struct {
	Started time.Time
	Program string // the base name only
	PID     int
	Go      string // the version, if known
	Outside bool   // another process did the recording
}

// A Record is a pointer to a Sample, Collection, Event, Process, Site, Holder or End.
type Record interface {
	// fields returns the record's tag, and hands each field to c in the format's order.
	fields(c *codec) (tag string)
}

// A Sample is one moment. What the writer could not know is 0.
type Sample struct {
	Time  time.Duration
	Limit int64

	// What the kernel could not reclaim, in parts that do not overlap. Use adds them up.
	Go      int64 // the runtime's resident memory, with its garbage
	Native  int64 // the rest of the process: cgo and mmap
	Unsplit int64 // the process, where Go's part is not known
	Others  int64 // other processes under the same limit
	Tmpfs   int64
	Kernel  int64

	Cache      int64 // what the kernel can take back
	Swap       int64
	Resident   int64 // the process's RSS, with its mapped files
	WorkingSet int64 // the cgroup's, as Kubernetes counts it: all but inactive page cache

	// The runtime's own figures.
	Heap       int64 // objects, live or dead
	Live       int64 // as of the last GC
	Goal       int64
	Stacks     int64
	Mapped     int64 // what GOMEMLIMIT counts
	Goroutines int64

	// Running counts. The CPU times move only when a GC ends.
	Allocated, Cycles, Refaulted, Kills int64
	CollectorCPU, ProgramCPU            time.Duration

	// The governor's.
	Pressure    int64 // 0 normal, 1 high, 2 critical
	MemoryLimit int64 // GOMEMLIMIT in force; 0 for none
	GCPercent   int64 // GOGC in force; negative for off
	Promised    int64
	Waiting     int64
	Refused     int64 // a running count

	KernelCache int64 // the part of Cache that is the kernel's own objects, which open files and sockets pin
}

// Use returns what counts against the limit.
func (s Sample) Use() int64 { return s.Go + s.Native + s.Unsplit + s.Others + s.Tmpfs + s.Kernel }

// A Collection is the end of a GC. Numbers are skipped where they came faster than they were noted, or were thinned out.
type Collection struct {
	Time   time.Duration
	Number int64
	Live   int64
	Goal   int64 // of the next
	Forced bool
}

// An Event is a change that a person should know of.
type Event struct {
	Time time.Duration
	Kind string // one word: pressure, limit, settings, stuck, unenforced, kill, profile, pause, sampling, skipped, gap
	Text string
}

// A Process is one of the largest under the limit, beside the recorded one. Those of one moment have the same Time.
type Process struct {
	Time     time.Duration
	PID      int64
	Name     string
	Resident int64
}

// A Site is one of the largest entries of a profile, kept so that a run can be summed up without reading profiles.
// Those of one profile have the same Time.
type Site struct {
	Time   time.Duration
	Kind   string // HeapFile or GoroutineFile
	Amount int64  // bytes in use, or goroutines
	Before int64  // the same at the baseline
	Stack  string // a few calls as "function file:line", the innermost first, joined by " from "
}

// A Holder is one of the largest places where memory gathered, as a walk of the heap found them. Those of one walk have
// the same first three fields, and come largest first.
type Holder struct {
	Time     time.Duration
	Live     int64 // all that was reachable
	Baseline bool

	Bytes, Objects   int64
	Path, Root, Type string
	Rest             bool   // it is the sum of many small ones
	Count            int64  // of entries, or whatever Unit says
	Unit             string // in the plural
	Kind, What, Cure string // of a well-known holder
	Location         string // the call that puts things there

	Allocated [3]Allocation // the largest first
	Stack     string        // of the first of those, as in a Site
	Name      string        // for a person, if Path begins in a library
}

// An Allocation is what one call allocated of a holder's contents.
type Allocation struct {
	Bytes int64
	Call  string
}

// An End is the writer's final record.
type End struct {
	Time      time.Duration
	Status    int64 // as a shell gives it; -1 if unknown, or if only the recording ended
	OOMKilled bool  // known to have been killed for lack of memory
	Gone      bool  // the program ended, and not just its recording
}

// The kinds of file that a run keeps beside its timeline.
const (
	HeapFile      = "heap"
	GoroutineFile = "goroutine"
	TraceFile     = "trace"
)

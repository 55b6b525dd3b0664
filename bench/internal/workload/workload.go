// Package workload holds the programs that the benchmarks run, one to a file.
//
// Each does a fixed amount of work, whatever its limit, and checks the result.
// None knows which peer is in charge, or reacts to pressure.
package workload

import (
	"fmt"
	"time"
)

const mib = 1 << 20

// The figures that only some workloads have.
const (
	FilledAt        = "Full after s"     // when a leak had filled the limit
	WhenIdle        = "When idle MiB"    // unreclaimable memory after a quiet spell
	ReadBack        = "Read back MiB"    // page cache that was dropped and then needed again
	IdleAllocations = "Idle allocations" // objects, in the quietest two seconds of a sleep
)

// A Workload is a program and the container that it is meant to run in.
type Workload struct {
	Name  string
	About string
	Kind  Kind
	// Limit is the container's size in bytes.
	Limit int64
	// FullScale, if set, multiplies the work and the limit to their published size.
	FullScale float64
	// Runs, if set, replaces the usual number of runs, for a slow workload.
	Runs int
	// Timeout, if set, replaces the usual time after which a run counts as hung.
	Timeout time.Duration

	// ShrinksFrom, if set, is the multiple of Limit at which the container
	// starts. It shrinks to Limit when the program prints ShrinkLine.
	ShrinksFrom int64
	// HotFiles is how much page cache the work needs to run at full speed.
	HotFiles int64
	// SQLite says that the binary needs cgo and the build tag "sqlite".
	SQLite bool

	run   func(*process) error
	child func(*process) error // what process.child starts
}

// A Kind says what a workload is there to show, and so which targets judge it.
type Kind int

// The kinds of workload.
const (
	Ordinary   Kind = iota // compared by survival and CPU alone
	Rescue                 // headroom must finish it every time
	Harmless               // the default survives it, and a governor might not
	Busy                   // spare memory can buy CPU
	Quiet                  // that memory must be given back
	Leak                   // cannot finish, and must not hang
	Unenforced             // Limit is only told to the peer; the container is far larger
	Idle                   // no work at all
)

// Comparable reports whether the kind is a fixed job under a real limit, so
// that its CPU and its smallest container can be compared between peers.
func (k Kind) Comparable() bool { return k == Ordinary || k == Rescue || k == Harmless || k == Busy }

// All returns every workload, in the order of the tables.
func All() []Workload {
	return []Workload{
		vectorImport, sqliteTable, mappedArena, childProcess, tmpfsSpool, shrinkingLimit,
		busyHeap, churningHeap, quietHeap, pointerHeap(70), pointerHeap(80), pointerHeap(90), leak,
		typeCheck, boltReads,
		suddenChild, twins, directoryWalk, fileWriter,
		unenforced, idle,
	}
}

// Find returns the workload of that name.
func Find(name string) (Workload, error) {
	for _, w := range All() {
		if w.Name == name {
			return w, nil
		}
	}
	return Workload{}, fmt.Errorf("no workload is called %q", name)
}

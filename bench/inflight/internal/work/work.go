// Package work holds the workloads that compare ways to bound work in flight,
// one to a file. Each checks its result.
//
// A workload has a side that runs in the container. If that is a server, it also
// has a side that loads it from outside, at no cost to the server's limit.
package work

import (
	"context"
	"fmt"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const mib = 1 << 20

// Roomy is a container that the work never feels. It stands for no limit,
// under which the meter would read the whole host's use.
const Roomy int64 = 6 << 30

// A Workload is a program, its container, and the peers that it is run with.
type Workload struct {
	Name  string
	About string
	Kind  Kind
	Limit int64
	Peers []Peer
	Runs  int
	// Length is how long a timed load lasts, and FullLength how long at full
	// size. They are zero for a fixed amount of work.
	Length, FullLength time.Duration
	// FullScale, if set, multiplies the work and the limit at full size.
	FullScale float64
	// Columns are the figures for the table, beside those that every run has.
	Columns []harness.Column

	// Drive loads the workload's server, and is nil if it has none. Probe, if
	// set, loads another instance first, and only adds figures.
	Drive, Probe Driver

	run func(*process) error
}

// A Driver loads a server from outside. Its context ends if the server does.
// With an error it still returns the figures that are known.
type Driver func(context.Context, *Client) (meter.Figures, error)

// A Kind says which targets judge a workload.
type Kind int

// The kinds of workload.
const (
	Untargeted Kind = iota // measured for comparison alone
	Burst
	Overload
	Mixed
	Fits
	Leak
	Surprise
	Pointers
	Backup
	Pool
	Flags
	Stalled
)

// A Peer is one way to run a workload.
type Peer struct {
	Name string
	// Ours marks the peers that the targets judge.
	Ours bool
	// Unlimited runs it in a [Roomy] container.
	Unlimited bool
	// MemoryLimit, if set, is the share of the limit given as GOMEMLIMIT.
	MemoryLimit float64
	// Runs and Length, if set, replace the workload's, though not its FullLength.
	Runs   int
	Length time.Duration

	manager string // of the collector; Go's default if empty
}

// The peers that several workloads share.
var (
	goDefault    = Peer{Name: peer.Default}
	automemlimit = Peer{Name: peer.Automemlimit, manager: peer.Automemlimit}
	governor     = Peer{Name: Unguarded, manager: peer.Headroom}
)

// All returns every workload, in the order of the tables.
func All() []Workload {
	return []Workload{
		heapBurst, lateBurst, mappedBurst,
		uploadOverload, getOverload, mixedAtOnce, mixedLate, mixedSlow,
		fitsSlow, fitsBodies, fitsFull, fitsReports, fitsBeside, leak, surprise,
		pointerHeap(70), pointerHeap(80), pointerHeap(85),
		backup, budgetedPool,
		flagAPI, recordedFlagAPI, stalledResponses, idleStreams,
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

// Peer returns the workload's peer of that name.
func (w Workload) Peer(name string) (Peer, bool) {
	for _, p := range w.Peers {
		if p.Name == name {
			return p, true
		}
	}
	return Peer{}, false
}

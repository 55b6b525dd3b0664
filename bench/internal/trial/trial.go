// Package trial runs workloads in containers: side by side at one limit, or in
// search of the smallest limit that each peer can live with.
package trial

import (
	"context"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
)

// A Case is one workload under one peer and one limit.
type Case struct {
	Workload workload.Workload
	Peer     peer.Peer
	Limit    int64 // zero is none
	Scale    float64
	Timeout  time.Duration
}

// An Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Finished Outcome = "finished"  // with the right result
	Killed   Outcome = "killed"    // the kernel killed some process in the container
	TimedOut Outcome = "timed out" // still running at the timeout
	Failed   Outcome = "failed"    // anything else
)

// A Trial is one run of a Case.
type Trial struct {
	Outcome Outcome `json:"outcome"`
	// Lifetime runs from the container's start to its end, however that came.
	Lifetime time.Duration `json:"lifetime_ns"`
	// Detail is the program's or the daemon's own account of a failure.
	Detail string `json:"detail,omitempty"`
	// Report is the last that the program made, complete only if it finished.
	meter.Report
}

// A RunFunc runs a Case once. Its error is for a fault outside the program.
type RunFunc func(context.Context, Case) (Trial, error)

// peersFor returns those of the chosen peers that w can be run with. Where the
// limit is only a setting automemlimit cannot see it, and a fixed GOMEMLIMIT
// takes its place.
func peersFor(w workload.Workload, chosen []peer.Peer) []peer.Peer {
	unfit := peer.Fixed
	if w.Kind == workload.Unenforced {
		unfit = peer.Automemlimit
	}
	return slices.DeleteFunc(slices.Clone(chosen), func(p peer.Peer) bool { return p == unfit })
}

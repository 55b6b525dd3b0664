package trial

import (
	"cmp"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
)

const (
	// RescueRuns is how often headroom runs a workload that it must always finish.
	RescueRuns = 10
	usualRuns  = 5
	fullRuns   = 3

	usualTimeout = 30 * time.Second
)

// A Plan says what to run. Its zero fields take each workload's own values.
type Plan struct {
	Workloads []workload.Workload
	Peers     []peer.Peer
	Runs      int
	Limit     int64
	// Full runs a workload that has a published size at that size.
	Full bool
}

func (p Plan) scale(w workload.Workload) float64 {
	if p.Full && w.FullScale > 0 {
		return w.FullScale
	}
	return 1
}

func (p Plan) caseFor(w workload.Workload, in peer.Peer) Case {
	scale := p.scale(w)
	return Case{
		Workload: w,
		Peer:     in,
		Limit:    cmp.Or(p.Limit, wholeMiB(float64(w.Limit)*scale)),
		Scale:    scale,
		Timeout:  cmp.Or(w.Timeout, usualTimeout) * time.Duration(scale),
	}
}

func (p Plan) runs(w workload.Workload, in peer.Peer) int {
	switch {
	case p.Runs > 0:
		return p.Runs
	case p.scale(w) > 1:
		return fullRuns
	case w.Kind == workload.Rescue && in == peer.Headroom:
		return RescueRuns
	}
	return cmp.Or(w.Runs, usualRuns)
}

// wholeMiB rounds to a size that a person would give a container.
func wholeMiB(bytes float64) int64 { return int64(bytes/(1<<20)+0.5) << 20 }

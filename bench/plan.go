package main

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const (
	rescueRuns = 10 // for headroom, of a workload that it must always finish
	usualRuns  = 5
	fullRuns   = 3

	usualTimeout = 30 * time.Second
	leastLimit   = 6 << 20 // that Docker takes

	afterFilling = "From full to the end s"
)

var columns = append(slices.Clip(harness.Costs),
	harness.Less(workload.ReadBack), harness.Less(workload.WhenIdle), harness.Plain(workload.IdleAllocations), harness.Plain(afterFilling))

// A plan says how to run. Its zero fields take each workload's own values.
type plan struct {
	peers []string
	runs  int
	limit int64
	full  bool // a workload that has a published size runs at that size
	run   runFunc
}

// A setup is one workload under one peer and one limit.
type setup struct {
	workload.Workload // whose Limit is zero for none
	peer              string
	scale             float64
}

// A runFunc runs a setup once. Its error is for a fault outside the program.
type runFunc func(context.Context, setup) (harness.Trial, error)

func (p plan) compare(ctx context.Context, r *harness.Results, w workload.Workload) error {
	var series []harness.Series
	for _, name := range p.peersFor(w) {
		series = append(series, p.series(p.setup(w, name)))
	}
	all, err := r.Compare(ctx, series...)
	for _, ours := range all {
		if ours.Ours && len(ours.Trials) > 0 {
			r.Add(w.Name+", "+ours.Peer, contest{p.setup(w, ours.Peer), ours, all}.judge()...)
		}
	}
	return err
}

// peersFor leaves out automemlimit where the limit is only a setting, which it cannot see, and its stand-in elsewhere.
func (p plan) peersFor(w workload.Workload) []string {
	unfit := peer.Fixed
	if w.Kind == workload.Unenforced {
		unfit = peer.Automemlimit
	}
	return slices.DeleteFunc(slices.Clone(p.peers), func(name string) bool { return name == unfit })
}

func (p plan) setup(w workload.Workload, name string) setup {
	scale, runs := 1.0, cmp.Or(w.Runs, usualRuns)
	if p.full && w.FullScale > 0 {
		scale, runs = w.FullScale, fullRuns
	} else if w.Kind == workload.Rescue && peer.IsOurs(name) {
		runs = rescueRuns
	}
	w.Limit, w.Runs = cmp.Or(p.limit, wholeMiB(float64(w.Limit)*scale)), cmp.Or(p.runs, runs)
	w.Timeout = cmp.Or(w.Timeout, usualTimeout) * time.Duration(scale)
	return setup{w, name, scale}
}

func (p plan) series(s setup) harness.Series {
	return harness.Series{
		Workload: s.Name, Peer: s.peer, Limit: s.Limit, Ours: peer.IsOurs(s.peer), Columns: columns, Runs: s.Runs,
		Run: func(ctx context.Context, _ int) (harness.Trial, error) {
			t, err := p.run(ctx, s)
			if s.Kind == workload.Leak { // A run that was killed before it could say that it was full counts from its start.
				t.Figures = meter.Figures{afterFilling: t.Lifetime.Seconds() - t.Figures[workload.FilledAt]}
			}
			return t, err
		},
	}
}

// wholeMiB rounds to a size that a person would give a container.
func wholeMiB(bytes float64) int64 { return int64(bytes/(1<<20)+0.5) << 20 }

package main

import (
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// defaultReserve is the share of the limit that headroom may spend unless it is given a target.
const defaultReserve = 0.05

// A contest is the runs of one of our peers, and all those of its workload.
type contest struct {
	setup
	ours harness.Series
	all  harness.Peers
}

// judge returns a verdict for each target that the runs bear on.
func (c contest) judge() (verdicts []harness.Verdict) {
	add := func(v ...harness.Verdict) { verdicts = append(verdicts, v...) }
	goDefault := c.all.Named(peer.Default)
	switch c.Kind {
	case workload.Rescue:
		if c.scale == 1 {
			add(harness.AlwaysFinishes(c.ours, rescueRuns))
		} else {
			add(harness.Judge("finishes at full size", c.ours.AllFinished(), "%s", c.ours.Survival()))
		}
	case workload.Busy:
		add(c.spends(goDefault)...)
	case workload.Quiet:
		add(harness.Ratio("keeps no more when idle than the default's peak", c.ours.Figure(workload.WhenIdle), goDefault.Figure(meter.Peak),
			peer.Default, func(ratio float64) bool { return ratio <= 1 }))
	case workload.Leak:
		longest := c.ours.Seen(afterFilling).Max
		add(harness.Judge("ends within a minute of filling the limit", longest <= 60 && c.ours.Count(harness.TimedOut) == 0,
			"%.1f s", longest).If(c.ours.Count(harness.Failed) == 0))
	case workload.Unenforced:
		add(harness.AtMost("CPU at most 1.5 of the default's", 1.5, meter.CPU, c.ours, goDefault))
	case workload.Idle:
		add(c.idlesCheaply(goDefault)...)
	}
	if !c.Kind.Comparable() {
		return verdicts
	}
	// Any Critical is taken as false, since the default got by with no shedding.
	if worst := c.ours.WorstPressure(); goDefault.AllFinished() || c.Kind == workload.Harmless {
		add(harness.Judge("what the default survives: 0 kills, never critical", c.ours.AllFinished() && worst < meter.Critical,
			"%s, at worst %s", c.ours.Survival(), worst).If(goDefault.AllFinished()))
	}
	for _, theirs := range c.all {
		if !theirs.Ours && theirs.Count(harness.Finished) > 0 {
			add(harness.AtMost("CPU at most 1.05 of a peer that finishes", 1.05, meter.CPU, c.ours, theirs))
		}
	}
	return verdicts
}

// spends holds each of our peers to what it was allowed: with a target, memory must buy CPU.
func (c contest) spends(goDefault harness.Series) []harness.Verdict {
	peak, theirs, limit := c.ours.Figure(meter.Peak), goDefault.Figure(meter.Peak), float64(c.Limit>>20)
	if c.peer == peer.Headroom50 {
		return []harness.Verdict{
			harness.AtMost("CPU at most 0.65 of the default's", 0.65, meter.CPU, c.ours, goDefault),
			harness.Under("peak under half of the limit", limit/2, peak, "MiB"),
		}
	}
	return []harness.Verdict{harness.Judge("peak at most the reserve over the default's", peak.N > 0 && peak.Max-theirs.Max <= defaultReserve*limit,
		"%+.1f MiB, against %.1f", peak.Max-theirs.Max, defaultReserve*limit).If(theirs.N > 0)}
}

func (c contest) idlesCheaply(goDefault harness.Series) []harness.Verdict {
	percentOfCore := func(s harness.Series) float64 { return 100 * s.Figure(meter.CPU).Median / s.Figure(meter.Wall).Median }
	var startups []float64
	for _, t := range c.ours.Trials {
		startups = append(startups, t.Startup.Seconds()*1000)
	}
	extra, allocations, startup := percentOfCore(c.ours)-percentOfCore(goDefault), c.ours.Figure(workload.IdleAllocations), harness.Summarise(startups)
	return []harness.Verdict{
		harness.Judge("at most 0.1% of a core over the default", extra <= 0.1, "%.3f%%", extra).If(goDefault.AllFinished()),
		harness.Judge("no allocation in a tick", allocations.N > 0 && allocations.Median == 0, "%v in the quietest 2 s", allocations),
		harness.Judge("starts in under 2 ms", c.ours.AllFinished() && startup.Median < 2, "%v ms", startup),
	}
}

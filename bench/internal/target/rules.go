package target

import (
	"fmt"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/bytesize"
)

// Each rule returns nothing for a workload that it does not apply to.
var rules = []func(contest) []Verdict{
	rescues, finishesAtFullSize, doesNoHarm, neverHangs, buysCPU, givesBack, ignoresUnenforcedLimit, costsNoMore, idlesCheaply,
}

func rescues(c contest) []Verdict {
	if c.ours.Kind != workload.Rescue || c.ours.Scale > 1 {
		return nil
	}
	return []Verdict{AlwaysFinishes(c.ours, trial.RescueRuns)}
}

func finishesAtFullSize(c contest) []Verdict {
	if w, err := workload.Find(c.ours.Workload); err != nil || w.FullScale == 0 {
		return nil
	}
	v := Verdict{Target: "finishes at full size", Figure: "needs -full", Status: Unmeasured}
	if c.ours.Scale > 1 {
		v.Figure, v.Status = Survival(c.ours)+" in "+bytesize.Format(c.ours.Limit), MetIf(c.ours.AllFinished())
	}
	return []Verdict{v}
}

// doesNoHarm takes any Critical as false, since the default got by with no shedding.
func doesNoHarm(c contest) []Verdict {
	const target = "what the default survives: 0 kills, never critical"
	switch theirs := c.goDefault(); {
	case c.ours.Kind.Comparable() && theirs.AllFinished():
		worst := c.ours.WorstPressure()
		figure := fmt.Sprintf("%s, at worst %s", Survival(c.ours), worst)
		return []Verdict{{Target: target, Figure: figure, Status: MetIf(c.ours.AllFinished() && worst < meter.Critical)}}
	case c.ours.Kind == workload.Harmless:
		return []Verdict{{Target: target, Figure: "the default: " + Survival(theirs), Status: Unmeasured}}
	}
	return nil
}

func neverHangs(c contest) []Verdict {
	if c.ours.Kind != workload.Leak {
		return nil
	}
	v := Verdict{Target: "ends within a minute of filling the limit"}
	longest := c.ours.LongestAfterFilling()
	switch {
	case c.ours.Count(trial.TimedOut) > 0:
		v.Figure, v.Status = fmt.Sprintf("still running after %.1f s", longest.Seconds()), Missed
	case c.ours.Count(trial.Failed) > 0:
		v.Figure, v.Status = "ended by a failure", Unmeasured
	default:
		v.Figure, v.Status = fmt.Sprintf("%.1f s", longest.Seconds()), MetIf(longest <= time.Minute)
	}
	return []Verdict{v}
}

func buysCPU(c contest) []Verdict {
	if c.ours.Kind != workload.Busy {
		return nil
	}
	memory := NeverFinished("peak at most half of the limit")
	if peak := c.ours.Peak(); peak.N > 0 {
		share := peak.Max / float64(c.ours.Limit)
		memory.Figure, memory.Status = fmt.Sprintf("%.2f of the limit", share), MetIf(share <= 0.5)
	}
	return []Verdict{AtMost("CPU at most 0.65 of the default's", 0.65, c.ours.CPU(), c.goDefault().CPU(), peer.Default), memory}
}

func givesBack(c contest) []Verdict {
	if c.ours.Kind != workload.Quiet {
		return nil
	}
	kept := c.ours.Summarise(func(t trial.Trial) float64 { return float64(t.UseWhenIdle) })
	return []Verdict{AtMost("keeps no more when idle than the default's peak", 1, kept, c.goDefault().Peak(), peer.Default)}
}

func ignoresUnenforcedLimit(c contest) []Verdict {
	if c.ours.Kind != workload.Unenforced {
		return nil
	}
	return []Verdict{AtMost("CPU at most 1.5 of the default's", 1.5, c.ours.CPU(), c.goDefault().CPU(), peer.Default)}
}

func costsNoMore(c contest) (verdicts []Verdict) {
	for _, theirs := range c.peers {
		if c.ours.Kind.Comparable() && theirs.Count(trial.Finished) > 0 {
			verdicts = append(verdicts, AtMost("CPU at most 1.05 of a peer that finishes", 1.05, c.ours.CPU(), theirs.CPU(), theirs.Peer))
		}
	}
	return verdicts
}

func idlesCheaply(c contest) []Verdict {
	if c.ours.Kind != workload.Idle {
		return nil
	}
	const coreTarget = "at most 0.1% of a core over the default"
	percentOfCore := func(t trial.Trial) float64 { return 100 * t.CPU.Seconds() / t.Wall.Seconds() }
	ours, theirs := c.ours.Summarise(percentOfCore), c.goDefault().Summarise(percentOfCore)
	if ours.N == 0 {
		return []Verdict{NeverFinished(coreTarget)}
	}
	core := Verdict{Target: coreTarget, Figure: "no finished run of default", Status: Unmeasured}
	if extra := ours.Median - theirs.Median; theirs.N > 0 {
		core.Figure, core.Status = fmt.Sprintf("%.3f%%", extra), MetIf(extra <= 0.1)
	}
	allocations := c.ours.Summarise(func(t trial.Trial) float64 { return float64(t.IdleAllocations) }).Median
	startup := c.ours.Summarise(func(t trial.Trial) float64 { return t.Startup.Seconds() * 1000 }).Median
	return []Verdict{
		core,
		{Target: "no allocation in a tick", Figure: fmt.Sprintf("%.0f in the quietest 2 s", allocations), Status: MetIf(allocations == 0)},
		{Target: "starts in under 2 ms", Figure: fmt.Sprintf("%.2f ms", startup), Status: MetIf(startup < 2)},
	}
}

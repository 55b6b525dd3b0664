package policy

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// Time constants of the allocation rate's moving average. It falls slowly, so that a pause does not undo the settings.
	rateRise = 100 * time.Millisecond
	rateFall = time.Second

	quietRate  = bytesize.MiB // a second; a program that allocates less is idle
	quietAfter = time.Second

	cpuWindow = 250 * time.Millisecond

	// backgroundShare is the CPU time that the collector gets for each of the program's, until it has to assist.
	backgroundShare = 1.0 / 3
)

// activity is how hard the program and its collector have been working lately.
type activity struct {
	allocationRate float64 // bytes a second
	resting        streak

	cycleCost      time.Duration // CPU time of one collection
	cycleGap       time.Duration // between the ends of the last two
	sinceCycle     time.Duration
	busyCores      float64 // that the program keeps busy, without the collector
	collectorShare float64
	stopsTheWorld  bool
}

func (a *activity) update(previous, now Sample, elapsed time.Duration) {
	a.stopsTheWorld = now.Go.StopsTheWorld
	if elapsed > 0 {
		rate := float64(increase(previous.Go.Allocated, now.Go.Allocated)) / elapsed.Seconds()
		tau := rateFall
		if rate > a.allocationRate {
			tau = rateRise
		}
		a.allocationRate += (rate - a.allocationRate) * weight(elapsed, tau)
		a.resting.update(rate < quietRate, elapsed)
		if a.quiet() {
			a.allocationRate = rate
		}
	}

	a.sinceCycle = min(a.sinceCycle+elapsed, time.Hour)
	if cycles := increase(previous.Go.Cycles, now.Go.Cycles); cycles > 0 && a.sinceCycle > 0 {
		collector := since(previous.Go.CollectorCPU, now.Go.CollectorCPU)
		a.noteCycles(cycles, collector, since(previous.Go.ProgramCPU, now.Go.ProgramCPU))
	} else if a.sinceCycle > max(4*a.cycleGap, cpuWindow) {
		a.collectorShare = 0 // the runtime's figures stand still between collections
	}
}

func (a *activity) noteCycles(cycles int64, collector, program time.Duration) {
	cost := collector / time.Duration(cycles)
	if a.cycleCost == 0 {
		a.cycleCost = cost
	}
	a.cycleCost += (cost - a.cycleCost) / 3

	// Against at least one core, so that the rare collection of an idle program is a small share.
	share := collector.Seconds() / max(collector+program, a.sinceCycle).Seconds()
	w := weight(a.sinceCycle, cpuWindow)
	a.collectorShare += (share - a.collectorShare) * w
	a.busyCores += (program.Seconds()/a.sinceCycle.Seconds() - a.busyCores) * w
	a.cycleGap, a.sinceCycle = a.sinceCycle/time.Duration(cycles), 0
}

func (a *activity) quiet() bool { return a.resting.lasted(quietAfter) }

// runwayFor returns the bytes to allow between GCs, for them to cost the given share of the program's CPU time:
//
//	runway = CPU seconds for one GC × bytes allocated a second / (cpuShare × busy cores, at least 1)
func (a *activity) runwayFor(cpuShare float64) int64 {
	runway := a.cycleCost.Seconds() * a.allocationRate / (cpuShare * max(a.busyCores, 1))
	return int64(min(runway, bytesize.Max))
}

// cpuShareAt is the inverse of runwayFor.
func (a *activity) cpuShareAt(runway int64) float64 {
	return float64(a.runwayFor(1)) / float64(max(runway, 1))
}

// allocatedWhileMarking estimates how much the program allocates during one collection.
func (a *activity) allocatedWhileMarking() int64 {
	if a.stopsTheWorld {
		return 0
	}
	return a.runwayFor(backgroundShare)
}

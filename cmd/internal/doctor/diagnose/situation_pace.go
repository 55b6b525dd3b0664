package diagnose

import (
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A pace is how the collector has lately run. Thrash needs both signs: a busy collector with a doubling goal is churn,
// and a tight goal seldom met costs nothing.
type pace struct {
	tight *Proof  // that a limit or a setting leaves the heap no room, or nil
	busy  []Proof // that collection costs much
	often bool    // enough to cost something

	gap   time.Duration // between collections; 0 if unknown, or if the program forces them
	freed int64         // by each
	live  int64
	at    evidence.Origin
}

// rate is the bytes allocated each second, or 0 if that is unknown.
func (p pace) rate() int64 {
	if p.gap <= 0 {
		return 0
	}
	return scaled(p.freed, 1/p.gap.Seconds())
}

func (p pace) thrashes() bool { return p.tight != nil && (p.often || len(p.busy) > 0) }

// paceWindow is how many collections in a row are judged together.
const paceWindow = 20

// readPace takes the worst that any source shows.
func (s *situation) readPace() (worst pace) {
	weight := func(p pace) int {
		return 8*count(p.thrashes()) + 4*count(p.thrashes() && len(p.busy) > 0) + 2*count(p.tight != nil) + count(p.gap > 0)
	}
	consider := func(p pace) {
		if weight(p) > weight(worst) || weight(p) == weight(worst) && p.tight == nil && p.rate() > worst.rate() {
			worst = p
		}
	}
	for _, run := range s.facts.Collections {
		n := len(run.Cycles)
		consider(paceOfLog(run.Cycles[max(n-paceWindow, 0):], run.Traced))
		if p := paceOfLog(run.Cycles[max(n-paceWindow/3, 0):], run.Traced); p.thrashes() {
			consider(p)
		}
		// A spell that has passed counts too, if it was a long one.
		for end := n - paceWindow/2; end >= paceWindow; end -= paceWindow / 2 {
			if p := paceOfLog(run.Cycles[end-paceWindow:end], run.Traced); p.thrashes() && len(p.busy) > 0 {
				consider(p)
			}
		}
	}
	for _, series := range s.series {
		consider(s.paceOfReadings(series))
	}
	if g := s.governor; g != nil && g.MemoryLimit.Known && !rose(g.Live.Value, g.MemoryLimit.Value, 2*threshold.Runway) && reaches(g.CollectorShare.Value, threshold.CPU, 1e6) {
		consider(pace{
			tight: new(proof(g.Live.At, "The live heap is %s", size(g.Live.Value))), live: g.Live.Value,
			busy: []Proof{proof(g.CollectorShare.At, "Collection has lately taken %d%% of the CPU", g.CollectorShare.Value/10_000)},
		})
	}
	return worst
}

// paceOfLog looks only at neighbours, since lines may have been lost or thinned out.
func paceOfLog(cycles []evidence.Cycle, traced bool) (p pace) {
	var elapsed, running, cpu, capacity, freed float64
	var runways []float64
	var forced int
	var goal, marked int64
	for i := 1; i < len(cycles); i++ {
		before, c := cycles[i-1], cycles[i]
		if c.Number != before.Number+1 {
			continue
		}
		gap := float64(c.Since - before.Since)
		elapsed, running, capacity = elapsed+gap, running+float64(before.Clock), capacity+gap*float64(max(c.Procs, 1))
		cpu, freed, forced = cpu+float64(before.CPU), freed+float64(c.End-c.Live), forced+count(c.Forced)
		runways = append(runways, float64(c.Goal-before.Live)/float64(max(before.Live, 1)))
		p.live, marked, goal, p.at = kept(before), before.Live, c.Goal, c.At
	}
	n := len(runways)
	if n < threshold.Few-1 || elapsed <= 0 || 2*forced > n {
		return pace{}
	}
	slices.Sort(runways)
	gap, duty, runway := time.Duration(elapsed/float64(n)), min(running/elapsed, 1), runways[n/2]
	// The first few come quickly in any program.
	if traced && n > threshold.Few || cycles[len(cycles)-1].Number >= paceWindow {
		p.gap, p.freed = gap, int64(freed/float64(n))
	}
	if runway <= threshold.Runway {
		p.tight = new(proof(p.at, "The heap's goal is %s, for a live heap of %s", size(goal), size(marked)))
		p.often = duty >= threshold.Duty/3 && runway <= threshold.Runway/2 || gap < time.Second && runway <= threshold.Level
	}
	if duty >= threshold.Duty {
		p.busy = append(p.busy, proof(p.at, "A collection starts every %s, and one is running %.0f%% of the time, on %.0f%% of the CPU",
			evidence.Span(gap), 100*duty, 100*min(cpu/capacity, 1)))
	}
	return p
}

func (s *situation) paceOfReadings(series []evidence.RuntimeStats) (p pace) {
	first, r := series[0], series[len(series)-1]
	p.live, p.at = s.liveOf(r).Value, r.Cycles.At
	if 2*r.ForcedCycles.Value > r.Cycles.Value {
		return p
	}
	cycles, gap := r.Cycles.Value-first.Cycles.Value, r.RecentGap
	switch {
	case cycles > 0 && !first.LastGC.IsZero(): // a reading may force one collection, and then a calm follows
		gap = max(r.LastGC.Sub(first.LastGC), r.Since(first.Snapshot)) / time.Duration(cycles)
	case cycles > 0 && r.Since(first.Snapshot) > 0:
		gap = r.Since(first.Snapshot) / time.Duration(cycles)
	case gap == 0 && r.Cycles.Value >= paceWindow:
		gap = r.Uptime / time.Duration(r.Cycles.Value)
	}
	// What is allocated in each cycle stands in for the runway, which MemStats lack.
	if cycles >= paceWindow/2 && first.TotalAlloc.Known && first.Cycles.Known && r.TotalAlloc.Value >= first.TotalAlloc.Value {
		p.gap, p.freed = gap, (r.TotalAlloc.Value-first.TotalAlloc.Value)/cycles
	} else if r.Cycles.Value >= paceWindow && r.TotalAlloc.Known {
		p.gap, p.freed = gap, r.TotalAlloc.Value/r.Cycles.Value
	}
	goal, heap := r.NextGC.Value, min(r.HeapAlloc.Value, r.NextGC.Value)
	switch {
	case goal == 0:
	case r.Live.Known && !rose(r.Live.Value, goal, threshold.Runway):
		p.tight = new(proof(r.NextGC.At, "The heap's goal is %s, for a live heap of %s", size(goal), size(r.Live.Value)))
	case !r.Live.Known && p.freed > 0 && !reaches(p.freed, threshold.Runway, goal-p.freed) && reaches(heap, threshold.Full, goal):
		p.live, p.tight = heap, new(proof(r.TotalAlloc.At, "Only %s is allocated between collections of a %s heap", size(p.freed), size(heap)))
	case !r.Live.Known && s.memoryLimit.Known && goal > s.memoryLimit.Value:
		p.live, p.tight = heap, new(proof(r.NextGC.At, "The heap's goal is %s, above the limit, so all of it is live", size(goal)))
	}
	// At GOMEMLIMIT with next to no runway, any work at all sets off a collection.
	p.often = s.memoryLimit.Known && reaches(r.Sys.Value-r.HeapReleased.Value, threshold.Tight, s.memoryLimit.Value) &&
		gap <= 50*threshold.Gap && !rose(p.live, goal, threshold.Runway/4)
	if n := r.LimiterCycle.Value; n > 0 && n >= r.Cycles.Value-paceWindow {
		p.busy = append(p.busy, proof(r.LimiterCycle.At, "The runtime had to cap the collector's CPU in cycle %d", n))
	}
	if reaches(r.GCShare.Value, threshold.CPU, 1e6) {
		p.busy = append(p.busy, proof(r.GCShare.At, "Collection has taken %d%% of the CPU since the start", r.GCShare.Value/10_000))
	}
	// Marking takes about 1 ms for each MiB that holds pointers.
	if marking := time.Duration(p.live>>20) * time.Millisecond; gap > 0 && (gap < threshold.Gap/2 || s.run == nil && reaches(marking, threshold.Duty/2, gap)) {
		p.busy = append(p.busy, proof(r.Cycles.At, "A collection starts every %s", evidence.Span(gap)))
	}
	return p
}

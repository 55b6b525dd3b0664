package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// GCThrash is collection that runs back to back, because a limit leaves the heap no room to grow.
const GCThrash Kind = "gc_thrash"

// gcWindow is how many collections in a row are judged together.
const gcWindow = 20

// A gcPace describes some collections in a row.
type gcPace struct {
	cycles     int
	forced     bool    // mostly by the program itself
	duty       float64 // the share of the time in which one was running
	cpu        float64 // the share of the processors' time that they took
	assist     float64 // the share of that taken from the program's own goroutines
	runway     float64 // the median room between the live heap and the next goal, as a share of the live heap
	gap        time.Duration
	live, goal int64
	kept       int64 // live, less what was allocated while it was marked
	at         evidence.Origin
}

// gcPaceOf looks only at neighbours, since lines may have been lost or thinned out.
func gcPaceOf(cycles []evidence.Cycle) (pace gcPace) {
	var elapsed, running, cpu, assist, capacity float64
	var runways []float64
	forced := 0
	for i := 1; i < len(cycles); i++ {
		before, c := cycles[i-1], cycles[i]
		if c.Number != before.Number+1 {
			continue
		}
		if c.Forced {
			forced++
		}
		gap := float64(c.Since - before.Since)
		elapsed, running, capacity = elapsed+gap, running+float64(before.Clock), capacity+gap*float64(max(c.Procs, 1))
		cpu, assist = cpu+float64(before.CPU), assist+float64(before.Assist)
		runways = append(runways, float64(c.Goal-before.Live)/float64(max(before.Live, bytesize.MiB)))
		pace.live, pace.kept, pace.goal, pace.at = before.Live, liveKept(before), c.Goal, c.At
	}
	if pace.cycles = len(runways); elapsed <= 0 {
		return gcPace{}
	}
	slices.Sort(runways)
	pace.forced, pace.runway = 2*forced > pace.cycles, runways[pace.cycles/2]
	pace.duty, pace.cpu, pace.assist = min(running/elapsed, 1), min(cpu/capacity, 1), assist/max(cpu, 1)
	pace.gap = time.Duration(elapsed / float64(pace.cycles))
	return pace
}

func gcLatestPace(run evidence.Collections) gcPace {
	return gcPaceOf(run.Cycles[max(len(run.Cycles)-gcWindow, 0):])
}

// thrashes needs both signs: a busy collector with a doubling goal is churn, and a tight goal seldom met costs nothing.
func (p gcPace) thrashes() (Confidence, bool) {
	switch {
	case p.cycles < 3 || p.forced:
		return Low, false
	case p.cycles >= 5 && (p.runway <= 0.1 && p.duty >= 0.35 || p.runway <= 0.3 && p.duty >= 0.6):
		return High, true
	case p.runway <= 0.4 && p.duty >= 0.3, p.runway <= 0.15 && p.duty >= 0.1, p.runway <= 0.03 && p.gap < time.Second:
		return Medium, true
	}
	return Low, false
}

func findGCThrash(facts *evidence.Facts) []Finding {
	var best *Finding
	keep := func(f Finding, ok bool) {
		if ok && (best == nil || f.Confidence >= best.Confidence) {
			best = &f
		}
	}
	for _, run := range facts.Collections {
		keep(gcThrashInRun(facts, run))
	}
	for _, series := range runtimeSeries(facts) {
		keep(gcThrashInReadings(facts, series))
	}
	keep(gcThrashInGovernor(facts))
	if best == nil {
		return nil
	}
	return []Finding{*best}
}

func gcThrashInRun(facts *evidence.Facts, run evidence.Collections) (Finding, bool) {
	// A spell that has passed counts too, if it was a long one.
	var pace gcPace
	confidence, found := Low, false
	for end := len(run.Cycles); end > 0 && confidence < High; end -= gcWindow / 2 {
		for _, size := range []int{gcWindow, gcWindow / 3} {
			p := gcPaceOf(run.Cycles[max(end-size, 0):end])
			c, ok := p.thrashes()
			if ok && (end == len(run.Cycles) || c == High && p.cycles >= gcWindow-3) && (!found || c > confidence) {
				pace, confidence, found = p, c, true
			}
		}
	}
	if !found {
		return Finding{}, false
	}
	proofs := []Proof{
		{fmt.Sprintf("The heap's goal is %s, for a live heap of %s", bytesize.Format(pace.goal), bytesize.Format(pace.live)), pace.at},
		{fmt.Sprintf("A collection starts every %s, and one is running %.0f%% of the time", runtimeSpan(pace.gap), 100*pace.duty), pace.at},
	}
	if pace.kept < pace.live {
		proofs[0].Text += fmt.Sprintf(", all but %s of it allocated during the collection", bytesize.Format(pace.kept))
	}
	if pace.cpu >= 0.05 {
		text := fmt.Sprintf("Collection takes %.0f%% of the CPU, %.0f%% of that in assists, which delay the program's own work",
			100*pace.cpu, 100*pace.assist)
		proofs = append(proofs, Proof{text, pace.at})
	}
	return gcThrashFinding(facts, confidence, pace.kept, proofs), true
}

// gcAllocatedPerCycle stands in for the runway, which MemStats lack: at GOGC=100 it is half of the goal.
func gcAllocatedPerCycle(series []evidence.RuntimeStats) (bytes int64, ok bool) {
	first, last := series[0], series[len(series)-1]
	cycles, allocated := last.Cycles.Value, last.TotalAlloc.Value
	if !last.TotalAlloc.Known || 2*last.ForcedCycles.Value > cycles {
		return 0, false
	}
	if n := cycles - first.Cycles.Value; n >= 10 && first.TotalAlloc.Known && first.Cycles.Known && allocated >= first.TotalAlloc.Value {
		return (allocated - first.TotalAlloc.Value) / n, true
	}
	return allocated / max(cycles, 1), cycles >= 25
}

// gcGapOf returns the mean time between the latest collections, or 0 if the readings do not tell.
func gcGapOf(series []evidence.RuntimeStats) time.Duration {
	first, r := series[0], series[len(series)-1]
	switch n := r.Cycles.Value - first.Cycles.Value; {
	case n > 0 && !first.LastGC.IsZero():
		return r.LastGC.Sub(first.LastGC) / time.Duration(n)
	case n > 0 && !first.Time.IsZero() && r.Time.After(first.Time):
		return r.Time.Sub(first.Time) / time.Duration(n)
	case r.RecentGap == 0 && r.Cycles.Value >= 25:
		return r.Uptime / time.Duration(r.Cycles.Value)
	}
	return r.RecentGap
}

func gcThrashInReadings(facts *evidence.Facts, series []evidence.RuntimeStats) (Finding, bool) {
	r := series[len(series)-1]
	goal := r.NextGC.Value
	if goal == 0 {
		return Finding{}, false
	}
	var tight, busy []Proof
	live := min(r.HeapAlloc.Value, goal)
	if r.Live.Known {
		live = r.Live.Value
	}
	each, counted := gcAllocatedPerCycle(series)
	limit, limited := goMemoryLimit(facts)
	atLimit := limited && r.Sys.Value-r.HeapReleased.Value >= limit.Value/100*93
	switch {
	case r.Live.Known && goal-live <= live/5:
		tight = append(tight, Proof{fmt.Sprintf("The heap's goal is %s, for a live heap of %s", bytesize.Format(goal), bytesize.Format(live)), r.NextGC.At})
	case !r.Live.Known && counted && each <= goal/5 && live >= goal/10*8:
		tight = append(tight, Proof{fmt.Sprintf("Only %s is allocated between collections of a %s heap", bytesize.Format(each), bytesize.Format(live)), r.TotalAlloc.At})
	case !r.Live.Known && limited && goal > limit.Value:
		tight = append(tight, Proof{fmt.Sprintf("The heap's goal is %s, above the limit, so all of it is live", bytesize.Format(goal)), r.NextGC.At})
	default:
		return Finding{}, false
	}
	if n := r.LimiterCycle.Value; n > 0 && n >= r.Cycles.Value-gcWindow {
		busy = append(busy, Proof{fmt.Sprintf("The runtime had to cap the collector's CPU in cycle %d", n), r.LimiterCycle.At})
	}
	if r.GCShare.Value >= 120_000 {
		busy = append(busy, Proof{fmt.Sprintf("Collection has taken %d%% of the CPU since the start", r.GCShare.Value/10_000), r.GCShare.At})
	}
	gap := gcGapOf(series)
	// Marking takes about 1 ms for each MiB that holds pointers.
	if gap > 0 && gap < max(time.Duration(live/bytesize.MiB)*5*time.Millisecond, 50*time.Millisecond) {
		busy = append(busy, Proof{"A collection starts every " + runtimeSpan(gap), r.Cycles.At})
	}
	confidence := Medium
	switch {
	case len(busy) > 0 && (atLimit || r.Live.Known || len(busy) > 1):
		confidence = High
	case len(busy) == 0 && (!atLimit || gap > 5*time.Second):
		return Finding{}, false
	}
	return gcThrashFinding(facts, confidence, live, append(tight, busy...)), true
}

func gcThrashFinding(facts *evidence.Facts, confidence Confidence, live int64, proofs []Proof) Finding {
	f := Finding{
		Kind: GCThrash, Confidence: confidence, Share: 0.9, Evidence: proofs, Explains: []Kind{"alloc_churn", GCHeadroom},
		Summary: fmt.Sprintf("Collection runs back to back, because the memory limit leaves a live heap of %s no room", bytesize.Format(live)),
		Next: []Step{{"To see what the live heap holds",
			"curl -o heap.pb.gz 'http://localhost:6060/debug/pprof/heap?gc=1' && headroom doctor heap.pb.gz"}},
	}
	want := goMiBAbove(max(live+live/2+16*bytesize.MiB, 32*bytesize.MiB))
	f.Fix = fmt.Sprintf("Set GOMEMLIMIT=%dMiB, with %d MiB or more for the container, or keep less alive. ", want, goMiBAbove(want<<20/9*10))
	if limit, ok := memoryLimit(facts); ok && goLimitFor(limit.Bytes) >= want {
		f.Fix = fmt.Sprintf("Set GOMEMLIMIT=%dMiB: the limit of %s has room for it. ", goLimitFor(limit.Bytes), bytesize.Format(limit.Bytes))
	}
	f.Fix += "A lower limit will not help: this memory is live."
	if limit, ok := goMemoryLimit(facts); ok {
		f.Evidence = append(f.Evidence, Proof{"GOMEMLIMIT is " + bytesize.Format(limit.Value), limit.At})
	} else if percent, ok := goGCPercent(facts); ok && percent.Value >= 0 && percent.Value <= 40 {
		f.Summary = fmt.Sprintf("Collection runs back to back, because GOGC=%d leaves the heap no room", percent.Value)
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("GOGC is %d", percent.Value), percent.At})
		f.Fix = "Unset GOGC, and bound the heap with GOMEMLIMIT instead. " + f.Fix
	}
	if trend, ok := liveTrend(facts); ok && trend.Grows && trend.Sure {
		f.Evidence = append(f.Evidence, trend.Proof)
		f.Fix += " The live heap is still growing, so more room only buys time."
	}
	return f
}

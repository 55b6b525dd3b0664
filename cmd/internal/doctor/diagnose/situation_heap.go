package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/recording"
)

// readHeap settles the one live heap of the report, its course and its goal.
func (s *situation) readHeap() {
	var measured []course
	if s.run != nil {
		measured = append(measured, s.heapOfRun())
	} else {
		for _, run := range slices.Backward(s.collections()) {
			measured = append(measured, s.heapOfLog(run))
		}
		for _, series := range s.series {
			measured = append(measured, s.heapOfReadings(series))
		}
	}
	// Profiles and walks are few, and profiles are samples. They speak where the runtime's own figures do not.
	c := mostTelling(measured...)
	if c.readings == 0 || !c.sure && s.run == nil {
		c = mostTelling(slices.Concat([]course{s.heapOfWalks()}, measured, []course{s.sites.course})...) // a walk needs no collection
	}
	if c.readings == 0 && s.run != nil {
		c = s.heapPastMemoryLimit()
	}
	s.heap.course, s.live = c, evidence.Figure{Value: c.to, Known: c.readings > 0, At: c.at}
	if s.exact && s.moment.Live > 0 {
		s.live = evidence.Known(s.moment.Live, s.momentAt)
	}
	s.goal = s.readGoal()
}

// collections leaves out the few seconds of an execution trace if there is a log of the whole.
func (s *situation) collections() []evidence.Collections {
	if logged := slices.DeleteFunc(slices.Clone(s.facts.Collections), func(c evidence.Collections) bool { return c.Traced }); len(logged) > 0 {
		return logged
	}
	return s.facts.Collections
}

// stalled reports whether the program could hardly work at the end, so that a level heap proves nothing.
func (s *situation) stalled() bool {
	// With no room left for its own code, a program can hang for minutes before the kernel kills it.
	return s.end.killed() && s.pace.tight != nil || s.short && (s.crowds.waiting > 0 || s.run != nil && s.moment.Refaulted > s.moment.Limit)
}

// heapOfRun has a reading for each collection that a recording saw.
func (s *situation) heapOfRun() course {
	var series []reading
	var previous recording.Sample
	until := s.moment.Time
	// A program that lived on at about that size has shown that it stopped there.
	if last := s.run.Samples[len(s.run.Samples)-1]; !s.end.killed() && reaches(last.Live, threshold.Full, s.moment.Live) {
		until = last.Time
	}
	uncounted := len(s.history(func(m recording.Sample) int64 { return m.Cycles })) < 2
	for _, m := range s.run.Samples {
		live := s.liveOf(evidence.RuntimeStats{Live: nonzero(m.Live), HeapAlloc: nonzero(m.Heap), NextGC: nonzero(m.Goal), MemoryLimit: nonzero(m.MemoryLimit)})
		if live.Known && m.Time <= until && (len(series) == 0 || m.Cycles != previous.Cycles || m.Live != previous.Live || uncounted) {
			series = append(series, reading{live.Value, m.Time, m.Allocated, s.run.At})
		}
		previous = m
	}
	if len(series) == 0 && len(s.facts.Collections) > 0 {
		return s.heapOfLog(s.facts.Collections[len(s.facts.Collections)-1])
	}
	c := courseOf(series, s.noise/2, "collections", s.stalled())
	// At an even pace the heap would have doubled, and met its goal, in the time that its whole climb took.
	if c.rises() && until > 2*c.age && !s.stalled() {
		c.shape, c.sure = plateau, false
	}
	// A heap that stopped when the governor held work back, or only moments before the kill, has not shown where it would.
	reached := slices.IndexFunc(series, func(r reading) bool { return !rose(r.value, c.to, 2*threshold.Level) })
	if c.shape == plateau && (s.crowds.waiting > 0 && s.short && s.sites.grew || s.end.killed() && until-series[reached].since < min(until/8, threshold.Start)) {
		c.shape = rising
	}
	// A calm program does not collect, so only the samples show how long it was calm.
	c.age, c.sudden = until, c.sudden || courseOf(s.history(func(m recording.Sample) int64 { return m.Live }), s.noise, "", true).sudden
	return c
}

func nonzero(value int64) evidence.Figure { return evidence.Figure{Value: value, Known: value != 0} }

// kept leaves out what was allocated during a collection, all of which counts as live until the next. When the
// runtime caps a thrashing collector, that can be several times the heap.
func kept(c evidence.Cycle) int64 {
	if during := c.End - c.Start; reaches(during, threshold.Lead, c.Live) && during < c.Live {
		return c.Live - during
	}
	return c.Live
}

func (s *situation) heapOfLog(run evidence.Collections) course {
	series := make([]reading, len(run.Cycles))
	var allocated, live int64
	for i, c := range run.Cycles {
		cycles := int64(max(c.Number-run.Cycles[max(i-1, 0)].Number, 1)) // a long log is thinned, so one stands for many
		allocated, live = allocated+cycles*max(c.End-live, 0), c.Live
		series[i] = reading{kept(c), c.Since, allocated, c.At}
	}
	c := courseOf(series, s.noise/2, "collections", s.stalled())
	c.sure = c.sure && len(series) > threshold.Few // the first collections of any program rise
	return c
}

func (s *situation) heapOfReadings(stats []evidence.RuntimeStats) course {
	c := courseOf(seriesOf(stats, s.liveOf), s.noise, "readings", false)
	first, last := stats[0], stats[len(stats)-1]
	uncollected := last.Cycles.Known && last.Cycles.Value == first.Cycles.Value
	// Garbage alone doubles HeapAlloc between two collections.
	if withGarbage := !last.NextGC.Known && !last.Live.Known; c.rises() && (uncollected || withGarbage && !rose(2*c.from, c.to, threshold.Rise)) {
		c.shape, c.sure = unseen, false
	}
	c.sure = c.sure && !uncollected
	return c
}

func (s *situation) heapOfWalks() course {
	var series []reading
	for _, w := range s.facts.Walks {
		series = append(series, reading{value: w.Live, since: w.Since(s.facts.Walks[0].Snapshot), at: w.At})
	}
	return courseOf(series, s.noise/2, "walks of the heap", false)
}

// heapPastMemoryLimit has only what the kernel sees of Go's arenas. The collector would have held garbage to GOMEMLIMIT.
func (s *situation) heapPastMemoryLimit() course {
	if !s.memoryLimit.Known || !rose(s.memoryLimit.Value, s.moment.Go, threshold.Level) {
		return course{}
	}
	s.heap.inferred = true
	return courseOf(s.history(func(m recording.Sample) int64 { return m.Go }), threshold.Noise, "readings of Go's arenas", true)
}

// growth is how many times the live heap GOGC lets the heap reach.
func (s *situation) growth() float64 {
	switch p := s.gcPercent; {
	case !p.Known:
		return 2
	case p.Value < 0:
		return math.MaxInt32
	default:
		return 1 + float64(p.Value)/100
	}
}

// liveOf estimates the live heap of one reading. HeapAlloc has garbage too, so the goal is the steadier guide.
func (s *situation) liveOf(r evidence.RuntimeStats) evidence.Figure {
	if r.Live.Value > 0 {
		return r.Live
	}
	live, bound := cmp.Or(r.HeapAlloc, r.HeapInuse), cmp.Or(r.MemoryLimit, s.memoryLimit)
	capped := bound.Known && reaches(r.NextGC.Value, threshold.Full, bound.Value)
	if fromGoal := scaled(r.NextGC.Value, 1/s.growth()); r.NextGC.Known && s.gcPercent.Value >= 0 && !capped && (!live.Known || fromGoal < live.Value) {
		return evidence.Known(fromGoal, r.NextGC.At)
	}
	return live
}

// readGoal returns the size at which the next collection was due, which is not Known if it is only a guess from GOGC.
func (s *situation) readGoal() (goal evidence.Figure) {
	if s.run != nil && s.moment.Goal > 0 {
		return evidence.Known(s.moment.Goal, s.momentAt)
	}
	for _, run := range s.collections() {
		if n := len(run.Cycles); n > 0 {
			if next := goalAfter(run.Cycles, s.growth()); next > goal.Value {
				goal = evidence.Known(next, run.Cycles[n-1].At)
			}
		}
	}
	if s.stats.NextGC.Value > goal.Value {
		goal = s.stats.NextGC
	}
	if !goal.Known {
		goal = evidence.Figure{Value: scaled(s.live.Value, s.growth()), At: s.live.At}
		if s.memoryLimit.Known {
			goal.Value = min(goal.Value, max(s.memoryLimit.Value, s.live.Value))
		}
	}
	return goal
}

// goalAfter works out the goal after the last line, since the collection that would have printed it never came.
func goalAfter(cycles []evidence.Cycle, growth float64) int64 {
	last := cycles[len(cycles)-1]
	if n := len(cycles); n > 1 && last.Number == cycles[n-2].Number+1 && cycles[n-2].Live >= threshold.Noise/2 {
		growth = float64(last.Goal) / float64(cycles[n-2].Live)
	}
	goal := scaled(last.Live, growth)
	if growth < 2*threshold.Tight { // GOMEMLIMIT holds it down
		goal = min(goal, last.End)
	}
	return max(goal, last.Goal)
}

// A footprint is what Go can account for of a process's resident memory.
type footprint struct {
	held    int64 // at most this is in use or kept
	mapped  int64 // at most this has ever been: held, and what was released
	counted bool  // from the runtime's own totals, not from a sample of the heap
	proof   Proof // empty if nothing is known of Go
}

// readFootprint takes the most exact account that the evidence has.
func (s *situation) readFootprint() (f footprint) {
	if m := s.moment; s.exact && m.Go > 0 {
		return footprint{m.Go, m.Go, true, proof(s.momentAt, "Go holds %s", size(m.Go))}
	}
	if r := s.stats; r.Sys.Known {
		f = footprint{r.Sys.Value - r.HeapReleased.Value, r.Sys.Value, true, proof(r.Sys.At, "Go holds %s in all", size(r.Sys.Value-r.HeapReleased.Value))}
		if reaches(r.HeapReleased.Value, threshold.Part, f.held) {
			f.proof.Text += ", and has released " + size(r.HeapReleased.Value)
		}
		return f
	}
	// The runtime's structures come to a few percent of the heap, and a few MiB.
	whole := func(heap int64) int64 { return heap + heap/8 + threshold.Noise }
	for _, run := range s.facts.Collections {
		for i, c := range run.Cycles {
			// With the collector off the goal is no bound, and gctrace counts only the part of each stack that is in use.
			heap := max(c.End, min(c.Goal, 8*c.End+threshold.Block), 2*c.Live) + 4*c.Stacks
			if f.mapped = max(f.mapped, whole(heap)); i >= len(run.Cycles)-2 && whole(heap) > f.held {
				f.held, f.counted, f.proof = whole(heap), len(run.Cycles) >= threshold.Few, proof(c.At, "Go's heap reaches at most %s", size(heap))
			}
		}
	}
	switch p := s.program; {
	case f.held > 0:
	case p.GoHeap.Value > 0:
		f = footprint{whole(p.GoHeap.Value), whole(p.GoHeap.Value), true, proof(p.GoHeap.At, "Go's arenas hold %s", size(p.GoHeap.Value))}
	case s.live.Known:
		most := whole(2*s.heap.course.peak) + int64(s.crowds.total)*threshold.BytesEach/2
		f = footprint{most, most, false, proof(s.live.At, "Go's live heap is %s", size(s.live.Value))}
	case p.CHeap.Value > 0:
		rest := p.anonymous().Value - p.CHeap.Value
		f = footprint{rest, rest, true, proof(p.At, "All but malloc's heaps comes to %s", size(rest))}
	}
	return f
}

// largestReading returns the latest reading of the process that is largest.
func largestReading(all [][]evidence.RuntimeStats) (largest evidence.RuntimeStats) {
	bulk := func(r evidence.RuntimeStats) int64 {
		return max(r.Resident.Value, r.Sys.Value, r.HeapAlloc.Value, r.HeapInuse.Value, r.NextGC.Value)
	}
	for _, series := range all {
		if r := series[len(series)-1]; bulk(r) > bulk(largest) {
			largest = r
		}
	}
	return largest
}

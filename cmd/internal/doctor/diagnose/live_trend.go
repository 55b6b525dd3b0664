package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// A liveHeapTrend is the course of the live heap in one run. With neither Grows nor Flat, it does not decide.
type liveHeapTrend struct {
	Grows    bool // and was still growing at the end
	Flat     bool // after any start-up
	Sure     bool // there are enough readings, over enough time, to tell that from a start-up or a burst
	Settled  bool // it rose, and then stood still while the program went on allocating
	Slows    bool // it grows at under half of its earlier pace
	Young    bool // all of it is within minutes of the start, when loading data looks like a leak
	Starts   bool // and it is so brief, or keeps so much of what it allocates, that loading is as likely
	Paused   bool // a climb too brief to be sure of stopped at the last collection
	From, To int64
	Peak     int64
	Over     time.Duration // 0 if the evidence does not tell
	Points   int
	Proof    Proof
}

type livePoint struct {
	bytes int64
	since time.Duration
	at    evidence.Origin
}

// liveTrend says whether the live heap grows across gctrace or scrapes. Of several runs it takes the most telling.
func liveTrend(facts *evidence.Facts) (trend liveHeapTrend, ok bool) {
	consider := func(t liveHeapTrend) {
		if t.Points >= 2 && (!ok || t.weight() >= trend.weight()) {
			trend, ok = t, true
		}
	}
	var runs []liveHeapTrend
	for _, run := range collectionsOf(facts) {
		runs = append(runs, liveTrendOfRun(run))
	}
	for _, t := range runs {
		// A run that was cut short on its way up says nothing against one that got further and stopped there.
		if !t.Grows || !slices.ContainsFunc(runs, func(other liveHeapTrend) bool { return other.Settled && other.To >= t.To }) {
			consider(t)
		}
	}
	for _, series := range runtimeSeries(facts) {
		consider(liveTrendOfSeries(series))
	}
	return trend, ok
}

// collectionsOf leaves out the few seconds of an execution trace if there is a log of the whole.
func collectionsOf(facts *evidence.Facts) []evidence.Collections {
	if logged := slices.DeleteFunc(slices.Clone(facts.Collections), func(c evidence.Collections) bool { return c.Traced }); len(logged) > 0 {
		return logged
	}
	return facts.Collections
}

// weight keeps the first moments of a restart from outweighing the long run before it.
func (t liveHeapTrend) weight() int {
	w := min(t.Points, 12)
	if t.Sure {
		w += 100
		if t.Grows {
			w += 100
		}
	}
	return w
}

// liveKept leaves out what was allocated during a collection, all of which counts as live until the next. When the
// runtime caps a thrashing collector, that can be several times the heap.
func liveKept(c evidence.Cycle) int64 {
	if during := c.End - c.Start; during > c.Live/4 && during < c.Live {
		return c.Live - during
	}
	return c.Live
}

func liveTrendOfRun(run evidence.Collections) liveHeapTrend {
	points := make([]livePoint, len(run.Cycles))
	for i, c := range run.Cycles {
		points[i] = livePoint{liveKept(c), c.Since, c.At}
	}
	t := liveTrendOf(points, "collections")
	if !t.Flat && liveLevelsOff(run.Cycles) {
		t.Grows, t.Flat, t.Sure = false, true, false
		t.Proof.Text += ", and stood still for the last of them"
	}
	t.Sure = t.Sure && (t.Points >= 5 && t.Over >= 10*time.Second || t.Points >= 10 && t.Over >= 5*time.Second || t.Points >= 15)
	if n := len(run.Cycles); n > 4 {
		t.Young = run.Traced || run.Cycles[n-1].Since < 10*time.Minute
		before, last := run.Cycles[n-2], run.Cycles[n-1]
		t.Paused = t.Young && !t.Sure && last.Live <= before.Live+bytesize.MiB && last.Start >= before.Live+4*bytesize.MiB
		// A collection that a timer starts, in an idle program, falls short of its goal. One that thrashes frees nothing.
		t.Settled = t.Flat && t.To >= 2*t.From && !slices.ContainsFunc(run.Cycles[n-3:], func(c evidence.Cycle) bool {
			return c.Forced || c.End < c.Goal/10*8 || c.End < c.Live+c.Live/8
		})
	}
	if n := len(run.Cycles); n > 1 && !run.Traced {
		var kept, allocated int64
		for i := max(n-4, 1); i < n; i++ {
			before, c := run.Cycles[i-1], run.Cycles[i]
			kept, allocated = kept+liveKept(c)-liveKept(before), allocated+c.End-before.Live
		}
		t.Starts = liveStarts(run.Cycles[n-1].Since, kept, allocated)
	}
	return t
}

// liveStarts reports whether growth up to some age may well be a load. A server's leak is mostly a small part of its garbage.
func liveStarts(age time.Duration, kept, allocated int64) bool {
	return age > 0 && (age < 90*time.Second || age < 10*time.Minute && allocated > 0 && kept >= allocated/5)
}

func liveTrendOfSeries(series []evidence.RuntimeStats) liveHeapTrend {
	var points []livePoint
	for _, r := range series {
		if live, ok := liveHeapOf(r); ok {
			points = append(points, livePoint{live.Value, r.Uptime, live.At})
		}
	}
	t := liveTrendOf(points, "readings")
	if !t.Grows {
		return t
	}
	first, last := series[0], series[len(series)-1]
	t.Starts = liveStarts(last.Uptime, t.To-t.From, last.TotalAlloc.Value-first.TotalAlloc.Value)
	cycles := last.Cycles.Value - first.Cycles.Value
	switch {
	case last.Cycles.Known && cycles == 0, !last.NextGC.Known && !last.Live.Known && t.To < t.From/2*5:
		// Garbage alone doubles HeapAlloc between two collections.
		t.Grows, t.Sure = false, false
	case t.Points == 2:
		// A steep rise will do, unless work in flight may explain it, or a cache that was still filling.
		t.Sure = (first.Uptime >= time.Hour || last.Uptime >= 6*time.Hour) && cycles >= 2 && t.To >= 3*t.From && t.To-t.From >= 64*bytesize.MiB &&
			last.Goroutines.Known && last.Goroutines.Value <= first.Goroutines.Value+first.Goroutines.Value/10+4
	}
	return t
}

// liveLevelsOff reports whether a heap that rose at nearly every collection then stood still while the program
// went on allocating, as after loading data. A slow or stepwise leak stands still on the way up too.
func liveLevelsOff(cycles []evidence.Cycle) bool {
	if len(cycles) < 5 {
		return false
	}
	last := cycles[len(cycles)-1].Live
	slack := max(last/50, bytesize.MiB)
	start := len(cycles) - 1
	for start > 0 && !cycles[start].Forced && max(cycles[start-1].Live-last, last-cycles[start-1].Live) <= slack {
		start--
	}
	stalls := 0
	for i := 1; i <= start; i++ {
		if cycles[i].Live > last/4 && cycles[i].Live-cycles[i-1].Live <= slack {
			stalls++
		}
	}
	// Two will do right after a steep climb, if the program went on to fill the goal and kept none of that.
	n, c := len(cycles), cycles[len(cycles)-1]
	sudden := n-start >= 2 && last <= cycles[n-2].Live+bytesize.MiB && c.End >= c.Goal/10*8 && c.End >= last/2*3 && cycles[max(n-5, 0)].Live <= last/3*2
	return (n-start >= 4 || sudden) && stalls <= 1
}

func liveTrendOf(points []livePoint, noun string) liveHeapTrend {
	n := len(points)
	if n < 2 {
		return liveHeapTrend{}
	}
	first, last := points[0], points[n-1]
	t := liveHeapTrend{From: first.bytes, To: last.bytes, Over: max(last.since-first.since, 0), Points: n}
	timed := t.Over > 0
	// Collections crowd at the start, when the heap is small, so the run is cut by time where that is known.
	var quarters [4][]int64
	for i, p := range points {
		t.Peak = max(t.Peak, p.bytes)
		place := float64(i) / float64(n-1)
		if timed {
			place = float64(p.since-first.since) / float64(t.Over)
		}
		q := max(min(int(place*4), 3), 0)
		quarters[q] = append(quarters[q], p.bytes)
	}
	// A low reading of each quarter passes over bursts, which a leak does not come down from.
	var floors []int64
	for _, q := range quarters {
		if len(q) > 0 {
			slices.Sort(q)
			floors = append(floors, q[len(q)/4])
		}
	}
	rises := func(a, b int64, share float64) bool { return b-a >= 2*bytesize.MiB && float64(b-a) >= share*float64(a) }
	k := len(floors)
	before, end := floors[max(k-2, 0)], floors[k-1]
	settled := before
	if k == 4 {
		settled = floors[1]
	}
	if k == 2 && n > 3 {
		before, settled = points[n-2].bytes, points[n-2].bytes
	}
	t.Grows = end-floors[0] >= 8*bytesize.MiB && rises(floors[0], end, 0.25) && rises(settled, end, 0.1) &&
		rises(before, end, 0.04) && last.bytes >= before
	// The tail of a long log shows a slow leak as a small rise, but one that never lets up.
	t.Grows = t.Grows || k == 4 && n >= 8 && end-settled >= 16*bytesize.MiB && last.bytes >= end &&
		rises(floors[0], settled, 0.02) && rises(settled, before, 0.02) && rises(before, end, 0.02)
	t.Flat = !t.Grows && !rises(settled, end, 0.08) && last.bytes <= 2*end+8*bytesize.MiB
	t.Sure = t.Flat || t.Grows && k >= 3 && rises(floors[k-3], before, 0.04)
	t.Slows = t.Grows && k == 4 && n >= 8 && end-before < min(before-settled, settled-floors[0])/2

	span := fmt.Sprintf("%d %s", n, noun)
	if timed {
		span += " in " + runtimeSpan(t.Over)
	}
	text := fmt.Sprintf("The live heap went from %s to %s over %s", bytesize.Format(t.From), bytesize.Format(t.To), span)
	if t.Flat {
		text = fmt.Sprintf("The live heap settles at about %s, over %s", bytesize.Format(end), span)
	}
	t.Proof = Proof{text, last.at}
	return t
}

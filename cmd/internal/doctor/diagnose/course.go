package diagnose

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A shape is what a figure did over time.
type shape int

const (
	unseen  shape = iota // the readings are too few, or do not decide
	flat                 // after any start-up, and between any bursts
	plateau              // it climbed, and then stood still
	rising               // to the last
)

// A reading is one value of a figure. A clock that the evidence lacks is 0.
type reading struct {
	value     int64
	since     time.Duration // the program's start
	allocated int64         // so far, which is the better clock for a heap
	at        evidence.Origin
}

// A course is the history of one figure in one run.
type course struct {
	shape
	sure   bool // it held in both halves of the readings
	sudden bool // most of it came at once, well after the start

	from, to, peak int64
	readings       int
	noun           string        // for the readings
	over, age      time.Duration // 0 if the evidence does not tell
	at             evidence.Origin
}

func (c course) rises() bool { return c.shape == rising }
func (c course) holds() bool { return c.shape == flat || c.shape == plateau }

// lasting reports whether it has risen for longer than loading data takes.
func (c course) lasting() bool { return c.rises() && c.sure && c.age >= threshold.Young }

// edgesUp is rises, or else a little growth between readings too few to tell.
func (c course) edgesUp() bool {
	return c.rises() || !c.sure && rose(c.from, c.to, 2*threshold.Level) && c.to-c.from >= threshold.Noise/4
}

// drained reports whether it came down again, which a leak never does.
func (c course) drained() bool { return c.peak > 0 && !reaches(c.to, threshold.Part, c.peak) }

// rose reports whether b is above a by that share of it.
func rose(a, b int64, share float64) bool { return b > a && reaches(b-a, share, a) }

// courseOf reads a series. A change under noise is none. While work is stalled, time passes and proves nothing.
func courseOf(series []reading, noise int64, noun string, stalled bool) course {
	n := len(series)
	if n == 0 {
		return course{}
	}
	first, last := series[0], series[n-1]
	c := course{from: first.value, to: last.value, readings: n, noun: noun, over: max(last.since-first.since, 0), age: last.since, at: last.at}
	for _, r := range series {
		c.peak = max(c.peak, r.value)
	}
	if n == 1 {
		return c
	}
	// Collections crowd at the start, when the heap is small, so a run is cut by time where that is known.
	byTime := func(i int) float64 {
		if c.over > 0 {
			return float64(series[i].since-first.since) / float64(c.over)
		}
		return float64(i) / float64(n-1)
	}
	floors := floorsOf(series, byTime)
	k := len(floors)
	start, middle, before, end := floors[0], floors[(k-1)/2], floors[max(k-2, 0)], floors[k-1]
	if k == 2 && n > 3 { // nothing was read in between, so the last stretch must show it alone
		middle = series[min(sort.Search(n, func(i int) bool { return byTime(i) >= threshold.Full }), n-2)].value
		before = middle
	}
	steep := rose(start, end, threshold.Rise) && rose(middle, end, threshold.Rise/3)
	// The tail of a long log shows a slow leak as a small rise, but one that never lets up.
	creeps := k == 4 && rose(start, middle, threshold.Level/2) && rose(middle, before, threshold.Level/2) && rose(before, end, threshold.Level/2)
	leapt := last.value >= 2*end+2*noise
	switch {
	case (steep || creeps) && end-middle >= noise && last.value >= before, leapt:
		c.shape, c.sure, c.from = rising, k > 2 && rose(floors[k-3], before, threshold.Level), min(c.from, start)
		byAllocation := func(i int) float64 { return float64(series[i].allocated) }
		if hasPaused(series, byAllocation) || !stalled && hasPaused(series, byTime) {
			c.shape, c.sure = plateau, n > 3 && !rose(series[n-3].value, last.value, threshold.Level)
		} else if !stalled && !leapt && !creeps && !rose(before, end, threshold.Level) {
			c.shape, c.sure = unseen, false
		}
	case !rose(middle, end, threshold.Rise/3) || end-middle < noise:
		c.shape, c.sure = flat, n > 2
		if end >= 2*first.value+noise {
			c.shape = plateau
		}
	}
	low, high := -1, n-1
	for i, r := range slices.Backward(series) {
		if reaches(r.value-start, threshold.Full, last.value-start) {
			high = i
		} else if r.value-start < (last.value-start)/3 {
			low = i
			break
		}
	}
	c.sudden = low > 0 && last.value >= 2*start && byTime(high)-byTime(low) <= threshold.Part*byTime(high)
	return c
}

// floorsOf returns a low reading of each quarter, and none above a later one. That passes over bursts, which a leak
// does not come down from.
func floorsOf(series []reading, place func(int) float64) (floors []int64) {
	var quarters [4][]int64
	for i, r := range series {
		// Readings that crowd together count as one.
		if q := max(min(int(place(i)*4), 3), 0); i == len(series)-1 || int(place(i)*256) != int(place(i+1)*256) {
			quarters[q] = append(quarters[q], r.value)
		}
	}
	for _, q := range quarters {
		if len(q) > 0 {
			slices.Sort(q)
			floors = append(floors, q[len(q)/4])
		}
	}
	for i := len(floors) - 2; i >= 0; i-- {
		floors[i] = min(floors[i], floors[i+1])
	}
	return floors
}

// hasPaused reports whether a climb has stood still, by some clock, for far longer than its latest pace allowed, and
// for longer than it did on the step before.
func hasPaused(series []reading, clock func(int) float64) bool {
	n := len(series) - 1
	top := series[n].value
	slack := scaled(top, threshold.Level)
	startOfLevel := func(i int) int {
		level := series[i].value
		for i > 0 && max(series[i-1].value-level, level-series[i-1].value) <= slack {
			i--
		}
		return i
	}
	tail := startOfLevel(n)
	below := tail
	for below > 0 && series[below].value > top-4*slack {
		below--
	}
	step := startOfLevel(below)
	if tail == n || step == tail || tail == n-1 && n >= threshold.Brief || clock(tail) <= clock(step) {
		return false
	}
	stood := clock(n) - clock(tail)
	pace := float64(series[tail].value-series[step].value) / (clock(tail) - clock(step))
	return pace*stood >= threshold.Pause*float64(max(top-series[tail].value, slack/2, 1)) && stood >= 2*(clock(below)-clock(step))
}

// tell states the course of what, whose values are printed by format.
func (c course) tell(what string, format func(int64) string) Proof {
	span := fmt.Sprint(c.readings, " ", c.noun)
	if c.over > 0 {
		span += " in " + evidence.Span(c.over)
	}
	switch {
	case c.readings < 2:
		return proof(c.at, "%s is %s", what, format(c.to))
	case c.shape == flat:
		return proof(c.at, "%s holds at about %s, over %s", what, format(c.to), span)
	case c.shape == plateau:
		return proof(c.at, "%s rose from %s and then held at about %s, over %s", what, format(c.from), format(c.to), span)
	}
	return proof(c.at, "%s went from %s to %s, over %s", what, format(c.from), format(c.to), span)
}

// mostTelling picks among courses of one figure, which are given with the best source first: a sure one, and of those
// one that rises.
func mostTelling(courses ...course) (best course) {
	weight := func(c course) int {
		return 8*count(c.sure) + 4*count(c.rises()) + 2*count(c.shape != unseen) + count(c.readings > 0)
	}
	for _, c := range courses {
		// What was seen on the way up says nothing against a course that got as far and stopped.
		overtaken := c.rises() && slices.ContainsFunc(courses, func(other course) bool {
			return other.holds() && other.readings > 2 && other.readings >= c.readings && (other.over >= c.over || !c.lasting()) && !rose(other.peak, c.to, threshold.Rise)
		})
		if !overtaken && weight(c) > weight(best) {
			best = c
		}
	}
	return best
}

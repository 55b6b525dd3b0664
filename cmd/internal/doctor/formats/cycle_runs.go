package formats

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const (
	cycleMaxRuns  = 32
	cycleMaxKept  = 1024 // of one run
	cycleKeptLast = 256  // of those, never thinned out
)

// cycleRuns sorts collections into runs of a program, in bounded memory.
type cycleRuns struct {
	runs []*cycleRun // the one added to last comes last
}

type cycleRun struct {
	evidence.Collections
	thinned, stride int // Cycles[:thinned] hold one in every stride
}

func (r *cycleRun) last() *evidence.Cycle { return &r.Cycles[len(r.Cycles)-1] }

// add continues the run that the cycle follows most closely, since several processes may share a log with no prefix.
func (all *cycleRuns) add(writer string, from evidence.Snapshot, cycle evidence.Cycle) {
	best, previous := -1, -1
	for i, run := range slices.Backward(all.runs) {
		if run.Writer != writer {
			continue
		}
		previous = max(previous, i)
		last := run.last()
		if cycle.Number == last.Number && cycle.Since == last.Since && cycle.Live == last.Live && cycle.Number > 1 {
			return // pasted twice
		}
		if cycle.Number > last.Number && cycle.Since >= last.Since && (best < 0 || cycle.Number == last.Number+1) {
			best = i
			if cycle.Number == last.Number+1 {
				break
			}
		}
	}
	if best < 0 {
		if previous >= 0 && cycle.Since < all.runs[previous].last().Since-time.Second {
			all.runs[previous].Restarted = true
		}
		if len(all.runs) == cycleMaxRuns {
			all.runs = slices.Delete(all.runs, 0, 1)
		}
		best = len(all.runs)
		all.runs = append(all.runs, &cycleRun{Collections: evidence.Collections{Snapshot: from, Writer: writer}, stride: 1})
	}
	run := all.runs[best]
	all.runs = append(slices.Delete(all.runs, best, best+1), run)
	run.add(cycle)
}

func (r *cycleRun) add(cycle evidence.Cycle) {
	r.Restarted = false
	if len(r.Cycles) == cycleMaxKept {
		r.thin()
	}
	r.Cycles = append(r.Cycles, cycle)
	r.Count++
}

// thin keeps the old cycles evenly spaced, so that a trend reads the same afterwards.
func (r *cycleRun) thin() {
	kept := r.Cycles[:r.thinned]
	if r.thinned > cycleMaxKept/2 {
		kept = kept[:0]
		for i := 0; i < r.thinned; i += 2 {
			kept = append(kept, r.Cycles[i])
		}
		r.stride *= 2
	}
	recent := len(r.Cycles) - cycleKeptLast
	for i := r.thinned; i < recent; i++ {
		if (r.Count-len(r.Cycles)+i)%r.stride == 0 {
			kept = append(kept, r.Cycles[i])
		}
	}
	r.thinned = len(kept)
	if r.Cycles = append(kept, r.Cycles[recent:]...); len(r.Cycles) == cycleMaxKept {
		r.thin()
	}
}

func (all *cycleRuns) addTo(facts *evidence.Facts) bool {
	slices.SortStableFunc(all.runs, func(a, b *cycleRun) int { return cmp.Compare(a.At.Line, b.At.Line) })
	for _, run := range all.runs {
		if n := len(facts.Collections); n > 0 && cycleContinues(facts.Collections[n-1], run.Collections) {
			facts.Collections[n-1] = cycleJoin(facts.Collections[n-1], run.Collections)
		} else {
			facts.Collections = append(facts.Collections, run.Collections)
		}
	}
	return len(all.runs) > 0
}

// cycleContinues reports whether next takes up, in another file, where a run left off, as after a log is rotated.
func cycleContinues(run, next evidence.Collections) bool {
	if len(run.Cycles) == 0 || run.Traced || run.Writer != next.Writer {
		return false
	}
	last, first := run.Cycles[len(run.Cycles)-1], next.Cycles[0]
	return last.At.Source != first.At.Source && first.Number > last.Number && first.Number <= last.Number+2 && first.Since >= last.Since
}

func cycleJoin(run, next evidence.Collections) evidence.Collections {
	joined := cycleRun{stride: 1}
	for _, cycle := range slices.Concat(run.Cycles, next.Cycles) {
		joined.add(cycle)
	}
	run.Cycles, run.Count, run.Restarted = joined.Cycles, run.Count+next.Count, next.Restarted
	return run
}

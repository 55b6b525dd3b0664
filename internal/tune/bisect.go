package tune

import (
	"math"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// resolution is the share of the container under which a saving is not worth a run.
	resolution = 0.04
	// worthAnotherGOGC is the saving that a second value must bring, to be preferred to the first.
	worthAnotherGOGC = 0.07
	smallestSoft     = 8 * bytesize.MiB
	floorRuns        = 2
)

// findSmallest searches GOMEMLIMIT and not the container: the time follows from the first alone, and the container
// from the peak. Memory outside Go and several processes then need no second dimension.
func (s *search) findSmallest() error {
	low, binding, high := s.bounds()
	s.best = Setting{max(s.need(Knobs{}), smallestContainer), s.knobs(high, s.GOGC[0])}
	s.outside = max(s.best.Limit-Knobs{Soft: binding}.container(), 0)
	if err := s.bisect(low, between(low, binding), high, s.GOGC[0]); err != nil {
		return err
	}
	for _, gogc := range s.gogcs()[1:] {
		if err := s.challenge(low, gogc); err != nil {
			return err
		}
	}
	if err := s.confirmOrGrow(s.best); err != nil {
		return err
	}
	return s.findFloor(low)
}

// bounds returns three values of GOMEMLIMIT: one that is surely too small, one under which it probably begins to bind,
// and one that fits the baseline. The last two differ where much memory is outside Go's heap.
func (s *search) bounds() (low, binding, high int64) {
	base := s.baselines()
	high = softFor(max(s.need(Knobs{}), smallestContainer))
	if base[0].GC.Cycles == 0 {
		return max(high/8, smallestSoft), high, high
	}
	live := median(values(base, func(r Run) float64 { return float64(r.GC.MaxLive) }))
	heap := slices.Max(values(base, func(r Run) float64 { return float64(max(r.GC.MaxHeap, 2*r.GC.MaxLive)) }))
	// What a cycle marks includes garbage, and may be mapped but never touched.
	return max(min(roundDown(0.7*live), high/2), smallestSoft), min(roundUp(1.2*heap+smallestSoft), high), high
}

func between(low, high int64) int64 {
	return max(roundDown(math.Sqrt(float64(low)*float64(high))), low+bytesize.MiB)
}

func (s *search) bisect(low, middle, high int64, gogc int) error {
	for ; float64(high-low) > max(resolution*float64(s.best.Limit), bytesize.MiB); middle = between(low, high) {
		if !s.affordsAStep() {
			return nil
		}
		steps := math.Log2(float64(high-low) / (resolution * float64(s.best.Limit)))
		s.runsAhead = int(1.5*steps) + len(s.gogcs()) + s.confirmationRuns() + floorRuns
		found, fast, err := s.try(s.knobs(middle, gogc))
		if err != nil {
			return err
		}
		if !fast {
			low = middle
			continue
		}
		high = middle
		// A limit that does not bind saves nothing, but is still a step towards one that does.
		s.outside = found.Limit - found.container()
		if found.Limit <= s.best.Limit {
			s.best = found
		}
	}
	return nil
}

// challenge gives another GOGC one chance to beat the best setting clearly, and searches on if it does.
func (s *search) challenge(low int64, gogc int) error {
	soft := roundDown(float64(s.best.Soft) - worthAnotherGOGC*softShare*float64(s.best.Limit))
	tooSmall := func(r Run) bool { return r.Soft >= soft && r.Outcome == Killed && outgrown(r) }
	if soft <= low || slices.ContainsFunc(s.runs, tooSmall) || !s.affordsAStep() {
		return nil
	}
	found, fast, err := s.try(s.knobs(soft, gogc))
	if err != nil || !fast || float64(found.Limit) > (1-resolution)*float64(s.best.Limit) {
		return err
	}
	s.best, s.outside = found, found.Limit-found.container()
	for _, r := range s.runs {
		if r.Soft < soft && outgrown(r) {
			low = max(low, r.Soft)
		}
	}
	return s.bisect(low, between(low, soft), soft, gogc)
}

func (s *search) affordsAStep() bool {
	const note = "The budget cut the search short, so a smaller container may do."
	if s.affords(3 + s.confirmationRuns()) {
		return true
	}
	if !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
	return false
}

// outgrown reports whether the live heap left the collector no room under the run's GOMEMLIMIT.
func outgrown(r Run) bool { return r.Soft > 0 && float64(r.GC.MaxLive) > 0.9*float64(r.Soft) }

// try reports whether the program is fast enough with these knobs, and the container that it then needs.
func (s *search) try(knobs Knobs) (found Setting, fast bool, err error) {
	found = Setting{max(min(knobs.container()+s.outside, s.best.Limit), knobs.container(), smallestContainer), knobs}
	firstKill := !slices.ContainsFunc(s.runs, func(r Run) bool { return r.Outcome == Killed })
	r, err := s.run(Searching, found)
	if err == nil && r.Outcome == Killed && (firstKill || !outgrown(r)) {
		// A kill does not say by how much it missed. With more room, the peak does.
		r, err = s.run(Searching, Setting{roundUp(1.1 * float64(max(s.best.Limit, found.Limit))), knobs})
	}
	if err == nil && r.Outcome == TimedOut {
		// With no thrashing to blame, it may have been the machine.
		if err = s.runBaseline(); err == nil {
			r, err = s.run(Searching, r.Setting)
		}
	}
	for err == nil && r.complete() {
		if err = s.checkObeyed(r); err != nil {
			break
		}
		found.Limit = max(knobs.container(), s.need(knobs), smallestContainer)
		if r.GC.MaxLive > knobs.Soft && r.held() > knobs.container() && !s.governed {
			break // A GOMEMLIMIT under the live heap is no advice to give, even where it costs little.
		}
		runs := s.pick(func(r Run) bool { return r.Knobs == knobs && r.complete() })
		slowdown, allowed := s.estimate(runs), s.allowed()
		if len(runs) >= s.Repeats || slowdown.decides(allowed, len(runs)) || !s.affords(2+s.confirmationRuns()) {
			return found, slowdown.safelyWithin(allowed), nil
		}
		if err = s.refreshBaseline(); err == nil {
			r, err = s.run(Searching, found)
		}
	}
	return found, false, err
}

// findFloor looks under the recommendation for the smallest container in which the program ends at all.
func (s *search) findFloor(lowestSoft int64) error {
	low := max(Knobs{Soft: lowestSoft}.container()+s.outside, smallestContainer)
	for left := floorRuns; left > 0 && s.affords(int(s.StopAfter)+1); left-- {
		s.runsAhead = left
		high := floor(s.runs)
		for _, r := range s.runs {
			if r.Outcome != Finished && r.Limit < high && r.Limit-r.container() >= s.outside {
				low = max(low, r.Limit)
			}
		}
		if float64(high) < 1.12*float64(low) {
			break
		}
		limit := between(low, high)
		if _, err := s.run(Floor, Setting{limit, s.knobs(softFor(limit-s.outside), s.best.GOGC)}); err != nil {
			return err
		}
	}
	return nil
}

// floor returns the smallest limit under which a run finished, or 0.
func floor(runs []Run) (limit int64) {
	for _, r := range runs {
		if r.Outcome == Finished && r.Limit > 0 && (limit == 0 || r.Limit < limit) {
			limit = r.Limit
		}
	}
	return limit
}

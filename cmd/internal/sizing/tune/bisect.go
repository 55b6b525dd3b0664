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
	largest := Setting{max(s.need(Knobs{}), smallestContainer), s.knobs(high, s.GOGC[0])}
	s.best = largest
	s.outside = max(s.best.Limit-containerFor(binding), 0)
	if err := s.bisect(low, between(low, binding), high, s.GOGC[0]); err != nil {
		return err
	}
	s.reconsider(largest)
	for _, gogc := range s.gogcs()[1:] {
		if err := s.tryGOGC(low, gogc); err != nil {
			return err
		}
		s.reconsider(largest)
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
	for ; float64(high-low) > s.finestStep(high); middle = between(low, high) {
		if !s.worthAStep() {
			return nil
		}
		steps := math.Log2(float64(high-low) / s.finestStep(high))
		s.runsAhead = int(1.5*steps) + len(s.gogcs()) + s.confirmationRuns() + floorRuns
		found, fast, err := s.try(s.knobs(middle, gogc))
		if err != nil {
			return err
		}
		if !fast {
			low = middle
			continue
		}
		// A limit that does not bind saves nothing, but is still a step towards one that does.
		if high = middle; found.Limit <= s.best.Limit {
			s.best = found
		}
	}
	return nil
}

// finestStep returns the least change of GOMEMLIMIT that is worth a run. Each of several processes saves it.
func (s *search) finestStep(soft int64) float64 {
	return max(resolution*min(softShare*float64(s.best.Limit), 1.25*float64(soft)), bytesize.MiB)
}

// tryGOGC gives another GOGC one chance to beat the best setting clearly, and searches on if it does.
func (s *search) tryGOGC(low int64, gogc int) error {
	soft := roundDown(float64(s.best.heapLimit()) - worthAnotherGOGC*softShare*float64(s.best.Limit))
	tooSmall := func(r Run) bool { return r.heapLimit() >= soft && r.Outcome == Killed && liveHeapFillsLimit(r) }
	if soft <= low || slices.ContainsFunc(s.runs, tooSmall) || !s.worthAStep() {
		return nil
	}
	found, fast, err := s.try(s.knobs(soft, gogc))
	if err != nil || !fast || float64(found.Limit) > (1-resolution)*float64(s.best.Limit) {
		return err
	}
	s.best = found
	for _, r := range s.runs {
		if r.heapLimit() < soft && liveHeapFillsLimit(r) {
			low = max(low, r.heapLimit())
		}
	}
	// The knee is probably near, and a run far below it is a long one.
	return s.bisect(low, max(between(low, soft), roundDown(0.88*float64(soft))), soft, gogc)
}

// worthAStep reports whether there is anything left to save, and time to look for it.
func (s *search) worthAStep() bool {
	if s.best.Limit <= smallestContainer || s.runs[s.base[0]].PeakIsBound {
		return false
	}
	const note = "The budget cut the search short, so a smaller container may do."
	if s.affords(3 + s.confirmationRuns()) {
		return true
	}
	if !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
	return false
}

package tune

// liveHeapFillsLimit reports whether the live heap left the collector no room under the run's GOMEMLIMIT.
func liveHeapFillsLimit(r Run) bool {
	return r.heapLimit() > 0 && float64(r.GC.MaxLive) > 0.9*float64(r.heapLimit())
}

// try reports whether the program is fast enough with these knobs, and the container that it then needs.
func (s *search) try(knobs Knobs) (found Setting, fast bool, err error) {
	found = Setting{max(min(knobs.container()+s.outside, s.best.Limit), knobs.container(), smallestContainer), knobs}
	r, err := s.run(Searching, found)
	if err == nil && r.Outcome == Killed && s.mayNeedMoreThanHeap(r) {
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
		if found = s.fitted(knobs); !liveHeapFillsLimit(r) {
			s.outside = found.Limit - knobs.container()
		}
		if !s.governed && r.GC.MaxLive > knobs.Soft && r.held() > knobs.container() {
			break // A GOMEMLIMIT under the live heap is no advice to give, even where it costs little.
		}
		runs := s.timings(knobs)
		slowdown, allowed := s.estimate(runs), s.allowed()
		if len(runs) >= s.Repeats || slowdown.decides(allowed, len(runs)) || !s.affords(2+s.confirmationRuns()) {
			s.timed = append(s.timed, knobs)
			return found, slowdown.safelyWithin(allowed), nil
		}
		if err = s.refreshBaseline(); err == nil {
			r, err = s.run(Searching, found)
		}
	}
	return found, false, err
}

// mayNeedMoreThanHeap reports whether a run may have been killed for memory that its GOMEMLIMIT does not cover.
func (s *search) mayNeedMoreThanHeap(r Run) bool {
	if predicted, ok := s.predict([]Run{r}); ok && predicted.value-predicted.err > s.allowed() {
		return false // It was too slow already.
	}
	return !liveHeapFillsLimit(r) || ignoresLimit(r)
}

// reconsider picks the best of the settings that were timed, now that later runs have told more about the noise and
// the cost of GC.
func (s *search) reconsider(largest Setting) {
	s.best = largest
	for _, knobs := range s.timed {
		saving := 0.0
		if knobs.GOGC != s.best.GOGC {
			saving = resolution
		}
		if found := s.fitted(knobs); float64(found.Limit) <= (1-saving)*float64(s.best.Limit) &&
			s.estimate(s.timings(knobs)).safelyWithin(s.allowed()) {
			s.best = found
		}
	}
	s.outside = s.best.Limit - s.best.container()
}

// fitted returns the knobs in the container that their runs call for.
func (s *search) fitted(knobs Knobs) Setting {
	return Setting{max(knobs.container(), s.need(knobs), smallestContainer), knobs}
}

// timings returns the positions of the complete runs with these knobs.
func (s *search) timings(knobs Knobs) []int {
	return s.pick(func(r Run) bool { return r.Knobs == knobs && r.complete() })
}

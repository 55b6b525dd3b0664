package tune

// findFloor looks under the recommendation for the smallest container in which the program ends at all.
func (s *search) findFloor(lowestSoft int64) error {
	if s.runs[s.base[0]].PeakIsBound {
		return nil
	}
	low := max(containerFor(lowestSoft)+s.outside, smallestContainer)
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

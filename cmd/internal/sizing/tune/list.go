package tune

import (
	"cmp"
	"slices"
)

// runList runs every given limit in turns with the baseline, and recommends the smallest that holds.
func (s *search) runList() error {
	settings := s.listed()
	for round := range s.Repeats {
		s.runsAhead = (s.Repeats-round)*(len(settings)+1) + s.confirmationRuns()
		if round > 0 {
			if !s.affords(len(settings) + 1 + s.confirmationRuns()) {
				s.notes = append(s.notes, "The budget cut the repeats short.")
				break
			}
			if err := s.runBaseline(); err != nil {
				return err
			}
		}
		if err := s.runRound(settings); err != nil {
			return err
		}
		// Going back and forth gives no setting the machine's better minutes.
		slices.Reverse(settings)
	}
	s.dropWarmUp()
	if err := s.checkLatency(); err != nil {
		return err
	}
	return s.recommendFromList()
}

// listed returns the settings of the list, the largest first.
func (s *search) listed() (settings []Setting) {
	for _, limit := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(s.Limits)))) {
		for _, gogc := range s.gogcs() {
			setting := Setting{limit, s.knobs(softFor(limit), gogc)}
			if s.governed {
				setting.Size = limit
			} else if s.SoftLimits {
				setting.Soft = limit
			}
			if s.SoftLimits {
				setting.Limit = 0
			}
			settings = append(settings, setting)
		}
	}
	return settings
}

func (s *search) runRound(settings []Setting) error {
	for _, setting := range settings {
		// One failure rules a setting out, and a thrashing run is the slowest kind.
		if slices.ContainsFunc(s.runs, func(r Run) bool { return setting.ran(r) && r.Outcome != Finished }) {
			continue
		}
		r, err := s.run(Listed, setting)
		if err == nil && s.isUnexplainedKill(r) {
			// A run that is killed early does not show what its heap aimed for.
			r, err = s.run(Searching, Setting{Knobs: r.Knobs})
		}
		if err == nil {
			err = s.checkObeyed(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isUnexplainedKill reports whether r is the first run to be killed, though its GOMEMLIMIT had room for the live heap
// and no run has yet kept to a limit that binds.
func (s *search) isUnexplainedKill(r Run) bool {
	base := s.baselines()[0]
	if r.Outcome != Killed || s.SoftLimits || s.governed || base.GC.Cycles == 0 || ignoresLimit(r) {
		return false
	}
	settled := func(other Run) bool {
		return other.Phase == Searching || other.Phase == Listed && other.complete() && other.held() < base.held()*8/10
	}
	base.Knobs = r.Knobs
	return !liveHeapFillsLimit(base) && !slices.ContainsFunc(s.runs, settled)
}

// ran reports whether r was a run of this setting.
func (s Setting) ran(r Run) bool { return r.Knobs == s.Knobs && (r.Limit == s.Limit || s.Limit == 0) }

// ruledOutByTime gives the benefit of the doubt to a limit that never binds, since noise is then the likely cause.
func (s *search) ruledOutByTime(knobs Knobs, runs []int) bool {
	slowdown := s.estimate(runs)
	if s.neverBinds(knobs) && (s.Confirm > 0 || slowdown.measured.low() <= s.allowed()) {
		return false
	}
	return slowdown.likely.value > s.allowed()
}

func (s *search) recommendFromList() error {
	var passed []Setting
	for _, setting := range s.listed() {
		runs := s.pick(setting.ran)
		if slices.ContainsFunc(s.at(runs), func(r Run) bool { return r.Outcome != Finished }) ||
			len(runs) == 0 || s.ruledOutByTime(setting.Knobs, runs) {
			continue
		}
		if s.SoftLimits {
			setting = s.fitted(setting.Knobs)
		}
		passed = append(passed, setting)
	}
	slices.SortStableFunc(passed, func(a, b Setting) int { return cmp.Compare(a.Limit, b.Limit) })
	for _, setting := range passed {
		if s.need(setting.Knobs) <= setting.Limit {
			s.best = setting
			result, runs, err := s.confirm(setting)
			if err != nil {
				return err
			}
			if result != holds {
				continue
			}
			if s.SoftLimits {
				setting.Limit = max(setting.Limit, s.need(setting.Knobs))
			}
			if s.need(setting.Knobs) <= setting.Limit {
				s.recommend(setting, runs)
				return nil
			}
		}
		s.notes = append(s.notes, setting.String()+" ran in time, but its peak leaves too little margin.")
	}
	return problemf(NothingFits, "none of the limits holds the command with a margin and within the slowdown allowed; "+
		"add larger ones, or leave out --limits to search")
}

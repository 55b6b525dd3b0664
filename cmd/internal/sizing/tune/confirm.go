package tune

import (
	"context"
	"errors"
	"fmt"

	"github.com/headroom/headroom/internal/bytesize"
)

// leastBaselines tell enough of the peak to size a container by.
const leastBaselines = 3

// A verdict is the result of a confirmation.
type verdict int

const (
	holds verdict = iota
	tooSlow
	tooSmall
)

// growth is the step that follows each failed confirmation.
var growth = []float64{0.06, 0.12, 0.25}

// confirmationRuns counts those of the baseline too.
func (s *search) confirmationRuns() int { return s.Confirm + (s.Confirm+1)/2 }

// confirmOrGrow recommends the setting if fresh runs bear it out, and otherwise the next larger one that they do.
func (s *search) confirmOrGrow(setting Setting) error {
	for attempt := 0; ; attempt++ {
		if s.Ceiling > 0 && setting.Limit > s.Ceiling {
			return problemf(NothingFits, "with a margin the command needs %s, more than the %s to be had here; "+
				"it needs a larger machine or --ceiling", bytesize.Format(setting.Limit), bytesize.Format(s.Ceiling))
		}
		s.best = setting
		result, runs, err := s.confirm(setting)
		switch {
		case errors.Is(err, context.DeadlineExceeded) && len(s.base) >= leastBaselines && s.fallBack():
			return nil
		case err != nil:
			return err
		case result == holds:
			// More room with the same knobs can do no harm, so it needs no runs of its own.
			setting.Limit = max(setting.Limit, s.need(setting.Knobs))
			s.recommend(setting, runs)
			return nil
		case attempt > len(growth):
			return problemf(NothingFits, "no size held in fresh runs, not even %s with Go's defaults; "+
				"the command's runs differ too much from one another", bytesize.Format(setting.Limit))
		case attempt == len(growth):
			setting = Setting{max(s.need(Knobs{}), setting.Limit), Knobs{Governed: s.governed}}
		case result == tooSmall:
			setting.Limit = max(s.need(setting.Knobs), roundUp(float64(setting.Limit)*(1+growth[attempt])))
		default:
			more := roundUp(float64(setting.Limit) * growth[attempt])
			setting = Setting{setting.Limit + more, s.knobs(setting.heapLimit()+softFor(more), setting.GOGC)}
		}
	}
}

// fallBack recommends the container that the baseline's runs call for, if that is to be had.
func (s *search) fallBack() bool {
	defaults := Setting{Limit: max(s.need(Knobs{}), smallestContainer)}
	if s.Ceiling > 0 && defaults.Limit > s.Ceiling {
		return false
	}
	s.notes = append(s.notes, fmt.Sprintf("The budget ran out before %v was confirmed, so this is the size for Go's defaults. "+
		"A larger --budget may find less.", s.best))
	s.recommend(defaults, nil)
	return true
}

// neverBinds reports whether the knobs leave the collector as it is at the baseline.
func (s *search) neverBinds(knobs Knobs) bool {
	return knobs.heapLimit() == 0 || knobs.GOGC == defaultGOGC && float64(knobs.Soft) >= spreadOf(s.baselines(), peak).Max
}

// confirm makes fresh runs of a setting, in turns with the baseline. The runs that chose it were lucky by selection.
func (s *search) confirm(setting Setting) (result verdict, runs []int, err error) {
	if s.Confirm == 0 {
		return holds, s.timings(setting.Knobs), nil
	}
	s.runsAhead = s.confirmationRuns()
	for {
		r, err := s.run(Confirming, setting)
		if err == nil {
			err = s.checkObeyed(r)
		}
		switch {
		case err != nil:
			return result, nil, err
		case r.Outcome == Killed || r.Outcome == Overshot:
			return tooSmall, nil, nil
		case r.Outcome != Finished:
			return tooSlow, nil, nil
		}
		runs = append(runs, len(s.runs)-1)
		if len(runs)%2 == 1 && s.affords(2) {
			if err := s.runBaseline(); err != nil {
				return result, nil, err
			}
		}

		slowdown, allowed := s.estimate(runs), s.allowed()
		last := len(runs) >= 2*s.Confirm || len(runs) >= 2 && !s.affords(1)
		switch {
		case s.neverBinds(setting.Knobs) && (last || len(runs) >= s.Confirm) && slowdown.measured.low() <= allowed:
			return holds, runs, nil // It is the baseline in a container.
		case len(runs) >= 3 && slowdown.likely.low() > allowed:
			return tooSlow, nil, nil
		case len(runs) < s.Confirm && !last:
		case slowdown.likely.value > allowed:
			return tooSlow, nil, nil
		case slowdown.measured.value <= allowed:
			return holds, runs, nil
		case (last || slowdown.measured.err > allowed/2) && slowdown.measured.value-slowdown.measured.err <= allowed:
			return holds, runs, nil // The clock is over by less than its own noise.
		case last:
			return tooSlow, nil, nil
		}
	}
}

package tune

import (
	"context"
	"slices"
	"time"
)

const (
	// startAllowance keeps one hiccup of the machine from stopping a short run.
	startAllowance = time.Second
	// errorAllowance is the share of requests that may fail beyond twice the baseline's.
	errorAllowance = 0.001
	// latencyAllowance is always granted: a p99 of a millisecond or two moves by more between identical runs.
	latencyAllowance = time.Millisecond
)

// A search is the state of one call of Search.
type search struct {
	Options
	ctx    context.Context
	runner Runner

	runs      []Run
	base      []int // the positions of the baseline's runs that count
	spent     time.Duration
	runsAhead int // after the present step
	governed  bool

	outside     int64   // what the best setting needs beyond the usual margin
	timed       []Knobs // that finished every time, in the order tried
	best        Setting
	recommended *Recommendation
	notes       []string
}

// run makes one run and records it.
func (s *search) run(phase Phase, setting Setting) (Run, error) {
	if err := s.ctx.Err(); err != nil {
		return Run{}, err
	}
	if s.Budget > 0 && s.spent >= s.Budget {
		return Run{}, context.DeadlineExceeded
	}
	trial := Trial{Setting: setting, Phase: phase, RunsAhead: max(s.runsAhead, 1)}
	s.runsAhead--
	if s.Ceiling > 0 && (trial.Limit == 0 || trial.Limit > s.Ceiling) {
		trial.Limit = s.Ceiling
	}
	if phase != Baseline {
		trial.Deadline = s.deadline()
	}
	run, err := s.runner.Run(s.ctx, trial)
	if err != nil {
		return Run{}, err
	}
	// The ceiling is a guard and no part of the setting, unless the run met it.
	if run.Trial = trial; setting.Limit == 0 && run.Outcome != Killed {
		run.Limit = 0
	}
	if phase != Baseline {
		run.Outcome = s.outcome(run)
	} else if run.complete() {
		s.base = append(s.base, len(s.runs))
	}
	s.runs, s.spent = append(s.runs, run), s.spent+run.Spent
	return run, nil
}

func (s *search) deadline() time.Duration {
	usual := slices.Max(values(s.at(s.baselinesAround(len(s.runs))), func(r Run) float64 { return float64(r.Elapsed) }))
	return time.Duration(usual*max(s.StopAfter, 1.5*(1+s.MaxSlowdown))) + startAllowance
}

// outcome refines the runner's by what the baseline did.
func (s *search) outcome(r Run) Outcome {
	base := s.baselines()
	switch {
	case r.Outcome == TimedOut && marked(r) > 2*median(values(base, marked)):
		return Thrashed
	case r.complete() && r.errorRate() > 2*slices.Max(values(base, Run.errorRate))+errorAllowance:
		return Errors
	case r.Outcome == Finished && r.Limit > 0 && r.held() > r.Limit && !r.PeakIsBound:
		return Overshot
	}
	return r.Outcome
}

// allowed returns the slowdown that a setting may have.
func (s *search) allowed() float64 {
	base := s.baselines()
	if len(base) == 0 || s.ByCPU || !base[0].hasLatency() {
		return s.MaxSlowdown
	}
	usual := median(values(base, s.cost))
	if s.MaxP99 > 0 {
		return s.MaxP99.Seconds()/usual - 1
	}
	return max(s.MaxSlowdown, latencyAllowance.Seconds()/usual)
}

// affords reports whether the budget has room for that many more runs.
func (s *search) affords(runs int) bool {
	each := median(values(s.baselines(), func(r Run) float64 { return float64(r.Spent) }))
	return s.Budget == 0 || float64(s.Budget-s.spent) >= float64(runs)*each*1.1
}

func (s *search) knobs(soft int64, gogc int) Knobs {
	if s.governed {
		return Knobs{Governed: true, Size: containerFor(soft)}
	}
	return Knobs{Soft: soft, GOGC: gogc}
}

// gogcs returns the values to try. The governor chooses its own.
func (s *search) gogcs() []int {
	if s.governed {
		return s.GOGC[:1]
	}
	return s.GOGC
}

// pick returns the positions of the runs that match.
func (s *search) pick(match func(Run) bool) (positions []int) {
	for i, r := range s.runs {
		if match(r) {
			positions = append(positions, i)
		}
	}
	return positions
}

func (s *search) at(positions []int) (runs []Run) {
	for _, i := range positions {
		runs = append(runs, s.runs[i])
	}
	return runs
}

func (s *search) baselines() []Run { return s.at(s.base) }

// baselinesAround returns the positions of the three baselines nearest to a position, since a machine's speed drifts.
func (s *search) baselinesAround(position int) []int {
	near := s.base
	for len(near) > 3 {
		if position-near[0] > near[len(near)-1]-position {
			near = near[1:]
		} else {
			near = near[:len(near)-1]
		}
	}
	return near
}

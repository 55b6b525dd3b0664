package tune

import (
	"cmp"
	"math"
	"slices"
)

// A Report is the result of a search.
type Report struct {
	Runs []Run // in the order in which they ran
	Rows []Row // the baseline, and then each setting from the largest down

	Recommendation *Recommendation // nil if there is a Problem
	Problem        *Problem

	Measure Measure
	Allowed float64 // the slowdown that was allowed
	Noise   float64 // the standard deviation of identical runs, as a share; 0 if none was repeated
	Knee    int64   // the smallest container that ran within the slowdown allowed, or 0
	Floor   int64   // the smallest in which a run finished, or 0
	Notes   []string
}

// A Measure is the figure by which runs are compared.
type Measure string

// The measures.
const (
	ByTime    Measure = "time"
	ByCPU     Measure = "cpu"
	ByLatency Measure = "p99"
)

// A Row sums up the runs of one setting. Sizes are in bytes, and times in seconds.
type Row struct {
	Setting
	Baseline bool
	Outcome  Outcome // Finished, or else that of the first run that was not
	Runs     int
	Failures int
	Speed    Speed

	// The figures are of the runs that finished, if any did.
	Peak, Elapsed, CPU, Cost, Cycles, GCShare Spread
	PeakIsBound, Traced                       bool
	Requests, Errors                          int64
	Slower                                    float64 // its median Cost over the baseline's, less 1; only with a Speed
}

// A Speed says whether a row is within the slowdown allowed. It is "" for the baseline, or if no run finished.
type Speed string

// A row is Fast or Slow only where its own median and the search's estimate, which allows for drift, agree.
const (
	Fast   Speed = "ok"
	Slow   Speed = "slow"
	Unsure Speed = "unsure"
)

// An Interval is a measured value, and the range that holds the true one about 95 times in 100.
type Interval struct{ Value, Low, High float64 }

// interval takes a slowdown's error as a factor, since a run can be ten times slower but not 100% faster.
func (g estimate) interval() Interval {
	ratio := 1 + g.value
	factor := math.Exp(2 * g.err / max(ratio, 1))
	return Interval{g.value, ratio/factor - 1, ratio*factor - 1}
}

// A Recommendation is the setting to deploy.
type Recommendation struct {
	Setting
	Confirmations int      // fresh runs, all of which finished
	Slowdown      Interval // from the clock and the collector's work together
	Measured      Interval // from the clock alone
	CPURatio      float64  // against the baseline
	WithinNoise   bool     // the clock alone cannot tell whether the slowdown is within what is allowed

	Peak            int64 // the highest of its runs
	PeakFiles       int64 // the part of that which was mapped files
	AllocPerRequest int64 // of a server; 0 if unknown
	DefaultPeak     int64 // the highest of the baseline's
}

func (s *search) recommend(setting Setting, positions []int) {
	if len(positions) == 0 { // Only the baseline speaks for it.
		setting.Knobs, positions = Knobs{Governed: s.governed}, s.base
	}
	runs, slowdown := s.at(positions), s.estimate(positions)
	highest := slices.MaxFunc(runs, func(a, b Run) int { return cmp.Compare(a.Peak, b.Peak) })
	s.recommended = &Recommendation{
		Setting:     setting,
		Slowdown:    slowdown.likely.interval(),
		Measured:    slowdown.measured.interval(),
		CPURatio:    median(values(runs, cpuTime)) / median(values(s.baselines(), cpuTime)),
		WithinNoise: slowdown.measured.interval().High > s.allowed(),
		Peak:        highest.Peak,
		PeakFiles:   highest.PeakFiles,
		DefaultPeak: int64(spreadOf(s.baselines(), peak).Max),
	}
	if runs[0].Phase == Confirming {
		s.recommended.Confirmations = len(runs)
	}
	if runs[0].Service != nil {
		s.recommended.AllocPerRequest = int64(median(values(runs, func(r Run) float64 { return float64(r.Service.AllocPerRequest) })))
	}
}

func peak(r Run) float64 { return float64(r.Peak) }

func (s *search) report(problem *Problem) *Report {
	report := &Report{Runs: s.runs, Recommendation: s.recommended, Problem: problem,
		Measure: ByTime, Allowed: s.allowed(), Floor: floor(s.runs)}
	if s.ByCPU {
		report.Measure = ByCPU
	} else if slices.ContainsFunc(s.runs, Run.hasLatency) {
		report.Measure = ByLatency
	}
	for i, r := range s.runs {
		same := s.pick(func(other Run) bool { return other.Setting == r.Setting && other.Phase != WarmUp })
		if len(same) == 0 || same[0] != i {
			continue
		}
		row := s.row(same)
		report.Rows = append(report.Rows, row)
		if row.Runs-row.Failures > 1 {
			report.Noise = s.noise(s.cost)
		}
		if row.Outcome == Finished && (row.Speed == Fast || s.isRecommended(row.Knobs)) && row.Limit > 0 && (report.Knee == 0 || row.Limit < report.Knee) {
			report.Knee = row.Limit
		}
	}
	told := func(row Row) int64 { return cmp.Or(row.Soft, row.Size, math.MaxInt64) }
	limit := func(row Row) int64 { return cmp.Or(row.Limit, math.MaxInt64) }
	slices.SortStableFunc(report.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(told(b), told(a)), cmp.Compare(limit(b), limit(a)))
	})
	report.Notes = append(s.notes, s.remarks()...)
	return report
}

func (s *search) row(positions []int) Row {
	runs := s.at(positions)
	row := Row{Setting: runs[0].Setting, Baseline: runs[0].Phase == Baseline, Outcome: Finished, Runs: len(runs)}
	for _, r := range slices.Backward(runs) {
		if r.Outcome != Finished {
			row.Outcome, row.Failures = r.Outcome, row.Failures+1
		}
		if r.Service != nil {
			row.Requests, row.Errors = row.Requests+r.Service.Requests, row.Errors+r.Service.Errors
		}
	}
	if complete := slices.DeleteFunc(positions, func(i int) bool { return !s.runs[i].complete() }); len(complete) > 0 {
		runs = s.at(complete)
		if !row.Baseline {
			row.Slower, row.Speed = s.speed(complete)
		}
	}
	row.Peak, row.Cost, row.GCShare = spreadOf(runs, peak), spreadOf(runs, s.cost), spreadOf(runs, Run.GCShare)
	row.Elapsed = spreadOf(runs, func(r Run) float64 { return r.Elapsed.Seconds() })
	row.CPU = spreadOf(runs, func(r Run) float64 { return r.CPU.Seconds() })
	row.Cycles = spreadOf(runs, func(r Run) float64 { return float64(r.GC.Cycles) })
	row.PeakIsBound = slices.ContainsFunc(runs, func(r Run) bool { return r.PeakIsBound })
	row.Traced = runs[0].GC.Traced
	return row
}

// speed judges the complete runs at these positions.
func (s *search) speed(positions []int) (slower float64, _ Speed) {
	runs := s.at(positions)
	slower = median(values(runs, s.cost))/median(values(s.baselines(), s.cost)) - 1
	passed := s.estimate(positions).likely.value <= s.allowed() || s.isRecommended(runs[0].Knobs)
	switch {
	case passed != (slower <= s.allowed()):
		return slower, Unsure
	case passed:
		return slower, Fast
	}
	return slower, Slow
}

func (s *search) isRecommended(knobs Knobs) bool {
	return s.recommended != nil && knobs == s.recommended.Knobs
}

package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// A shortRun is cheap to repeat, and more of its time is chance.
	shortRun = 200 * time.Millisecond
	// A first run that is slower than the rest by coldRatio was filling caches.
	coldRatio = 1.3
	// usualSteps is about how many runs the search itself takes.
	usualSteps = 9
	// mostErrors is the share of failed requests above which a baseline measures nothing.
	mostErrors = 0.01
)

// measureBaseline runs the program with Go's defaults, and sizes the rest of the search by what that takes.
func (s *search) measureBaseline() error {
	s.runsAhead = 20
	if err := s.runBaseline(); err != nil {
		return err
	}
	first := s.runs[0]
	if !first.IsGo && (first.PeakIsBound || first.held() < 2*smallestContainer) {
		return notGo()
	}
	s.governed = first.Governor
	s.chooseRepeats(first)
	if err := s.checkByEffect(first); err != nil {
		return err
	}
	if len(s.Limits) > 0 {
		return nil // The other repeats take turns with the list.
	}
	s.runsAhead = s.Repeats - 1 + usualSteps + s.confirmationRuns()
	for range s.Repeats - 1 {
		if err := s.runBaseline(); err != nil {
			return err
		}
	}
	s.dropWarmUp()
	return s.checkLatency()
}

// checkByEffect squeezes a large program whose collector was not seen, to learn whether it has one that obeys.
func (s *search) checkByEffect(first Run) error {
	if first.GC.Cycles > 0 || s.governed || first.PeakIsBound || first.held() < 2*smallestContainer {
		return nil
	}
	r, err := s.run(Searching, Setting{Knobs: s.knobs(roundDown(float64(first.held())/3), defaultGOGC)})
	if err != nil {
		return err
	}
	return s.checkObeyed(r)
}

func (s *search) chooseRepeats(first Run) {
	repeats, confirm := 3, 5
	switch {
	case !s.affords(12):
		repeats, confirm = 1, 2
	case !s.affords(20):
		repeats, confirm = 2, 3
	case first.Elapsed < shortRun && s.affords(60):
		repeats, confirm = 5, 12
	}
	s.Repeats, s.Confirm = cmp.Or(s.Repeats, repeats), max(cmp.Or(s.Confirm, confirm), 0)
}

func (s *search) dropWarmUp() {
	costs := values(s.baselines(), s.cost)
	if len(costs) > 2 && costs[0] > coldRatio*slices.Max(costs[1:]) {
		s.runs[0].Phase, s.base = WarmUp, s.base[1:]
	}
}

func (s *search) checkLatency() error {
	if s.MaxP99 > 0 && !s.baselines()[0].hasLatency() {
		return problemf(BaselineFailed, "--max-p99 cannot be checked, since the driver printed no latency; "+
			"have it print the JSON of headroom load or of vegeta report")
	}
	if s.allowed() < 0 {
		usual := time.Duration(median(values(s.baselines(), s.cost)) * float64(time.Second))
		return problemf(BaselineFailed, "with no limit the p99 is already %v, above --max-p99; raise that, or lower the rate",
			usual.Round(10*time.Microsecond))
	}
	return nil
}

// runBaseline makes one run with no limit, which has to succeed.
func (s *search) runBaseline() error {
	r, err := s.run(Baseline, Setting{})
	if err != nil {
		return err
	}
	var output strings.Builder
	for _, line := range r.Output {
		fmt.Fprintf(&output, "\n  | %s", line)
	}
	switch {
	case r.Outcome == NotReady:
		return problemf(NeverReady, "the server never got ready: %s; check --ready, or raise --ready-timeout%s", r.Detail, &output)
	case r.Outcome == Killed:
		return problemf(BaselineFailed, "the baseline, with Go's defaults, was killed for lack of memory at %s; "+
			"it needs a larger machine or --ceiling, or less work", bytesize.Format(r.Peak))
	case !r.complete() && len(s.runs) > 1:
		return problemf(BaselineFailed, "the command worked at first, but failed at the baseline in run %d: %s; "+
			"if a run leaves something behind, reset it with --prepare%s", len(s.runs), r.Detail, &output)
	case !r.complete():
		return problemf(BaselineFailed, "the command failed at the baseline, with no limit: %s%s", r.Detail, &output)
	case r.errorRate() > mostErrors:
		s.runs[len(s.runs)-1].Outcome = Errors
		return problemf(BaselineFailed, "%d of %d requests failed at the baseline, with no limit (%s); check the target, or lower the rate",
			r.Service.Errors, r.Service.Requests, cmp.Or(r.Detail, "no reason given"))
	case r.Peak == 0:
		return problemf(CannotRun, "this system does not tell how much memory the command used; run it on Linux")
	}
	return nil
}

// refreshBaseline runs the baseline again unless it has just run, so that a comparison spans little time.
func (s *search) refreshBaseline() error {
	if len(s.runs)-s.base[len(s.base)-1] <= 3 {
		return nil
	}
	return s.runBaseline()
}

func notGo() error {
	return problemf(NotGo, "the command is not a Go program and was not seen to start one, so GOMEMLIMIT and GOGC do nothing; "+
		"a script must pass on its environment and its standard error")
}

// ignoresLimit reports whether a collector of the run aimed above its GOMEMLIMIT without need.
func ignoresLimit(r Run) bool { return !r.Governed && r.GC.MaxFreeGoal > r.Soft+r.Soft/20+bytesize.MiB }

// checkObeyed fails if a run shows that the program ignores GOMEMLIMIT.
func (s *search) checkObeyed(r Run) error {
	if s.governed || r.Soft == 0 {
		return nil
	}
	base := s.baselines()
	most := func(of func(Run) float64) float64 { return slices.Max(values(base, of)) }
	least := slices.Min(values(base, func(r Run) float64 { return float64(r.held()) }))

	// One process of several may defy the limit while the others make it worth having.
	collectsNoMore := float64(r.GC.Cycles) <= 1.6*most(func(r Run) float64 { return float64(r.GC.Cycles) })+2
	if ignoresLimit(r) && collectsNoMore && (r.complete() || r.Phase == Listed) {
		return problemf(IgnoresSettings, "the command ignores the settings: with GOMEMLIMIT=%s its heap still aimed for %s; "+
			"look for a call of debug.SetMemoryLimit, or a script that sets the variable",
			exactSize(r.Soft), bytesize.Format(r.GC.MaxFreeGoal))
	}

	unmoved := r.complete() && r.GC.Cycles == 0 && float64(r.Soft) < 0.6*least && float64(r.held()) > 0.9*least &&
		float64(r.CPU) < 1.5*most(func(r Run) float64 { return float64(r.CPU) })
	switch {
	case !unmoved || r.PeakIsBound || least < 2*smallestContainer:
		return nil
	case !r.IsGo:
		return notGo()
	}
	return problemf(IgnoresSettings, "the command ignores the settings: with GOMEMLIMIT=%s it still reached %s; "+
		"it sets its own, or its memory is outside Go's heap", exactSize(r.Soft), bytesize.Format(r.Peak))
}

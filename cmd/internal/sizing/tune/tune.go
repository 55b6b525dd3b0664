// Package tune finds the smallest container in which a Go program keeps its speed.
//
// The search is pure: it asks a [Runner] for one run at a time, and has no clock, file or process of its own. Package
// trial runs real programs, and package render writes the [Report].
package tune

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// A Runner makes one run. A program that fails or is killed is told of in the Run; an error ends the search.
type Runner interface {
	Run(ctx context.Context, trial Trial) (Run, error)
}

// Options say what to look for. Start from [DefaultOptions].
type Options struct {
	MaxSlowdown float64       // against the baseline, as a share
	MaxP99      time.Duration // if set, a server's p99 is held to this in place of MaxSlowdown
	ByCPU       bool          // judge by CPU time, not by elapsed time or latency

	Limits     []int64 // container sizes to run in place of a search
	SoftLimits bool    // Limits are values of GOMEMLIMIT, or of HEADROOM_LIMIT for a governor, and only the Ceiling is enforced
	GOGC       []int   // the first is searched, and the others then try to beat it; GCOff for off
	Ceiling    int64   // the most that any run may use; 0 for no bound

	Repeats   int           // of the baseline, of each of Limits, and at most of a close call; 0 chooses
	Confirm   int           // fresh runs of the recommendation; 0 chooses, and NoConfirmation makes none
	StopAfter float64       // a run is stopped at this multiple of the baseline's time
	Budget    time.Duration // for all runs together; 0 for no bound

	// FilesAreReclaimed says that the Runner's limits make the kernel drop mapped files, so that their cost shows in
	// the time. Otherwise they are given room.
	FilesAreReclaimed bool
}

// NoConfirmation is the [Options.Confirm] that takes the result without fresh runs.
const NoConfirmation = -1

// DefaultOptions returns the options of a user who gives no flag.
func DefaultOptions() Options {
	return Options{MaxSlowdown: 0.10, GOGC: []int{defaultGOGC, 400}, StopAfter: 3}
}

// A Problem is why nothing is recommended.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	Text string      `json:"text"` // the cause and the remedy
}

func (p *Problem) Error() string { return p.Text }

// A ProblemKind names a [Problem] for programs.
type ProblemKind string

// The kinds of problem.
const (
	BaselineFailed  ProblemKind = "baseline_failed"
	NeverReady      ProblemKind = "never_ready"
	NotGo           ProblemKind = "not_go"
	IgnoresSettings ProblemKind = "ignores_settings"
	NothingFits     ProblemKind = "nothing_fits"
	OutOfBudget     ProblemKind = "out_of_budget"
	Interrupted     ProblemKind = "interrupted"
	CannotRun       ProblemKind = "cannot_run"
)

func problemf(kind ProblemKind, format string, args ...any) error {
	return &Problem{kind, fmt.Sprintf(format, args...)}
}

// Search measures the program that runner runs. The report has every run that ended, and either a recommendation or a
// problem. A ctx whose deadline passes counts as the end of the budget, and one that is cancelled as an interruption.
func Search(ctx context.Context, runner Runner, opts Options) *Report {
	s := &search{ctx: ctx, runner: runner, Options: opts}
	err := s.measureBaseline()
	switch {
	case err != nil:
	case len(opts.Limits) > 0:
		err = s.runList()
	default:
		err = s.findSmallest()
	}
	return s.report(s.problem(err))
}

func (s *search) problem(err error) *Problem {
	if err == nil || s.recommended != nil {
		return nil
	}
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	soFar := tty.Count(len(s.runs), "run")
	if s.best.Limit > 0 {
		soFar += fmt.Sprintf("; the best so far, unconfirmed, is %v", s.best)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &Problem{OutOfBudget, fmt.Sprintf("the budget of %v ran out after %s; raise --budget, or give the command less work", s.Budget, soFar)}
	case errors.Is(err, context.Canceled):
		return &Problem{Interrupted, "interrupted after " + soFar}
	}
	return &Problem{CannotRun, err.Error()}
}

package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// An Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Finished Outcome = "finished"  // with the right result
	Killed   Outcome = "killed"    // the kernel killed some process in the container
	TimedOut Outcome = "timed out" // still running at the timeout
	Failed   Outcome = "failed"    // anything else
)

// A Trial is one run.
type Trial struct {
	Outcome Outcome `json:"outcome"`
	// Lifetime runs from the container's start to its end, however that came.
	Lifetime time.Duration `json:"lifetime_ns"`
	// Detail is the program's or the daemon's own account of a failure.
	Detail string `json:"detail,omitempty"`
	// Report is the last that the program made, complete only if it finished.
	meter.Report
}

// Measured returns a finished trial with those figures.
func Measured(figures meter.Figures) Trial {
	return Trial{Outcome: Finished, Report: meter.Report{Figures: figures}}
}

// Ended tells how a container's run ended, by its exit status alone.
func Ended(res testenv.Result) Trial {
	t := Trial{Outcome: Finished, Lifetime: res.Wall}
	switch {
	case res.OOMKilled:
		t.Outcome = Killed
	case res.TimedOut:
		t.Outcome = TimedOut
	case !res.OK():
		t.Outcome = Failed
		t.Detail = errors.Join(fmt.Errorf("exit %d: %s", res.ExitCode, strings.TrimSpace(res.Stderr)), res.ResizeErr).Error()
	}
	return t
}

// Metered is like [Ended] for a program that reports through a [meter.Meter], and has finished only if it says so.
func Metered(res testenv.Result) Trial {
	t := Ended(res)
	var err error
	if t.Report, err = meter.LastReport(res.Stdout); t.Outcome == Finished && !t.Done {
		t.Outcome, t.Detail = Failed, fmt.Sprint("it did not report its end: ", err)
	}
	return t
}

// A RunFunc makes one run, given how many it has made. Its error is for a fault outside the program.
type RunFunc func(ctx context.Context, made int) (Trial, error)

// InDocker gives each run a new container, whose result read interprets.
func InDocker(spec testenv.Spec, read func(testenv.Result) Trial) RunFunc {
	return func(ctx context.Context, _ int) (Trial, error) {
		docker, err := testenv.Docker()
		if err != nil {
			return Trial{}, err
		}
		res, err := docker.Run(ctx, spec)
		return read(res), err
	}
}

// giveUpAfter timeouts bounds the time lost to a peer that hangs.
const giveUpAfter = 2

// Compare makes the runs of each series, adds the series to the results and returns them. They take turns, and a
// different one opens each round, so that drift in the host's speed falls on all alike.
func (r *Results) Compare(ctx context.Context, peers ...Series) (Peers, error) {
	rounds := 0
	for _, s := range peers {
		rounds = max(rounds, s.Runs)
	}
	defer func() { r.Series = append(r.Series, peers...) }()
	for round := range rounds {
		for turn := range peers {
			s := &peers[(round+turn)%len(peers)]
			// A peer with fewer runs than there are rounds spreads them over all.
			if len(s.Trials)*rounds >= (round+1)*s.Runs || s.Count(TimedOut) >= giveUpAfter {
				continue
			}
			began := time.Now()
			t, err := s.Run(ctx, len(s.Trials))
			if err = errors.Join(err, ctx.Err()); err != nil {
				return peers, fmt.Errorf("%s, %s: %w", s.Workload, s.Peer, err)
			}
			t.Lifetime = cmp.Or(t.Lifetime, time.Since(began))
			s.Trials = append(s.Trials, t)
			r.Logf("%-12s  %-12s  %9s  %s after %.1f s  %.2000s", s.Workload, s.Peer, limitText(s.Limit), t.Outcome, t.Lifetime.Seconds(), t.Detail)
		}
	}
	return peers, nil
}

func limitText(limit int64) string {
	if limit == 0 {
		return ""
	}
	return bytesize.Format(limit)
}

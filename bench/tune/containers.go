package main

import (
	"context"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// deploy runs the plain program with exactly the recommended size and variables, in turns with half as many runs
// that have no limit and no variable. It returns those two series.
func (s stage) deploy(ctx context.Context, name string, program []string, goRoot string, rec *recommendation) (harness.Peers, error) {
	free := testenv.Spec{Command: []string{"/program", "-wrong"}, Mounts: map[string]string{"/program": program[0], goRoot: goRoot}}
	// A container whose program refuses its arguments shows how long a start takes. Left in, that would dilute a slowdown.
	start := time.Hour
	for range 3 {
		t, err := harness.InDocker(free, harness.Ended)(ctx, 0)
		if err != nil {
			return nil, err
		}
		start = min(start, t.Lifetime)
	}
	free.Command = append([]string{"/program"}, program[1:]...)
	limited := free
	limited.Limit = rec.LimitBytes
	for name, value := range rec.Env {
		limited.Env = append(limited.Env, name+"="+value)
	}
	series := func(peer string, runs int, spec testenv.Spec) harness.Series {
		return harness.Series{
			Workload: name, Peer: peer, Limit: spec.Limit, Runs: runs, Columns: []harness.Column{harness.Less(meter.Wall)},
			Run: harness.InDocker(spec, func(res testenv.Result) harness.Trial {
				t := harness.Ended(res)
				t.Figures = meter.Figures{meter.Wall: (res.Wall - start).Seconds()}
				return t
			}),
		}
	}
	return s.Compare(ctx, series("recommended", s.containers, limited), series("no limit", (s.containers+1)/2, free))
}

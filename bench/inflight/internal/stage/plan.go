// Package stage runs the workloads of package work, each peer in turn and each
// run in a container of its own.
package stage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
)

// A Plan says what to run. Its zero fields take each workload's own values.
type Plan struct {
	Workloads []work.Workload
	Peers     []peer.Peer
	Runs      int
	// Length is how long each timed load lasts.
	Length time.Duration
	// Full runs each workload at its full size and length.
	Full bool
}

// A Case is one run of a workload under one peer.
type Case struct {
	Workload work.Workload
	Peer     work.Peer
	Limit    int64
	Job      work.Job
}

// A RunFunc runs a Case once. Its error is for a fault outside the program.
type RunFunc func(context.Context, Case) (trial.Trial, error)

// Compare runs the plan, and returns a Series for each workload and peer. With
// an error it returns the runs made so far.
func Compare(ctx context.Context, plan Plan, run RunFunc) ([]trial.Series, error) {
	var all []trial.Series
	for _, w := range plan.Workloads {
		var series []trial.Series
		cases := map[peer.Peer]Case{}
		for _, p := range w.Peers {
			if plan.Peers == nil || slices.Contains(plan.Peers, p.Name) {
				c := plan.caseFor(w, p)
				cases[p.Name] = c
				series = append(series, trial.Series{Workload: w.Name, Peer: p.Name, Limit: c.Limit, Scale: c.Job.Scale})
			}
		}
		err := trial.TakeTurns(series,
			func(s trial.Series) int { return cmp.Or(plan.Runs, cases[s.Peer].Peer.Runs, w.Runs) },
			func(s trial.Series) (trial.Trial, error) {
				c := cases[s.Peer]
				c.Job.Seed = uint64(len(s.Trials))
				return run(ctx, c)
			})
		if all = append(all, series...); err != nil {
			return all, err
		}
	}
	return all, nil
}

func (plan Plan) caseFor(w work.Workload, p work.Peer) Case {
	job := work.Job{Workload: w.Name, Peer: p.Name, Scale: 1, Length: cmp.Or(p.Length, w.Length)}
	if plan.Full {
		job.Scale, job.Length = cmp.Or(w.FullScale, 1), w.FullLength
	}
	if job.Length > 0 {
		job.Length = cmp.Or(plan.Length, job.Length)
	}
	limit := w.Limit
	if p.Unlimited {
		limit = work.Roomy
	}
	return Case{Workload: w, Peer: p, Limit: int64(float64(limit) * job.Scale), Job: job}
}

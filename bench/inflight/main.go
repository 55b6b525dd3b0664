// Inflight measures headroom's ways to bound work in flight (Reserve, httpmem, bufpool and httpcompress) beside
// their peers in Docker containers on this machine, and sets each target beside what was measured.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv/harness"
)

func main() { harness.Main(benchmark(inDocker)) }

// A plan says how to run. Its zero fields take each workload's own values.
type plan struct {
	peers               []string
	runs, seconds, seed int
	full                bool
	run                 runFunc
}

// A setup is one run of a workload under one peer.
type setup struct {
	Workload work.Workload
	Peer     work.Peer
	Limit    int64
	Job      work.Job
}

// A runFunc runs a setup once. Its error is for a fault outside the program.
type runFunc func(context.Context, setup) (harness.Trial, error)

func benchmark(run runFunc) harness.Benchmark {
	return func(f *harness.Flags) harness.Measure {
		p := plan{run: run}
		var names, peers []string
		for _, w := range work.All() {
			names = append(names, w.Name)
			f.Help += fmt.Sprintf("\n  %-12s  %7s  %s\n%24s", w.Name, bytesize.Format(w.Limit), w.About, "")
			for _, in := range w.Peers {
				peers, f.Help = append(peers, in.Name), f.Help+" "+in.Name
			}
		}
		f.Choose(&names, "workloads", names, "a `list`")
		f.Choose(&p.peers, "peers", slices.Compact(slices.Sorted(slices.Values(peers))), "a `list`")
		f.Count(&p.seconds, "seconds", 0, 0, "how long each timed load lasts (default each workload's own)")
		f.Count(&p.runs, "runs", 0, 0, "runs for each peer (default 1 to 3, and 10 for a burst through Reserve)")
		f.Count(&p.seed, "seed", 0, 0, "the first run's seed, for a fresh draw of sizes and waits")
		f.BoolVar(&p.full, "full", false, "run every timed load for its full length under every peer, and the backup at twice the size")
		f.Require("-seconds must be at most 3600, since a record of every request is kept", func() bool { return p.seconds <= 3600 })

		return func(ctx context.Context, r *harness.Results) error {
			for _, name := range names {
				w, _ := work.Find(name) // the flag has no other choice
				all, err := r.Compare(ctx, p.series(w)...)
				if judge(r, w, all); err != nil {
					return err
				}
			}
			if len(r.Series) == 0 {
				return errors.New("no chosen workload has such a peer; -help lists them")
			}
			return nil
		}
	}
}

func (p plan) series(w work.Workload) (all []harness.Series) {
	for _, in := range w.Peers {
		if s := p.setup(w, in); slices.Contains(p.peers, in.Name) {
			all = append(all, harness.Series{
				Workload: w.Name, Peer: in.Name, Limit: s.Limit, Ours: in.Ours, Runs: cmp.Or(p.runs, in.Runs, w.Runs),
				Columns: slices.Concat(w.Columns, []harness.Column{harness.Plain(killedInProbe)}, harness.Costs),
				Run: func(ctx context.Context, made int) (harness.Trial, error) {
					s.Job.Seed = uint64(p.seed + made)
					return p.run(ctx, s)
				},
			})
		}
	}
	return all
}

func (p plan) setup(w work.Workload, in work.Peer) setup {
	job := work.Job{Workload: w.Name, Peer: in.Name, Scale: 1, Length: cmp.Or(in.Length, w.Length)}
	if p.full {
		job.Scale, job.Length = cmp.Or(w.FullScale, 1), w.FullLength
	}
	if job.Length > 0 {
		job.Length = cmp.Or(time.Duration(p.seconds)*time.Second, job.Length)
	}
	limit := w.Limit
	if in.Unlimited {
		limit = work.Roomy
	}
	return setup{w, in, int64(float64(limit) * job.Scale), job}
}

// Guide measures the tables of README.md in containers. It gives bytes, collections and kills, and no times.
// It needs Docker.
//
//	go run ./bench/guide
package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	var runs int
	f.Count(&runs, "runs", 5, 1, "runs of each row")
	return func(ctx context.Context, r *harness.Results) error {
		subject, err := testenv.Build(harness.Module + "/bench/guide/subject")
		for i := 0; err == nil && i < len(experiments); i++ {
			_, err = r.Compare(ctx, experiments[i].series(subject, runs)...)
		}
		return err
	}
}

func (e experiment) series(subject string, runs int) (all []harness.Series) {
	for _, r := range e.rows {
		s := harness.Series{Workload: e.title, Peer: r.name, Limit: e.limit << 20, Runs: runs, Run: harness.InDocker(testenv.Spec{
			Command: strings.Fields("/subject " + e.args + " " + r.args),
			// With two, a busy machine holds up the collector's thread while the program's allocates, and the peaks rise.
			Env:    strings.Fields("GOMAXPROCS=1 " + r.env),
			Mounts: map[string]string{"/subject": subject}, Limit: e.limit << 20, Disk: true, Tmpfs: []string{"/tmp"},
		}, read)}
		for _, name := range e.figures {
			s.Columns = append(s.Columns, harness.Plain(name))
		}
		all = append(all, s)
	}
	return all
}

func read(res testenv.Result) harness.Trial {
	t := harness.Ended(res)
	if t.Outcome == harness.Finished && json.Unmarshal([]byte(res.Stdout), &t.Figures) != nil {
		t.Outcome, t.Detail = harness.Failed, res.String()
	}
	return t
}

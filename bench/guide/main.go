// Guide measures the tables of README.md in containers. It gives bytes, collections and kills, and no times.
// It needs Docker.
//
//	go run ./bench/guide
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/testenv"
)

func main() { command.Main("guide", parse, run) }

func parse(args []string, help io.Writer) (runs int, err error) {
	flags := flag.NewFlagSet("guide", flag.ContinueOnError)
	flags.IntVar(&runs, "runs", 5, "runs of each row")
	err = command.Parse(flags, args, help)
	if err == nil && runs < 1 {
		err = errors.New("-runs must be at least 1")
	}
	return runs, err
}

func run(ctx context.Context, runs int) error {
	docker, err := testenv.Docker()
	if err != nil {
		return err
	}
	subject, err := testenv.Build("github.com/headroom/headroom/bench/guide/subject")
	if err != nil {
		return err
	}
	return measure(ctx, os.Stdout, docker, subject, runs)
}

func measure(ctx context.Context, out io.Writer, backend testenv.Backend, subject string, runs int) error {
	tables := output.NewTables(out, output.ThisHost())
	for _, e := range experiments {
		tables.Header(append([]string{fmt.Sprintf("%s, in %d MiB", e.title, e.limit), "Killed"}, e.figures...)...)
		for _, r := range e.rows {
			fmt.Fprintf(os.Stderr, "%s: %s\n", e.title, r.name)
			series, err := repeat(ctx, backend, runs, testenv.Spec{
				Command: strings.Fields("/subject " + e.args + " " + r.args),
				// With two, a busy machine holds up the collector's thread while the program's allocates, and the peaks rise.
				Env:    strings.Fields("GOMAXPROCS=1 " + r.env),
				Mounts: map[string]string{"/subject": subject}, Limit: e.limit << 20, Disk: true, Tmpfs: []string{"/tmp"},
			})
			if err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
			cells := []string{r.name, fmt.Sprintf("%d of %d", series.Count(trial.Killed), runs)}
			for _, name := range e.figures {
				cells = append(cells, cell(series.Figure(name)))
			}
			tables.Row(cells...)
		}
	}
	return tables.Flush()
}

// repeat fails if a run does for any reason but a kill.
func repeat(ctx context.Context, backend testenv.Backend, runs int, spec testenv.Spec) (series trial.Series, err error) {
	for range runs {
		result, err := backend.Run(ctx, spec)
		if err != nil {
			return series, err
		}
		t := trial.Trial{Outcome: trial.Killed}
		if !result.OOMKilled {
			t.Outcome = trial.Finished
			if err := json.Unmarshal([]byte(result.Stdout), &t.Figures); err != nil || !result.OK() {
				return series, fmt.Errorf("a run failed without a kill: %v", result)
			}
		}
		series.Trials = append(series.Trials, t)
	}
	return series, nil
}

// cell gives the median, and the range if the runs differ.
func cell(s trial.Summary) string {
	least, most := fmt.Sprintf("%.0f", s.Min), fmt.Sprintf("%.0f", s.Max)
	switch {
	case s.N == 0:
		return "-"
	case least == most:
		return least
	}
	return fmt.Sprintf("%.0f (%s to %s)", s.Median, least, most)
}

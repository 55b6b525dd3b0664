// Leaks checks that headroom names the line to change, for leaks whose allocation site is innocent: in the doctor's verdict
// on a kill under run --record, and in headroom heap on the running service.
//
//	go run ./bench/leaks
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv/harness"
)

func main() { harness.Main(benchmark) }

var linkerFlags = map[string]string{"symbols": "", "stripped": "-s -w"}

func benchmark(f *harness.Flags) harness.Measure {
	var chosen, builds, modes []string
	var runs, together int
	f.Choose(&chosen, "leaks", leakNames(), "the `leaks`")
	f.Choose(&builds, "builds", []string{"symbols", "stripped"}, "the `builds` of the service")
	f.Choose(&modes, "modes", []string{"killed", "running"}, "the `modes`: the doctor after a kill, or heap before it")
	f.Count(&runs, "runs", 1, 1, "runs of each")
	f.Count(&together, "together", 1, 1, "services that run at once")
	goCommand := f.String("go", "go", "the `command` that builds the service")
	keep := f.String("keep", "", "a `folder` to keep the recordings in")

	return func(ctx context.Context, r *harness.Results) error {
		if _, err := cli.Build(); err != nil {
			return err
		}
		table := harness.Table{{"Leak"}}
		for _, name := range chosen {
			table = append(table, []string{name})
		}
		for _, build := range builds {
			s, err := buildService(ctx, *goCommand, linkerFlags[build], r.Dir)
			if err != nil {
				return err
			}
			for _, mode := range modes {
				column := mode + ", " + build
				verdicts := make([]verdict, runs*len(chosen))
				group, ctx := errgroup.WithContext(ctx)
				group.SetLimit(together)
				for i := range verdicts {
					group.Go(func() error {
						l := leakNamed(chosen[i/runs])
						got, err := s.ask(ctx, l, mode, *keep)
						if err != nil {
							return fmt.Errorf("%s, %s: %w", l.name, column, err)
						}
						verdicts[i] = l.judge(got, mode)
						fmt.Fprintf(os.Stderr, "%s, %s: %s: %s\n", l.name, column, verdicts[i], got)
						return nil
					})
				}
				if err := group.Wait(); err != nil {
					return err
				}
				table[0] = append(table[0], column)
				for i := range chosen {
					table[i+1] = append(table[i+1], tally(verdicts[i*runs:][:runs]))
				}
				r.Add(column, harness.Judge("no wrong line", !slices.Contains(verdicts, wrongLine), "%s", tally(verdicts)))
				if mode == "killed" {
					r.Add(column, harness.Judge("the line and the cure of every leak", count(verdicts, right) == len(verdicts), "%d of %d", count(verdicts, right), len(verdicts)))
				}
			}
		}
		r.Tables = append(r.Tables, table)
		return nil
	}
}

func count(verdicts []verdict, v verdict) (n int) {
	for _, other := range verdicts {
		if other == v {
			n++
		}
	}
	return n
}

func tally(verdicts []verdict) string {
	var parts []string
	for _, v := range []verdict{right, wrongCure, noLine, wrongLine} {
		if n := count(verdicts, v); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", v))
		}
	}
	return strings.Join(parts, ", ")
}

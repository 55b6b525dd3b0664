// Calls runs the Go benchmarks of bench/micro in rounds, so that the peers take turns, and judges them.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const nanoseconds = "ns/op"

var (
	columns = []harness.Column{harness.Less(nanoseconds), harness.Plain("allocs/op"), harness.Less("out-B/op")}
	// line has the call, the peer, which is the last part of a benchmark's name, the cores, and the figures.
	line   = regexp.MustCompile(`(?m)^Benchmark(\S+)/(?:way=)?([^/\s]+?)(?:-(\d+))?[ \t]+\d+[ \t]+(.*)$`)
	figure = regexp.MustCompile(`([\d.]+) (\S+)`)
)

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	var rounds int
	f.Count(&rounds, "runs", 5, 1, "rounds")
	pattern := f.String("bench", "Reserve|Buffer(NoClear)?$/size=32768|Compress$/^(200B|2KB|64KB)$", "as for go test")
	length := f.String("benchtime", "200ms", "as for go test")
	return func(ctx context.Context, r *harness.Results) error {
		defer judge(r)
		for round := range rounds {
			r.Logf("round %d of %d", round+1, rounds)
			out, err := exec.CommandContext(ctx, "go", "test", harness.Module+"/bench/micro", "-run", "^$", "-cpu", "1,2", "-benchtime", *length, "-bench", *pattern).CombinedOutput()
			if err != nil {
				return fmt.Errorf("go test: %w\n%s", err, out)
			}
			read(r, string(out))
		}
		return nil
	}
}

// read adds the lines of go test -bench.
func read(r *harness.Results, text string) {
	for _, match := range line.FindAllStringSubmatch(text, -1) {
		call, peer, figures := fmt.Sprintf("%s, -cpu %s", match[1], cmp.Or(match[3], "1")), match[2], meter.Figures{}
		for _, pair := range figure.FindAllStringSubmatch(match[4], -1) {
			figures[pair[2]], _ = strconv.ParseFloat(pair[1], 64) // go test printed it
		}
		i := slices.IndexFunc(r.Series, func(s harness.Series) bool { return s.Workload == call && s.Peer == peer })
		if i < 0 {
			ours := peer == "headroom" || strings.HasPrefix(peer, "bufpool")
			i, r.Series = len(r.Series), append(r.Series, harness.Series{Workload: call, Peer: peer, Ours: ours, Columns: columns})
		}
		r.Series[i].Trials = append(r.Series[i].Trials, harness.Measured(figures))
	}
}

func judge(r *harness.Results) {
	slices.SortStableFunc(r.Series, func(a, b harness.Series) int { return cmp.Compare(a.Workload, b.Workload) })
	for _, ours := range r.Series {
		for _, theirs := range r.Series {
			switch name := ours.Workload + ", " + ours.Peer; {
			case !ours.Ours || theirs.Workload != ours.Workload:
			case theirs.Peer == "sync.Pool":
				r.Add(name, harness.AtMost("at most 1.2 of sync.Pool's time", 1.2, nanoseconds, ours, theirs))
			case theirs.Peer == "gzhttp":
				r.Add(name, harness.AtMost("as fast as gzhttp", 1, nanoseconds, ours, theirs))
			case theirs.Peer == "semaphore":
				r.Add(name, harness.Judge("under 100 ns", ours.Figure(nanoseconds).Median < 100, "%v ns", ours.Figure(nanoseconds)))
			}
		}
	}
}

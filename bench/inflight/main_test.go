package main

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// run is the command on a made-up host, where only our peers survive.
func run(args string) ([]byte, error) {
	var out bytes.Buffer
	err := harness.Run(context.Background(), benchmark(func(_ context.Context, c setup) (harness.Trial, error) {
		if !c.Peer.Ours {
			return harness.Trial{Outcome: harness.Killed, Report: meter.Report{Figures: meter.Figures{work.Lasted: 1.5}}}, nil
		}
		figures := meter.Figures{work.Lasted: c.Job.Length.Seconds(), work.Served: 50, work.Best: 100}
		return harness.Trial{Outcome: harness.Finished, Report: meter.Report{Figures: figures}}, nil
	}), strings.Fields(args), &out, io.Discard)
	return out.Bytes(), err
}

func TestTablesAndWrongCalls(t *testing.T) {
	for _, c := range [][2]string{
		{"", "| burst | 256 MiB | reserve | 10/10 |"},
		{"", "| overload | 256 MiB | rtml-80 | 0/1, 1 killed | 1.50 | |"},
		{"", "| overload, admit | serves at least 0.90 of its best | 0.500 of its best | MISSED |"},
		{"", "| 50.0/s; rtml-80 was killed | met |"},
		{"-workloads overload -peers admit", "| no finished run of rtml-80 | not measured |"},
		{"-workloads overload -runs 2 -seconds 5", "| 2/2, in 5 s; 0 killed near the rate that fits | not measured |"},
		{"-workloads backup -full", "| backup | 12 GiB |"},
		{"-workloads burst,nap", `has no "nap"`},
		{"-workloads burst -peers gzhttp", `has such a peer`},
		{"-runs -1", "at least 0"},
		{"-seconds 99999", "-seconds must be"},
		{"burst", "only flags"},
	} {
		out, err := run(c[0])
		got := strings.Join(strings.Fields(string(out)), " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c[1]) {
			t.Errorf("inflight %s: no %q in\n%s", c[0], c[1], got)
		}
	}
}

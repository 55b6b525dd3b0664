package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/headroom/headroom/bench/inflight/internal/stage"
	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/trial"
)

// run is the command on a made-up host, where only our peers survive.
func run(args string) ([]byte, error) {
	var out bytes.Buffer
	opts, err := parseFlags(strings.Fields(args), io.Discard)
	if err == nil {
		err = benchmark(context.Background(), opts, func(_ context.Context, c stage.Case) (trial.Trial, error) {
			if !c.Peer.Ours {
				return trial.Trial{Outcome: trial.Killed, Report: meter.Report{Figures: meter.Figures{work.Lasted: 1.5}}}, nil
			}
			figures := meter.Figures{work.Lasted: c.Job.Length.Seconds(), work.Served: 50, work.Best: 100}
			return trial.Trial{Outcome: trial.Finished, Report: meter.Report{Figures: figures}}, nil
		}, &out)
	}
	return out.Bytes(), err
}

func TestTablesAndWrongCalls(t *testing.T) {
	for _, c := range [][2]string{
		{"", "| burst | 256 MiB | reserve | 0/10 | 10/10 |"},
		{"", "| overload | 256 MiB | rtml-80 | 1/1 | 0/1 | 1.5 | - |"},
		{"", "| serves at least 0.90 of its best | overload, admit | 0.50 of its best | MISSED |"},
		{"", "| overload, admit | 50.0/s; rtml-80 was killed | met |"},
		{"-workloads overload -peers admit", "| no finished run of rtml-80 | not measured |"},
		{"-workloads overload -runs 2 -seconds 5", "| 0 killed, 2 of 2 finished, in 5 s | not measured |"},
		{"-workloads backup -full", "| backup | 12 GiB |"},
		{"-workloads burst,nap", `no workload is called "nap"`},
		{"-workloads burst -peers gzhttp", `has a peer called "gzhttp"`},
		{"-runs -1", "cannot be negative"},
		{"-seconds 99999", "-seconds must be"},
		{"burst", "-workloads"},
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

func TestJSONHoldsEveryFigure(t *testing.T) {
	out, err := run("-json -workloads overload -peers admit -runs 2")
	var got output.Results
	if err != nil || json.Unmarshal(out, &got) != nil || len(got.Series) != 1 || got.Series[0].Figure(work.Served).N != 2 {
		t.Errorf("got %s, %v", out, err)
	}
}

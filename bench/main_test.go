package main

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
)

// onlyHeadroomFits is a made-up host, on which the peers need 300 MiB.
func onlyHeadroomFits(_ context.Context, c trial.Case) (trial.Trial, error) {
	if c.Peer != peer.Headroom && c.Limit > 0 && c.Limit < 300<<20 {
		return trial.Trial{Outcome: trial.Killed}, nil
	}
	report := meter.Report{Wall: time.Second, CPU: 2 * time.Second, Peak: 200 << 20, Collections: 7, Pressure: meter.High}
	return trial.Trial{Outcome: trial.Finished, Report: report}, nil
}

func printed(t *testing.T, args string) string {
	t.Helper()
	opts, err := parseFlags(strings.Fields(args), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := benchmark(t.Context(), opts, onlyHeadroomFits, &out); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestOutput(t *testing.T) {
	for _, c := range []struct{ args, want string }{
		{"", "| mmap | 256 MiB | default | 5/5 | 0/5 | - | - | - | - | - | |"},
		{"", "| mmap | 256 MiB | headroom | 0/10 | 10/10 | 1.00 ±0% | 2.00 ±0% | 200 ±0% | 7 ±0% | high | |"},
		{"", "| CPU at most 0.65 of the default's | busy | 1.00 of default | MISSED |"},
		{"-workloads mmap -runs 2 -limit 400MiB", "| mmap | 400 MiB | default | 0/2 | 2/2 |"},
		{"-workloads import -full", "| finishes at full size | import | 0 killed, 3 of 3 finished in 3 GiB | met |"},
		{"-smallest -peers default,headroom", "| mmap | 1.00 | over 280 MiB | - | 70 MiB or less |"},
	} {
		if got := printed(t, c.args); !strings.Contains(got, c.want) {
			t.Errorf("bench %s: no %q in\n%s", c.args, c.want, got)
		}
	}
}

func TestJSONHoldsEveryRun(t *testing.T) {
	var got output.Results
	if err := json.Unmarshal([]byte(printed(t, "-json -workloads mmap -peers headroom")), &got); err != nil {
		t.Fatal(err)
	}
	if len(got.Series) != 1 || len(got.Series[0].Trials) != 10 || got.Series[0].Trials[9].Collections != 7 || len(got.Targets) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestWrongCallsNameTheCause(t *testing.T) {
	for args, want := range map[string]string{
		"-workloads mmap,nap":       `"nap"`,
		"-peers ballast":            `"ballast"`,
		"-limit lots":               "-limit",
		"-limit 1MiB":               "6 MiB",
		"-runs -1":                  "negative",
		"-smallest -workloads leak": "no smallest container",
		"-smallest -runs 3":         "its own",
		"mmap":                      "-workloads",
	} {
		if _, err := parseFlags(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("bench %s: got %v, want %s", args, err, want)
		}
	}
}

func FuzzParseFlags(f *testing.F) {
	f.Add("-workloads mmap,mmap -peers default -limit 1GiB -runs 2")
	f.Add("-smallest -json -full")
	f.Fuzz(func(t *testing.T, args string) {
		opts, err := parseFlags(strings.Fields(args), io.Discard)
		if p := opts.plan; err == nil && (len(p.Workloads) == 0 || len(p.Peers) == 0 || p.Runs < 0 || p.Limit < 0) {
			t.Errorf("accepted a plan that cannot run: %+v", p)
		}
	})
}

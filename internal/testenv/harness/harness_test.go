package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// example has a peer that is quicker than ours, and one that is killed.
func example(f *Flags) Measure {
	var runs int
	var peers []string
	var limit int64
	f.Count(&runs, "runs", 3, 1, "")
	f.Choose(&peers, "peers", []string{"quick", "killed", "ours"}, "")
	f.Size(&limit, "limit", "64MiB", "")
	return func(ctx context.Context, r *Results) error {
		var series []Series
		for _, peer := range peers {
			run := func(_ context.Context, made int) (Trial, error) {
				if peer == "killed" {
					return Trial{Outcome: Killed}, nil
				}
				return Measured(meter.Figures{"ms": float64(map[string]int{"quick": 9, "ours": 19}[peer] + made)}), nil
			}
			series = append(series, Series{Workload: "a|b", Peer: peer, Limit: limit, Ours: peer == "ours", Runs: runs, Run: run, Columns: []Column{Less("ms"), More("unset")}})
		}
		all, err := r.Compare(ctx, series...)
		r.Add("a", AtMost("as quick", 1, "ms", all.Named("ours"), all.Named("quick")), AlwaysFinishes(all.Named("ours"), 3))
		return err
	}
}

func TestOutputAndWrongCalls(t *testing.T) {
	for _, c := range [][2]string{
		{"", `| Workload | Limit | Peer | Finished | ms | | --- | --- | --- | --- | --- | | a\|b | 64 MiB | quick | 3/3 | 10 ±10% |`},
		{"", "| killed | 0/3, 3 killed | |"},
		{"", `| a\|b | ms | ours: 20 ±5% | quick: 10 ±10% |`},
		{"", "| as quick | 2.00 of quick | MISSED | | a | 0 kills in 3, all finish | 3/3 | met |"},
		{"-peers ours,ours -runs 2", "| no finished run of quick | not measured | | a | 0 kills in 3, all finish | 2/2 | not measured |"},
		{"-peers slow", `wrong call: -peers has no "slow"`},
		{"-runs 0", "wrong call: -runs must be at least 1"},
		{"-limit lots", "wrong call: -limit"},
		{"ours", `wrong call: unexpected "ours"`},
	} {
		var out strings.Builder
		err := Run(t.Context(), example, strings.Fields(c[0]), &out, io.Discard)
		if got := fmt.Sprint(strings.Join(strings.Fields(out.String()), " "), err); !strings.Contains(got, c[1]) {
			t.Errorf("%s: no %q in\n%s", c[0], c[1], got)
		}
	}
}

func TestJSONHoldsEveryRun(t *testing.T) {
	var out strings.Builder
	var got Results
	err := errors.Join(Run(t.Context(), example, []string{"-json"}, &out, io.Discard), json.Unmarshal([]byte(out.String()), &got))
	if err != nil || len(got.Targets) != 2 || Peers(got.Series).Named("ours").Figure("ms") != (Summary{3, 19, 20, 21}) {
		t.Errorf("got %s, %v", &out, err)
	}
}

func TestPeersTakeTurnsAndRunsOutliveAnError(t *testing.T) {
	var order string
	broken := errors.New("the daemon has gone")
	peer := func(name string, runs int, outcome Outcome) Series {
		return Series{Peer: name, Runs: runs, Run: func(_ context.Context, made int) (Trial, error) {
			if order += name; made == 3 {
				return Trial{}, broken
			}
			return Trial{Outcome: outcome}, nil
		}}
	}
	r := Results{Progress: io.Discard}
	_, err := r.Compare(t.Context(), peer("a", 4, Finished), peer("b", 2, Finished), peer("h", 4, TimedOut))
	if want := "abh" + "ha" + "ab" + "a"; order != want || !errors.Is(err, broken) || len(r.Series[0].Trials) != 3 {
		t.Errorf("ran %s, want %s; %v", order, want, err)
	}
}

func TestOutcomes(t *testing.T) {
	const done = "report {\"done\":true}\n"
	for _, c := range []struct {
		res  testenv.Result
		want Outcome
	}{
		{testenv.Result{Stdout: done}, Finished},
		{testenv.Result{Stdout: done, OOMKilled: true}, Killed},
		{testenv.Result{ExitCode: 137, TimedOut: true}, TimedOut},
		{testenv.Result{Stdout: done, ResizeErr: errors.New("refused")}, Failed},
		{testenv.Result{}, Failed},
	} {
		if got := Metered(c.res).Outcome; got != c.want {
			t.Errorf("%s, want %s, for %v", got, c.want, c.res)
		}
	}
}

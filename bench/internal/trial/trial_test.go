package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv"
)

func finished(wall time.Duration) Trial {
	return Trial{Outcome: Finished, Lifetime: wall, Report: meter.Report{Done: true, Wall: wall, Peak: 200 << 20}}
}

func planOf(t *testing.T, names ...string) Plan {
	plan := Plan{Peers: peer.All}
	for _, name := range names {
		w, err := workload.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		plan.Workloads = append(plan.Workloads, w)
	}
	return plan
}

func ExampleSeries_Wall() {
	s := Series{Trials: []Trial{finished(2 * time.Second), {Outcome: Killed}, finished(3 * time.Second)}}
	fmt.Println(s.Count(Killed), s.Wall().Median, s.Wall().Spread())
	// Output: 1 2.5 0.2
}

func TestCompareInterleavesPeers(t *testing.T) {
	var order strings.Builder
	_, err := Compare(t.Context(), planOf(t, "mmap", "unenforced"), func(_ context.Context, c Case) (Trial, error) {
		order.WriteByte(c.Peer[0])
		return finished(time.Second), nil
	})
	if want := "dah" + "h" + "hda" + "h" + "ahd" + "h" + "dah" + "h" + "hda" + "h" + "dfh" + "fhd" + "hdf"; order.String() != want || err != nil {
		t.Errorf("ran %s (%v), want %s", &order, err, want)
	}
}

func TestCompareGivesUpOnAHangAndKeepsRunsOnAnError(t *testing.T) {
	broken := errors.New("the daemon has gone")
	all, err := Compare(t.Context(), planOf(t, "busy", "types"), func(_ context.Context, c Case) (Trial, error) {
		if c.Workload.Name == "types" {
			return Trial{}, broken
		}
		return Trial{Outcome: TimedOut}, nil
	})
	if !errors.Is(err, broken) || len(all[0].Trials) != giveUpAfter {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestSmallestFindsEachPeersEdge(t *testing.T) {
	for edge := int64(60 << 20); edge < 300<<20; edge += 7 << 20 {
		all, err := Smallest(t.Context(), planOf(t, "busy"), func(_ context.Context, c Case) (Trial, error) {
			switch {
			case c.Limit == 0 || c.Limit >= edge || c.Peer == peer.Headroom:
				return finished(time.Second), nil
			case c.Peer == peer.Default:
				return Trial{Outcome: Killed}, nil
			}
			return finished(1300 * time.Millisecond), nil
		})
		if err != nil {
			t.Fatal(err)
		}
		var want int64
		sizes := sizesAround(200 << 20)
		if i, _ := slices.BinarySearch(sizes, edge); i < len(sizes) {
			want = sizes[i]
		}
		got := all[0].Smallest
		if got[peer.Default] != want || got[peer.Automemlimit] != want || got[peer.Headroom] != all[0].Lowest {
			t.Errorf("with an edge at %d: got %v, want %d", edge, got, want)
		}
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
		if got := From(c.res).Outcome; got != c.want {
			t.Errorf("%s, want %s, for %v", got, c.want, c.res)
		}
	}
}

func TestRealContainersRunCgoAndShrink(t *testing.T) {
	testenv.NeedDocker(t)
	plan := planOf(t, "sqlite", "shrink")
	run, err := InDocker(plan.Workloads)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range plan.Workloads {
		c := plan.caseFor(w, peer.Default)
		c.Scale, c.Limit = 0.1, 0
		if got, err := run(t.Context(), c); err != nil || got.Outcome != Finished || got.Peak < 16<<20 || got.Peak > 96<<20 || got.CPU == 0 {
			t.Errorf("%s at a tenth of its size, with no limit: %+v, %v", w.Name, got, err)
		}
		c.Scale, c.Limit = 1, 96<<20
		if got, err := run(t.Context(), c); err != nil || got.Outcome != Killed {
			t.Errorf("%s in less than it holds: %+v, %v", w.Name, got, err)
		}
	}
}

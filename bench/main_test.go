package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

func finished(wall time.Duration) harness.Trial {
	report := meter.Report{Done: true, Wall: wall, CPU: 2 * wall, Peak: 200 << 20, Collections: 7, Pressure: meter.High}
	return harness.Trial{Outcome: harness.Finished, Lifetime: wall, Report: report}
}

// onlyHeadroomFits is a made-up host, on which the peers need 300 MiB.
func onlyHeadroomFits(_ context.Context, s setup) (harness.Trial, error) {
	if !peer.IsOurs(s.peer) && s.Limit > 0 && s.Limit < 300<<20 {
		return harness.Trial{Outcome: harness.Killed}, nil
	}
	return finished(time.Second), nil
}

func TestOutputAndWrongCalls(t *testing.T) {
	for _, c := range [][2]string{
		{"", "| mmap | 256 MiB | default | 0/5, 5 killed | |"},
		{"", "| mmap | 256 MiB | headroom | 10/10 | 1 ±0% | 2 ±0% | 200 ±0% | 7 ±0% | | high |"},
		{"", "| busy, headroom-50 | CPU at most 0.65 of the default's | 1.00 of default | MISSED |"},
		{"", "| unenforced | 64 MiB | fixed |"},
		{"-workloads mmap -runs 2 -limit 400MiB", "| mmap | 400 MiB | default | 2/2 |"},
		{"-workloads import -full", "| import | 3 GiB | headroom | 3/3 |"},
		{"-smallest -peers default,headroom", "| mmap | default | 0/1, 1 failed | | | mmap | headroom | 1/1 | 70 |"},
		{"-workloads mmap,nap", `"nap"`},
		{"-limit 1MiB", "6 MiB"},
		{"-smallest -workloads leak", "no smallest container"},
		{"-smallest -runs 3", "its own"},
	} {
		var out strings.Builder
		err := harness.Run(t.Context(), benchmark(onlyHeadroomFits), strings.Fields(c[0]), &out, io.Discard)
		if got := fmt.Sprint(strings.Join(strings.Fields(out.String()), " "), err); !strings.Contains(got, c[1]) {
			t.Errorf("bench %s: no %q in\n%s", c[0], c[1], got)
		}
	}
}

func TestSmallestFindsEachPeersEdge(t *testing.T) {
	w, _ := workload.Find("busy")
	sizes := sizesAround(200 << 20)
	for edge := int64(60 << 20); edge < 300<<20; edge += 7 << 20 {
		p := plan{peers: peer.All, run: func(_ context.Context, s setup) (harness.Trial, error) {
			switch {
			case s.Limit == 0 || s.Limit >= edge || s.peer == peer.Headroom:
				return finished(time.Second), nil
			case s.peer == peer.Default:
				return harness.Trial{Outcome: harness.Killed}, nil
			}
			return finished(1300 * time.Millisecond), nil
		}}
		r := harness.Results{Progress: io.Discard}
		if err := p.smallest(t.Context(), &r, w); err != nil {
			t.Fatal(err)
		}
		var want int64
		if i, _ := slices.BinarySearch(sizes, edge); i < len(sizes) {
			want = sizes[i]
		}
		got := func(name string) int64 {
			return int64(harness.Peers(r.Series).Named(name).Figure(smallestSize).Median) << 20
		}
		if got(peer.Default) != want || got(peer.Automemlimit) != want || got(peer.Headroom) != sizes[0] {
			t.Errorf("with an edge at %d: got %+v, want %d", edge, r.Series, want)
		}
	}
}

func TestRealContainersRunCgoAndShrink(t *testing.T) {
	testenv.NeedDocker(t)
	for _, name := range []string{"sqlite", "shrink"} {
		w, _ := workload.Find(name)
		s := plan{}.setup(w, peer.Default)
		s.scale, s.Limit = 0.1, 0
		if got, err := inDocker(t.Context(), s); err != nil || got.Outcome != harness.Finished || got.Peak < 16<<20 || got.Peak > 96<<20 || got.CPU == 0 {
			t.Errorf("%s at a tenth of its size, with no limit: %+v, %v", name, got, err)
		}
		s.scale, s.Limit = 1, 96<<20
		if got, err := inDocker(t.Context(), s); err != nil || got.Outcome != harness.Killed {
			t.Errorf("%s in less than it holds: %+v, %v", name, got, err)
		}
	}
}

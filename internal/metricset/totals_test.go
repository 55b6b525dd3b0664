package metricset

import (
	"testing"

	"github.com/headroom/headroom"
)

func TestCountersGoOnAcrossGovernors(t *testing.T) {
	running := func(own, work int64) headroom.State {
		return headroom.State{Running: true, Source: "host", Adjustments: own, Collections: own, Work: headroom.Work{Delayed: work, Refused: work}}
	}
	reader, _ := NewReader(nil)
	for _, step := range []struct {
		what      string
		state     headroom.State
		own, work float64
	}{
		{"the first governor", running(5, 7), 5, 7},
		{"a takeover, before a tick has worked", headroom.State{Running: true}, 5, 0},
		{"the gate has kept its counts", running(1, 8), 6, 8},
		{"a stop", headroom.State{}, 0, 0},
		{"a start", running(2, 9), 8, 17},
		{"a stop and a start between two scrapes", running(1, 1), 9, 18},
		{"no change", running(1, 1), 9, 18},
	} {
		reader.current = func() headroom.State { return step.state }
		got := figures(t, reader.Read)
		counts := [4]float64{got["governor.adjustments"], got["governor.collections"], got["work.delayed"], got["work.refused"]}
		if want := [4]float64{step.own, step.own, step.work, step.work}; counts != want {
			t.Errorf("%s: got %v, want %v", step.what, counts, want)
		}
	}
}

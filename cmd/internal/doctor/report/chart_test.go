package report

import (
	"slices"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
	"github.com/headroom/headroom/internal/recording"
)

const mib = 1 << 20

func TestALongRunKeepsItsSpikeAndItsLastSecond(t *testing.T) {
	run := recording.Timeline{End: &recording.End{Time: 2 * time.Hour, OOMKilled: true}}
	for at := time.Duration(0); at <= 2*time.Hour; at += 100 * time.Millisecond {
		run.Samples = append(run.Samples, recording.Sample{Time: at, Limit: 512 * mib, Unsplit: 100 * mib})
	}
	run.Samples[12345].Unsplit = 500 * mib
	c := chartOf(&evidence.Facts{Timelines: []evidence.Timeline{{Timeline: run}}}, 0)
	if n := len(c.Times); n > mostPoints || c.Times[0] != 0 || c.Times[n-11] != 7199 || c.Times[n-1] != 7200 {
		t.Errorf("%d points from %v, ending in %v", n, c.Times[0], c.Times[n-11:])
	}
	if i := slices.Index(c.Layers[0].Values, 500<<10); i < 0 || c.Times[i] != 1234.5 {
		t.Error("the spike is lost")
	}
	if want := (chartEvent{7200, "kill", "killed for lack of memory"}); *c.End != want {
		t.Errorf("it ends with %v", c.End)
	}
}

func TestWhichSeriesIsDrawn(t *testing.T) {
	known := func(size int64) evidence.Figure { return evidence.Figure{Value: size * mib, Known: true} }
	at := func(source string, second int64) (s evidence.Snapshot) {
		if s.At.Source = source; second > 0 {
			s.Time = time.Unix(second, 0)
		}
		return s
	}
	scrape := func(series string, second, heap int64) evidence.RuntimeStats {
		return evidence.RuntimeStats{Snapshot: at("m", second), Series: series, HeapAlloc: known(heap)}
	}
	heaps := []evidence.HeapProfile{{Snapshot: at("d/a", 0), InUse: known(1)}, {Diff: true, InUse: known(9)}, {Snapshot: at("d/b", 5), InUse: known(2)}}
	for name, c := range map[string]struct {
		facts  evidence.Facts
		times  []float64
		first  []int64 // the lowest layer, in MiB
		labels []string
	}{
		"nothing":                 {},
		"one reading":             {facts: evidence.Facts{Heaps: heaps[:1]}},
		"two programs, once each": {facts: evidence.Facts{Runtime: []evidence.RuntimeStats{scrape("a", 1, 1), scrape("b", 2, 2)}}},
		"profiles with no times":  {evidence.Facts{Heaps: heaps}, []float64{0, 1}, []int64{1, 2}, []string{"a", "b"}},
		"scrapes out of order": {evidence.Facts{Heaps: heaps, Runtime: []evidence.RuntimeStats{scrape("a", 70, 8), scrape("b", 9, 99), scrape("a", 10, 4)}},
			[]float64{0, 60}, []int64{4, 8}, nil},
		"collections": {evidence.Facts{Heaps: heaps, Collections: []evidence.Collections{{Cycles: []evidence.Cycle{
			{Cycle: gctrace.Cycle{Since: time.Second, Start: 4 * mib, End: 4 * mib, Live: mib}}, {Cycle: gctrace.Cycle{Since: 3 * time.Second, Clock: time.Second, Start: 6 * mib, End: 7 * mib, Live: 5 * mib}},
		}}}}, []float64{1, 1, 1, 3, 4, 4}, []int64{1, 1, 1, 1, 1, 5}, nil},
	} {
		got := chartOf(&c.facts, 64*mib)
		if got == nil || c.times == nil {
			if got != nil || c.times != nil {
				t.Errorf("%s: got %+v", name, got)
			}
			continue
		}
		first := each(got.Layers[0].Values, func(kib int64) int64 { return kib >> 10 })
		if !slices.Equal(got.Times, c.times) || !slices.Equal(first, c.first) || !slices.Equal(got.Labels, c.labels) ||
			got.Lines[0].Values[0] != 64<<10 || got.End != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

package report

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/recording"
)

// A series is the evidence that best shows memory over time, in the form of a recording.
type series struct {
	recording.Timeline
	recorded bool
	note     string   // where it is from, and what it cannot show
	labels   []string // of the samples, if their times are not known. Each then counts as one second
}

// seriesOf prefers a recording, then the collector's log, then any figure that was read more than once.
func seriesOf(facts *evidence.Facts) (series, bool) {
	for _, find := range []func(*evidence.Facts) series{
		recordedSeries, collectedSeries, runtimeSeries, cgroupSeries, processSeries, heapSeries,
	} {
		if s := find(facts); len(s.Samples) > 1 && slices.ContainsFunc(s.Samples, func(s recording.Sample) bool { return Use(s) > 0 }) {
			return s, true
		}
	}
	return series{}, false
}

func recordedSeries(facts *evidence.Facts) (s series) {
	for _, t := range facts.Timelines {
		if len(t.Samples) > 1 {
			s = series{Timeline: t.Timeline, recorded: true}
		}
	}
	return s
}

// collectedSeries draws the run that ended with the largest heap, as the account does.
func collectedSeries(facts *evidence.Facts) series {
	var run evidence.Collections
	for _, r := range facts.Collections {
		if len(r.Cycles) > 0 && (run.Cycles == nil || r.Cycles[len(r.Cycles)-1].End >= run.Cycles[len(run.Cycles)-1].End) {
			run = r
		}
	}
	s := series{note: "From the collections in " + path.Base(run.At.Source) + ", which show Go's heap and nothing outside it."}
	if len(run.Cycles) < 2 {
		return s
	}
	var now time.Duration
	for _, c := range run.Cycles {
		start := max(now, c.Since)
		now = start + max(c.Clock, 0)
		before := c.Live
		if n := len(s.Samples); n > 0 {
			before = s.Samples[n-1].Live
		}
		s.Samples = append(s.Samples,
			recording.Sample{Time: start, Heap: c.Start, Live: before, Stacks: c.Stacks},
			recording.Sample{Time: now, Heap: c.End, Live: before, Stacks: c.Stacks},
			recording.Sample{Time: now, Heap: c.Live, Live: c.Live, Stacks: c.Stacks})
		s.Collections = append(s.Collections, recording.Collection{Time: now, Number: int64(c.Number)})
	}
	return s
}

// A reading is a sample of the thing that key names.
type reading struct {
	evidence.Snapshot
	key    any
	sample recording.Sample
}

func runtimeSeries(facts *evidence.Facts) series {
	return seriesFrom("the runtime's figures", each(facts.Runtime, func(r evidence.RuntimeStats) reading {
		s := recording.Sample{Heap: r.HeapAlloc.Value, Live: r.Live.Value, Stacks: r.Stacks.Value, Goroutines: r.Goroutines.Value}
		if r.Sys.Known && r.HeapReleased.Known {
			s.Mapped = r.Sys.Value - r.HeapReleased.Value
		}
		switch {
		case r.Resident.Known && s.Mapped > 0:
			s.Go = min(s.Mapped, r.Resident.Value)
			s.Native = r.Resident.Value - s.Go
		case r.Resident.Known:
			s.Unsplit = r.Resident.Value
		}
		return reading{r.Snapshot, [2]any{r.Series, r.Resident.Known}, s}
	}))
}

func cgroupSeries(facts *evidence.Facts) series {
	return seriesFrom("the cgroup", each(facts.Cgroups, func(c evidence.Cgroup) reading {
		return reading{c.Snapshot, nil, recording.Sample{
			Unsplit: c.Anonymous.Value, Tmpfs: c.Tmpfs.Value, Kernel: c.Kernel.Value + c.Sockets.Value, Cache: c.Cache.Value,
		}}
	}))
}

func processSeries(facts *evidence.Facts) series {
	var readings []reading
	for _, p := range facts.Processes {
		if p.Table == (evidence.Origin{}) { // a table does not say which of its rows is the program
			readings = append(readings, reading{p.Snapshot, [2]any{p.PID, p.Name}, recording.Sample{Unsplit: p.Resident.Value}})
		}
	}
	return seriesFrom("the process's resident size", readings)
}

func heapSeries(facts *evidence.Facts) series {
	var readings []reading
	for _, h := range facts.Heaps {
		if !h.Diff {
			readings = append(readings, reading{h.Snapshot, nil, recording.Sample{Live: h.InUse.Value}})
		}
	}
	return seriesFrom("the heap profile", readings)
}

// seriesFrom draws the thing that was read most often and, of those, ended the largest.
func seriesFrom(what string, readings []reading) series {
	groups := map[any][]reading{}
	var best []reading
	for _, r := range readings {
		if Use(r.sample) == 0 {
			continue
		}
		group := append(groups[r.key], r)
		groups[r.key] = group
		if len(group) > len(best) || len(group) == len(best) && Use(r.sample) > Use(best[len(best)-1].sample) {
			best = group
		}
	}
	s := series{note: "From readings of " + what + ". What happened between them is not known."}
	timed := len(best) > 0 && !slices.ContainsFunc(best, func(r reading) bool { return r.Time.IsZero() })
	if timed {
		slices.SortStableFunc(best, func(a, b reading) int { return a.Time.Compare(b.Time) })
		timed = best[len(best)-1].Time.After(best[0].Time)
	}
	for i, r := range best {
		if timed {
			s.Started = cmp.Or(s.Started, r.Time)
			r.sample.Time = r.Time.Sub(s.Started)
		} else {
			r.sample.Time = time.Duration(i) * time.Second
			s.labels = append(s.labels, place(path.Base(r.At.Source), r.At.Line))
		}
		s.Samples = append(s.Samples, r.sample)
	}
	return s
}

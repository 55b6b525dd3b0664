package evidence

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
	"github.com/headroom/headroom/internal/recording"
)

// recordingReadings is how many samples are handed to the rules: enough for a trend.
const recordingReadings = 24

// addRecording restates a run, up to its worst moment, as the facts that other formats give.
func (f *Facts) addRecording(t Timeline) {
	samples := t.Samples[:t.Focus()+1]
	last := samples[len(samples)-1]
	if last.Limit > 0 {
		f.Limits = append(f.Limits, Limit{last.Limit, ContainerLimit, t.At})
	}
	name := cmp.Or(t.Program, "the program")
	if !t.Outside || t.Go != "" {
		f.GoPrograms = append(f.GoPrograms, Name{name, t.At})
	}
	readings := recording.Spread(samples, recordingReadings)
	f.Settings = append(f.Settings, t.startingSettings()...)
	// From outside, the runtime's figures can be missing at any moment, and most of all in a burst.
	if known := slices.DeleteFunc(slices.Clone(readings), func(s recording.Sample) bool { return s.Heap == 0 && s.Live == 0 }); len(known) > 0 &&
		(t.Outside || last.Heap > 0 || last.Live > 0) {
		for _, s := range known {
			f.Runtime = append(f.Runtime, t.runtimeStats(s))
		}
		f.Runtime[len(f.Runtime)-1].RecentGap = recordingGap(samples)
	} else if run := t.collections(last.Time); len(run.Cycles) > 0 {
		f.Collections = append(f.Collections, run)
	}
	for _, s := range []recording.Sample{readings[0], last} {
		f.Processes = append(f.Processes, t.process(s, name))
	}
	// While there is room, the rest of a container or a machine is no part of the story.
	if thrashing := last.Refaulted-samples[0].Refaulted > last.Limit; last.Short() || thrashing || t.Died() || last.Kills < t.Kills() {
		f.Cgroups = append(f.Cgroups, t.cgroup(readings[0]), t.cgroup(last))
		f.Processes = append(f.Processes, t.table(last, name)...)
	}
	f.chooseProfiles(t, last)
	f.Walks = append(f.Walks, t.walks(last.Time+profileLag)...)
}

// startingSettings returns the variables that a program recorded from outside was started with.
func (t Timeline) startingSettings() (settings []Setting) {
	i := slices.IndexFunc(t.Events, func(e recording.Event) bool { return e.Kind == "settings" })
	if !t.Outside || i < 0 {
		return nil
	}
	for entry := range strings.FieldsSeq(t.Events[i].Text) {
		if name, value, _ := strings.Cut(entry, "="); ValidSetting(name, value) {
			settings = append(settings, Setting{name, value, t.At})
		}
	}
	return settings
}

// Kills returns how many processes the kernel killed in the cgroup during the run, as far as the run saw.
func (t Timeline) Kills() int64 { return t.Samples[len(t.Samples)-1].Kills }

func (t Timeline) figure(value int64) Figure { return Known(value, t.At) }

// nonzero is for what a writer may not have known.
func (t Timeline) nonzero(value int64) Figure { return Figure{value, value != 0, t.At} }

func (t Timeline) snapshot(s recording.Sample) Snapshot {
	return Snapshot{At: t.At, Time: t.Started.Add(s.Time)}
}

func (t Timeline) runtimeStats(s recording.Sample) RuntimeStats {
	// What Go holds is given as measured resident memory where there is that: the runtime's own count has untouched pages.
	held := cmp.Or(s.Go, s.Mapped)
	r := RuntimeStats{
		Snapshot: Snapshot{At: t.At}, Uptime: s.Time, Started: t.Started,
		Sys: t.nonzero(held), HeapReleased: t.figure(0), HeapAlloc: t.nonzero(s.Heap), Live: t.nonzero(s.Live), NextGC: t.nonzero(s.Goal),
		Stacks: t.nonzero(s.Stacks), Goroutines: t.nonzero(s.Goroutines), TotalAlloc: t.nonzero(s.Allocated), Cycles: t.figure(s.Cycles),
		GCPercent: t.nonzero(s.GCPercent), MemoryLimit: t.nonzero(s.MemoryLimit),
	}
	if !t.Outside && s.MemoryLimit == 0 {
		r.MemoryLimit = t.figure(math.MaxInt64)
	}
	// An idle program spends much of its little CPU on collection, so the share is of one processor at least.
	if whole := max(s.CollectorCPU+s.ProgramCPU, s.Time); s.CollectorCPU > 0 {
		r.GCShare = t.figure(int64(1e6 * float64(s.CollectorCPU) / float64(whole)))
	}
	return r
}

// recordingGap returns the mean time between the last collections, or 0 if there were few.
func recordingGap(samples []recording.Sample) time.Duration {
	last := samples[len(samples)-1]
	for i := len(samples) - 1; i >= 0; i-- {
		if n := last.Cycles - samples[i].Cycles; n >= 10 {
			return (last.Time - samples[i].Time) / time.Duration(n)
		}
	}
	return 0
}

func (t Timeline) collections(until time.Duration) Collections {
	run := Collections{Snapshot: Snapshot{At: t.At, Time: t.Started}}
	var goal int64
	for _, c := range t.Collections {
		if c.Time <= until+time.Second {
			goal = cmp.Or(goal, c.Goal)
			run.Cycles = append(run.Cycles, Cycle{At: t.At, Cycle: gctrace.Cycle{
				Number: int(c.Number), Since: c.Time, Live: c.Live, End: c.Live, Goal: goal, Forced: c.Forced,
			}})
			goal = c.Goal
		}
	}
	run.Count = len(run.Cycles)
	return run
}

func (t Timeline) process(s recording.Sample, name string) Process {
	own := s.Go + s.Native + s.Unsplit
	p := Process{Snapshot: t.snapshot(s), PID: t.PID, Name: name, Resident: t.nonzero(own), Anonymous: t.nonzero(own), Swap: t.nonzero(s.Swap)}
	if s.Unsplit == 0 {
		p.GoHeap = t.nonzero(s.Go)
	}
	return p
}

func (t Timeline) cgroup(s recording.Sample) Cgroup {
	return Cgroup{
		Snapshot: t.snapshot(s), Limit: t.nonzero(s.Limit), Current: t.figure(s.Use() + s.Cache),
		Anonymous: t.figure(s.Use() - s.Tmpfs - s.Kernel), Cache: t.figure(s.Cache), Tmpfs: t.figure(s.Tmpfs), Kernel: t.figure(s.Kernel),
		Refaults: t.nonzero(s.Refaulted / int64(os.Getpagesize())),
	}
}

// table lists the program and the others under its limit. They were named at some earlier moment, and have grown since.
func (t Timeline) table(s recording.Sample, name string) []Process {
	if s.Others < s.Use()/10 {
		return nil
	}
	named := t.LatestProcesses(s.Time + time.Second/4)
	var sum int64
	for _, p := range named {
		sum += p.Resident
	}
	if sum < s.Others/8 {
		named, sum = []recording.Process{{Name: "another process", Resident: s.Others}}, s.Others
	}
	rows := []Process{t.process(s, name)}
	for _, p := range named {
		size := t.figure(int64(float64(s.Others) * float64(p.Resident) / float64(max(sum, 1))))
		if p.Name == name[:min(len(name), len(p.Name))] { // the kernel cuts a name short
			if len(named) > 1 { // workers of one name are counted together
				p.Name += " (another process)"
			} else {
				p.Name = fmt.Sprintf("%s (another process, PID %d)", p.Name, p.PID)
			}
		}
		rows = append(rows, Process{Snapshot: t.snapshot(s), PID: int(p.PID), Name: p.Name, Resident: size, Anonymous: size})
	}
	for i := range rows {
		rows[i].Table = t.At
	}
	return rows
}

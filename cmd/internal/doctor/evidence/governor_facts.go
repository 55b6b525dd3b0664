package evidence

import (
	"cmp"
	"fmt"
	"slices"
)

// reconcileGovernors keeps the scrapes of one process, and restates them as the facts that other formats give.
// A recording has the same figures, of a better moment.
func (f *Facts) reconcileGovernors() {
	if len(f.Governors) == 0 || len(f.Timelines) > 0 {
		f.Governors = nil
		return
	}
	f.chooseGovernor()
	for _, g := range slices.Backward(f.Governors) { // the last scrape may be cut short
		if g.Limit.Known {
			kind := ContainerLimit
			if g.OnHost {
				kind = HostLimit
			}
			f.Limits = append(f.Limits, Limit{g.Limit.Value, kind, g.Limit.At})
			break
		}
	}
	whole := slices.DeleteFunc(slices.Clone(f.Governors), func(g Governor) bool { return !g.Split() })
	if len(whole) == 0 {
		return
	}
	f.Governors = whole
	last := whole[len(whole)-1]
	// The kernel's own files and tables say more than the scrape does, where there are any.
	if last.Shared() && !slices.ContainsFunc(f.Cgroups, func(c Cgroup) bool { return c.Anonymous.Known }) {
		f.Cgroups = append(f.Cgroups, whole[0].cgroup(), last.cgroup())
		f.Cgroups = slices.Compact(f.Cgroups)
	}
	if len(f.Processes) == 0 {
		f.Processes = []Process{whole[0].Process(), last.Process()}
		f.GoPrograms = append(f.GoPrograms, Name{last.Process().Name, last.At})
		if last.Shared() && last.Others.Value >= last.Use()/10 {
			f.Processes = append(f.Processes, last.table()...)
		}
	}
}

// chooseGovernor keeps the process that is under most pressure, and of those the fullest.
func (f *Facts) chooseGovernor() {
	latest := map[string]Governor{}
	for _, g := range f.Governors {
		latest[g.Series] = g
	}
	fullness := func(g Governor) float64 { return float64(g.Use()) / float64(cmp.Or(g.Limit.Value, 1<<62)) }
	chosen := latest[f.Governors[0].Series]
	for _, g := range f.Governors {
		if g = latest[g.Series]; cmp.Or(cmp.Compare(g.Pressure.Value, chosen.Pressure.Value), cmp.Compare(fullness(g), fullness(chosen))) > 0 {
			chosen = g
		}
	}
	if len(latest) == 1 {
		return
	}
	f.Governors = slices.DeleteFunc(f.Governors, func(g Governor) bool { return g.Series != chosen.Series })
	// The others' heaps would be held against a limit that is not theirs.
	f.Runtime = slices.DeleteFunc(f.Runtime, func(r RuntimeStats) bool {
		_, governed := latest[r.Series]
		return governed && r.Series != chosen.Series
	})
	f.Sources = append(f.Sources, Source{Name: chosen.At.Source, Problem: fmt.Sprintf(
		"it has the metrics of %d processes, and only the one with least room is judged: {%s}", len(latest), chosen.Series)})
}

func (g Governor) cgroup() Cgroup {
	return Cgroup{
		Snapshot: g.Snapshot, Limit: g.Limit, Current: Known(g.Use()+g.Cache.Value, g.Go.At),
		Anonymous: Known(g.Go.Value+g.Native.Value+g.Others.Value, g.Go.At),
		Tmpfs:     g.Tmpfs, Kernel: g.Kernel, Cache: g.Cache,
		InactiveFile: g.Cache, // all of it can be dropped
	}
}

func (g Governor) table() []Process {
	rows := []Process{g.Process(), {Snapshot: Snapshot{g.Others.At, g.Time}, Name: "another process", Resident: g.Others, Anonymous: g.Others}}
	rows[0].At = g.Go.At
	for i := range rows {
		rows[i].Table = g.At
	}
	return rows
}

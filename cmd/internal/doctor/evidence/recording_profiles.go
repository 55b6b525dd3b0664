package evidence

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

// profileLag is how long after the sample that asked for it a profile may be taken.
const profileLag = 2 * time.Second

// chooseProfiles keeps, of a run's profiles, those that tell of the moment at: the baseline, the one nearest to it, and
// one on the way. Where the files are missing, the largest sites in the timeline stand in for them.
func (f *Facts) chooseProfiles(t Timeline, at recording.Sample) {
	until := at.Time + profileLag
	var hasHeap, hasGoroutines bool
	f.Heaps, hasHeap = chooseOfRun(t, until, f.Heaps, func(h HeapProfile) (Origin, int64) { return h.At, h.InUse.Value }, afterLoading)
	f.Goroutines, hasGoroutines = chooseOfRun(t, until, f.Goroutines, func(d GoroutineDump) (Origin, int64) { return d.At, int64(d.Total) }, nil)
	switch sites := t.LatestSites(recording.HeapFile, until); {
	case len(sites) == 0:
	case !hasHeap:
		f.Heaps = append(f.Heaps, t.heapOf(sites, true), t.heapOf(sites, false))
	default:
		// They are noted first, so the kill may have come between them and their profile.
		last, noted := f.Heaps[len(f.Heaps)-1], t.heapOf(sites, false)
		if noted.Time.After(last.Time) && noted.InUse.Value > last.InUse.Value/4*5 {
			f.Heaps = append(f.Heaps, noted)
		}
	}
	if sites := t.LatestSites(recording.GoroutineFile, until); !hasGoroutines && len(sites) > 0 {
		f.Goroutines = append(f.Goroutines, t.goroutinesOf(sites, true), t.goroutinesOf(sites, false))
	}
}

// A takenProfile is one of a run's.
type takenProfile[P any] struct {
	recording.File
	profile P
	size    int64
}

// afterLoading drops the profiles from before the end of a load: a site that grew the most, but stopped long before
// the end while others went on. A program that leaks from its start has no calm baseline to show that.
func afterLoading(own []takenProfile[HeapProfile]) []takenProfile[HeapProfile] {
	held := make([]map[string]int64, len(own))
	for i, p := range own {
		held[i] = map[string]int64{}
		for _, site := range p.profile.Sites {
			var calls strings.Builder
			for _, frame := range site.Stack {
				calls.WriteString(frame.Function + " ")
			}
			held[i][calls.String()] += site.InUse
		}
	}
	for {
		last, final := own[len(own)-1], held[len(held)-1]
		var top string
		var rise int64
		for calls, amount := range final {
			if r := amount - held[0][calls]; r > rise || r == rise && calls < top {
				top, rise = calls, r
			}
		}
		loaded := slices.IndexFunc(held, func(h map[string]int64) bool { return final[top]-h[top] <= rise/10 })
		if loaded <= 0 || own[loaded].Time > last.Time/4*3 || last.size-own[loaded].size < max(last.size/8, 8<<20) {
			return own
		}
		own, held = own[loaded:], held[loaded:]
	}
}

// chooseOfRun leaves alone the profiles that are not the run's own. trim, if not nil, may drop the first of those that are.
func chooseOfRun[P any](t Timeline, until time.Duration, all []P, describe func(P) (Origin, int64), trim func([]takenProfile[P]) []takenProfile[P]) (chosen []P, found bool) {
	type taken = takenProfile[P]
	var own []taken
	for _, p := range all {
		origin, size := describe(p)
		if file, ok := recording.ParseFile(path.Base(origin.Source)); !ok || path.Dir(origin.Source) != path.Dir(t.At.Source) {
			chosen = append(chosen, p)
		} else if file.Time <= until {
			own = append(own, taken{file, p, size})
		}
	}
	if len(own) == 0 {
		return chosen, false
	}
	slices.SortFunc(own, func(a, b taken) int { return cmp.Compare(a.Time, b.Time) })
	// A baseline that was taken far into a slow climb would hide it.
	if i := slices.IndexFunc(own, func(p taken) bool { return p.Baseline }); i > 0 && (!t.Died() || own[len(own)-1].size-own[i].size >= own[len(own)-1].size/5 || own[i].Time < until/2) {
		own = own[i:]
	}
	if trim != nil {
		own = trim(own)
	}
	// Of the last ones, the largest: by the time of a profile the peak may have passed.
	first, last := own[0], own[len(own)-1]
	for _, p := range own[1:] {
		if p.Time >= until-4*time.Second && p.size > last.size {
			last = p
		}
	}
	if first.Time == last.Time {
		return append(chosen, last.profile), true
	}
	chosen = append(chosen, first.profile)
	if i := slices.IndexFunc(own, func(p taken) bool { return p.size >= first.size+(last.size-first.size)/3 }); i > 0 && own[i].Time < last.Time &&
		own[i].size <= last.size-(last.size-first.size)/5 {
		chosen = append(chosen, own[i].profile)
	}
	return append(chosen, last.profile), true
}

// amountOf returns what a site has now, or had at the baseline. With no baseline, that is the program's start.
func (t Timeline) amountOf(site recording.Site, before bool) (int64, Snapshot) {
	if before {
		return site.Before, Snapshot{t.At, t.Started.Add(1)}
	}
	return site.Amount, Snapshot{t.At, t.Started.Add(site.Time + 2)}
}

func (t Timeline) heapOf(sites []recording.Site, before bool) HeapProfile {
	heap := HeapProfile{InUse: t.figure(0)}
	for _, site := range sites {
		var amount int64
		amount, heap.Snapshot = t.amountOf(site, before)
		heap.Sites = append(heap.Sites, HeapSite{At: t.At, Stack: recordingStack(site.Stack), InUse: amount})
		heap.InUse.Value += amount
	}
	return heap
}

func (t Timeline) goroutinesOf(sites []recording.Site, before bool) GoroutineDump {
	dump := GoroutineDump{Total: 2} // main's and ours
	for _, site := range sites {
		var amount int64
		amount, dump.Snapshot = t.amountOf(site, before)
		if count := int(min(amount, 1<<24)); count > 0 {
			dump.Groups = append(dump.Groups, GoroutineGroup{At: t.At, Count: count, Stack: recordingStack(site.Stack)})
			dump.Total += count
		}
	}
	return dump
}

func recordingStack(calls string) Stack {
	var stack Stack
	for _, call := range recording.SplitCalls(calls) {
		stack = append(stack, Frame{Function: call.Function, File: call.File, Line: call.Line})
	}
	return stack
}

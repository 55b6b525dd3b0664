package recorder

import (
	"cmp"
	"maps"
	"math"
	"runtime"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

const (
	// namedStacks is how many of the largest stacks are turned into names.
	namedStacks = 100
	// fewGoroutines are not worth stopping the world for a second time.
	fewGoroutines = 20
)

// A stack is as much of one as the runtime's records hold.
type stack = [32]uintptr

// sites finds the lines that hold the most, in words, for the log and the timeline.
type sites struct {
	mu        sync.Mutex
	baselines map[string]map[string]int64 // by kind, and then by the site's calls
	latest    map[string]siteList
	levels    map[string]level // of the heap's sites
}

// A level is what a site has held, give or take a tenth, since some time.
type level struct {
	amount int64
	since  time.Duration
}

func newSites() *sites {
	return &sites{baselines: map[string]map[string]int64{}, latest: map[string]siteList{}}
}

// A siteList is the largest entries of one profile.
type siteList struct {
	kind            string
	at              time.Duration
	total           int64
	cost            int64 // of writing the whole profile, in bytes of memory
	amounts, before map[string]int64
}

func (s *sites) ofHeap(at time.Duration) siteList {
	byStack := map[stack]int64{}
	for _, r := range allRecords(func(into []runtime.MemProfileRecord) (int, bool) { return runtime.MemProfile(into, false) }) {
		byStack[r.Stack0] += unsampled(r.InUseObjects(), r.InUseBytes())
	}
	list := s.name(recording.HeapFile, at, byStack)
	everSampled, _ := runtime.MemProfile(nil, true)
	list.cost = int64(everSampled) * 512
	return list
}

// unsampled estimates the bytes that sampled ones stand for. An object of size s is sampled with probability 1-e^(-s/rate).
func unsampled(objects, bytes int64) int64 {
	rate := float64(runtime.MemProfileRate)
	if objects <= 0 || bytes <= 0 || rate <= 1 {
		return max(bytes, 0)
	}
	return int64(float64(bytes) / -math.Expm1(-float64(bytes)/float64(objects)/rate))
}

func (s *sites) ofGoroutines(at time.Duration) siteList {
	byStack := map[stack]int64{}
	if runtime.NumGoroutine() > fewGoroutines {
		for _, r := range allRecords(runtime.GoroutineProfile) {
			byStack[r.Stack0]++
		}
	}
	return s.name(recording.GoroutineFile, at, byStack)
}

// allRecords calls one of the runtime's functions that fill a slice, or say how long it must be.
func allRecords[T any](fill func([]T) (n int, ok bool)) []T {
	n, _ := fill(nil)
	for range 3 {
		records := make([]T, n+n/4+32)
		var ok bool
		if n, ok = fill(records); ok {
			return records[:n]
		}
	}
	return nil
}

func (s *sites) name(kind string, at time.Duration, byStack map[stack]int64) siteList {
	list := siteList{kind: kind, at: at, amounts: map[string]int64{}}
	stacks := slices.Collect(maps.Keys(byStack))
	sort.Slice(stacks, func(i, j int) bool { return byStack[stacks[i]] > byStack[stacks[j]] })
	for i, pcs := range stacks {
		if list.total += byStack[pcs]; i < namedStacks {
			list.amounts[recording.JoinCalls(tellingCalls(pcs, kind))] += byStack[pcs]
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	list.before = s.baselines[kind]
	if kind == recording.HeapFile {
		list.before = s.settle(list)
	}
	s.latest[kind] = list
	return list
}

// settle returns the baseline of a heap's sites, in which one that stopped growing long ago has all that it holds.
// A program that leaks from the start is never calm, and what it loaded then would otherwise seem to have grown most.
func (s *sites) settle(list siteList) map[string]int64 {
	before, levels := map[string]int64{}, map[string]level{}
	for calls, amount := range list.amounts {
		l, known := s.levels[calls]
		if !known || amount > l.amount+l.amount/10 || amount < l.amount/2 {
			l = level{amount, list.at}
		}
		levels[calls], before[calls] = l, list.before[calls]
	}
	var growing int64
	for calls, l := range levels {
		if l.since > list.at/4*3 {
			growing += list.amounts[calls] - before[calls]
		}
	}
	for calls, l := range levels {
		if l.since <= list.at/4*3 && growing >= list.total/8 {
			before[calls] = max(before[calls], l.amount)
		}
	}
	s.levels = levels
	return before
}

// latestOf returns the last list of a kind, which is empty if there has been none.
func (s *sites) latestOf(kind string) siteList {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest[kind]
}

// offerBaseline takes the first list for a baseline until there is a calm one, which a growing program may never give.
func (s *sites) offerBaseline(list siteList, calm bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if calm || len(s.baselines[list.kind]) == 0 {
		s.baselines[list.kind] = list.amounts
	}
}

// largest returns the few that hold the most, and the one that has grown the most.
func (l siteList) largest() []recording.Site {
	var all []recording.Site
	for calls, amount := range l.amounts {
		all = append(all, recording.Site{Time: l.at, Kind: l.kind, Amount: amount, Before: l.before[calls], Stack: calls})
	}
	sort.Slice(all, func(i, j int) bool {
		return cmp.Or(cmp.Compare(all[j].Amount, all[i].Amount), cmp.Compare(all[i].Stack, all[j].Stack)) < 0
	})
	few := 3
	if l.kind == recording.GoroutineFile {
		few = 2
	}
	if len(all) <= few {
		return all
	}
	grown := slices.MaxFunc(all, func(a, b recording.Site) int { return cmp.Compare(a.Amount-a.Before, b.Amount-b.Before) })
	if all = all[:few]; !slices.Contains(all, grown) {
		all = append(all, grown)
	}
	return all
}

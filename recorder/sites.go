package recorder

import (
	"cmp"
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
	// fewGoroutines are not worth naming.
	fewGoroutines = 20
	// maxGoroutines is for CPU: listing them stops the world only for two moments, but visits each.
	maxGoroutines = 500_000
	// heapRecordCost is the bytes that listing takes for each record of the heap profile, with an eighth to spare.
	heapRecordCost = 352
	// namingCost is the bytes that naming the largest stacks takes.
	namingCost = namedStacks * 3 << 10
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
	amounts, before map[string]int64
}

// A weightedStack has the bytes or the goroutines of one stack.
type weightedStack struct {
	pcs    *stack
	weight int64
}

// A listing reads a profile from the runtime, and allocates at most cost bytes. It reads nothing if the profile has
// outgrown that since the cost was worked out.
type listing struct {
	kind string
	cost int64
	read func() []weightedStack
}

func listHeap() listing {
	n, _ := runtime.MemProfile(nil, false)
	return listing{recording.HeapFile, namingCost + int64(n)*heapRecordCost, func() []weightedStack {
		records := make([]runtime.MemProfileRecord, n+n/8+32)
		n, ok := runtime.MemProfile(records, false)
		if !ok {
			return nil
		}
		return merge(records[:n], func(r *runtime.MemProfileRecord) weightedStack {
			return weightedStack{&r.Stack0, unsampled(r.InUseObjects(), r.InUseBytes())}
		})
	}}
}

func listGoroutines() listing {
	n := runtime.NumGoroutine()
	n += n/8 + 32
	return listing{recording.GoroutineFile, namingCost + recording.GoroutineListCost(int64(n), stackDepth), func() []weightedStack {
		if n > maxGoroutines {
			return nil
		}
		records := make([]runtime.StackRecord, n)
		n, ok := runtime.GoroutineProfile(records)
		if !ok {
			return nil
		}
		return merge(records[:n], func(r *runtime.StackRecord) weightedStack { return weightedStack{&r.Stack0, 1} })
	}}
}

// merge adds up the records of each stack, and puts the largest first. It sorts, since a map would copy the stacks.
func merge[T any](records []T, weigh func(*T) weightedStack) []weightedStack {
	all := make([]weightedStack, len(records))
	for i := range records {
		all[i] = weigh(&records[i])
	}
	sort.Slice(all, func(i, j int) bool { return slices.Compare(all[i].pcs[:], all[j].pcs[:]) < 0 })
	merged := all[:0]
	for _, s := range all {
		if n := len(merged); n > 0 && *merged[n-1].pcs == *s.pcs {
			merged[n-1].weight += s.weight
		} else {
			merged = append(merged, s)
		}
	}
	sort.Slice(merged, func(i, j int) bool { return merged[i].weight > merged[j].weight })
	return merged
}

// unsampled estimates the bytes that sampled ones stand for. An object of size s is sampled with probability 1-e^(-s/rate).
func unsampled(objects, bytes int64) int64 {
	rate := float64(runtime.MemProfileRate)
	if objects <= 0 || bytes <= 0 || rate <= 1 {
		return max(bytes, 0)
	}
	return int64(float64(bytes) / -math.Expm1(-float64(bytes)/float64(objects)/rate))
}

func (s *sites) name(kind string, at time.Duration, stacks []weightedStack) siteList {
	list := siteList{kind: kind, at: at, amounts: map[string]int64{}}
	for _, w := range stacks {
		list.total += w.weight
	}
	if kind == recording.HeapFile || list.total > fewGoroutines {
		for _, w := range stacks[:min(len(stacks), namedStacks)] {
			list.amounts[recording.JoinCalls(keyCalls(w.pcs, kind))] += w.weight
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	list.before = s.baselines[kind]
	if kind == recording.HeapFile {
		list.before = s.rebase(list)
	}
	s.latest[kind] = list
	return list
}

// rebase returns the baseline of a heap's sites, in which one that stopped growing long ago has all that it holds.
// A program that leaks from the start is never calm, and what it loaded then would otherwise seem to have grown most.
func (s *sites) rebase(list siteList) map[string]int64 {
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
		a, b := &all[i], &all[j]
		return cmp.Or(cmp.Compare(b.Amount, a.Amount), cmp.Compare(a.Stack, b.Stack)) < 0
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

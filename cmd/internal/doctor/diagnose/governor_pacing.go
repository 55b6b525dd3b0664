package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// weighByPacing takes out what only looks like a fault because the governor is making work wait for memory. It then
// lowers GOMEMLIMIT and collects on purpose, and the work that it lets through fills the room that there is.
func weighByPacing(facts *evidence.Facts, found []Finding) []Finding {
	if facts.Steering.Mode != evidence.Steers {
		return found
	}
	_, killed := wasKilled(facts)
	t, s, recorded := recordedMoment(facts)
	p, m, before := pacingOf(facts), governedMomentOf(facts), len(found)
	// The governor reports pressure when the collector really thrashes.
	calm := !killed && !s.Short() && !governorIsTroubled(facts) && m.live < m.limit/4*3
	found = slices.DeleteFunc(found, func(f Finding) bool {
		return f.Kind == GCThrash && (calm || p.waiting > 0 && m.live < m.limit/4) || f.Kind == GCHeadroom && !killed
	})
	if !recorded || p.waiting == 0 || s.Limit == 0 {
		return found
	}
	crowded := s.Short() && s.Stacks >= s.Limit/5 && s.Stacks > s.Live && p.waiting >= s.Goroutines/4
	inFlight := heapIsWorkInFlight(t)
	// Without a sign of progress, the work may be waiting for memory that is never released.
	moving := inFlight || crowded || goroutinesDrain(t)
	pooled := p.inPool && moving && nativeIsLevel(t)
	var holder *evidence.Frame
	found = slices.DeleteFunc(found, func(f Finding) bool {
		switch f.Kind {
		case HeapGrowth, GCHeadroom, GCThrash:
			holder = cmp.Or(holder, f.Location)
			return inFlight || crowded
		case OffHeap:
			return pooled
		case GoroutineLeak, GoroutinePileup:
			return crowded || moving && p.admitted(f.Location) || inFlight && f.Kind == GoroutinePileup && f.Confidence < High
		}
		return false
	})

	f := Finding{
		Kind: GoroutinePileup, Confidence: Medium, Share: 1, Explains: []Kind{AllocChurn},
		Evidence: []Proof{{fmt.Sprintf("Up to %d callers waited in headroom for memory at once", p.waiting), p.at}},
	}
	refused := t.Samples[len(t.Samples)-1].Refused
	if refused > 0 {
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("Requests were refused for want of memory: %d since the start", refused), t.At})
	}
	if kill, ok := killInRecording(facts); ok {
		f.Evidence = append(f.Evidence, kill)
	}
	switch {
	case crowded:
		f.Location = p.busiest
		f.Summary = fmt.Sprintf("Goroutines pile up waiting for memory, and the stacks of %d of them take %s", s.Goroutines, bytesize.Format(s.Stacks))
		f.Fix = "Start fewer goroutines: take the buffer, or call headroom.Reserve, before the go statement and not after it. " +
			"The governor bounds what they wait for, but not their stacks."
	case !inFlight && !pooled, slices.ContainsFunc(found, func(f Finding) bool { return f.Confidence > Low && f.Kind != AllocChurn }):
		return found
	case refused > 0 || killed:
		f.Location = cmp.Or(holder, p.busiest)
		f.Summary = "More work comes at once than the limit has room for, and the governor holds some of it back"
		f.Fix = "Make each piece of work hold less, raise the limit, or add replicas. This is work in flight, and no leak."
	case len(found) > 0, len(found) == before && !s.Short(), slices.ContainsFunc(t.Samples, func(s recording.Sample) bool { return s.Pressure > 1 }):
		return found
	default:
		f.Kind, f.Summary = Healthy, "Nothing is wrong in this evidence: work waited for memory, and the governor paced it"
		f.Fix = "Change nothing, unless the waits are too long: then raise the limit, or make each piece of work hold less."
	}
	return append(found, f)
}

// A pacing is the work that waited in headroom for memory.
type pacing struct {
	waiting int64 // the most at once
	at      evidence.Origin
	inPool  bool
	callers map[string]int // how many waited in each function, at most
	busiest *evidence.Frame
	dumps   []evidence.GoroutineDump
}

func pacingOf(facts *evidence.Facts) pacing {
	p := pacing{callers: map[string]int{}, dumps: crowdDumps(facts)}
	if t, focus, ok := recordedMoment(facts); ok {
		for _, s := range t.Samples {
			// A burst long before says nothing of this moment.
			if s.Waiting > p.waiting && (focus.Time-s.Time).Abs().Minutes() <= 1 {
				p.waiting, p.at = s.Waiting, t.At
			}
		}
	}
	for _, dump := range p.dumps {
		counts, total := map[string]int{}, 0
		for _, g := range dump.Groups {
			if caller := frameAtFault(g.Stack); crowdIsHeldBack(g.Stack) && caller != nil && frameAny(g.Stack, pacingCalls...) {
				total += g.Count
				counts[caller.Function] += g.Count
				p.inPool = p.inPool || frameAny(g.Stack, pacingCalls[0])
				p.callers[caller.Function] = max(p.callers[caller.Function], counts[caller.Function])
				if p.busiest == nil || p.callers[caller.Function] > p.callers[p.busiest.Function] {
					p.busiest = caller
				}
			}
		}
		if int64(total) > p.waiting {
			p.waiting, p.at = int64(total), dump.At
		}
	}
	return p
}

var pacingCalls = []string{headroomPath + "/bufpool.(*Pool).", headroomPath + ".Reserve", headroomPath + "/httpmem."}

// admitted reports whether the goroutines in a function are those that got memory while more wait there for it.
func (p pacing) admitted(at *evidence.Frame) bool {
	if at == nil || p.callers[at.Function] == 0 {
		return false
	}
	// Work that has held its memory for minutes is stuck, and is why the rest waits.
	return !slices.ContainsFunc(p.dumps, func(dump evidence.GoroutineDump) bool {
		return slices.ContainsFunc(dump.Groups, func(g evidence.GoroutineGroup) bool { return g.Minutes > 0 && frameAny(g.Stack, at.Function) })
	})
}

// heapIsWorkInFlight reports whether the live heap keeps falling far, to a floor that does not climb as a leak's does.
func heapIsWorkInFlight(t evidence.Timeline) bool {
	const spans = 6
	var floors, peaks [spans]int64
	for _, s := range t.Samples {
		if i := min(int(s.Time/(t.Lasted()/spans+1)), spans-1); s.Live > 0 && i >= 0 {
			if peaks[i] = max(peaks[i], s.Live); floors[i] == 0 || s.Live < floors[i] {
				floors[i] = s.Live
			}
		}
	}
	climbs := true
	for i := 2; i < spans; i++ {
		climbs = climbs && floors[i] > floors[i-1]+floors[i-1]/50
	}
	floor := min(floors[spans-2], floors[spans-1])
	return !climbs && floor > 0 && floor <= slices.Max(peaks[:])/2 && floor <= t.Samples[len(t.Samples)-1].Limit/3
}

// goroutinesDrain reports whether a run ends with clearly fewer goroutines than it has had.
func goroutinesDrain(t evidence.Timeline) bool {
	last := t.Samples[len(t.Samples)-1].Goroutines
	return slices.ContainsFunc(t.Samples, func(s recording.Sample) bool { return s.Goroutines > last+last/8+8 })
}

// nativeIsLevel reports whether memory outside Go stopped short of the limit, as a pool's does and a leak's does not.
func nativeIsLevel(t evidence.Timeline) bool {
	var early int64
	for _, s := range t.Samples {
		if s.Time <= t.Lasted()/3*2 {
			early = max(early, s.Native)
		}
		// A pool that follows the governor prefers waiting to taking over half.
		if s.Native > s.Limit/5*4 || s.Native > max(early+early/8, s.Limit/20*11) {
			return false
		}
	}
	return true
}

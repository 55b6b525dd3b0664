package formats

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// execTraceGoroutines follows where each goroutine last stopped, to make a dump of a trace's first second and of its end.
type execTraceGoroutines struct {
	at     evidence.Origin
	each   map[trace.GoID]execTracePlace
	stacks execTraceStacks
	first  evidence.GoroutineDump

	wall               time.Time // at start
	start, now, second trace.Time
}

type execTracePlace struct {
	stack int
	state string
}

// execTraceStates are the reasons for a wait that a dump words in the same way, or in another.
var execTraceStates = map[string]string{
	"network": "IO wait", "sleep": "sleep", "select": "select", "chan send": "chan send", "chan receive": "chan receive",
	"forever": "select (no cases)", "preempted": "runnable", "GC mark assist wait for work": "GC assist wait",
}

func newExecTraceGoroutines(at evidence.Origin) *execTraceGoroutines {
	return &execTraceGoroutines{at: at, each: map[trace.GoID]execTracePlace{}, stacks: newExecTraceStacks()}
}

func (g *execTraceGoroutines) event(e *trace.Event) {
	switch g.now = e.Time(); e.Kind() {
	case trace.EventSync:
		clear(g.stacks.generation)
		// The stack of a goroutine that never ran comes only at the end of a generation.
		if sync := e.Sync(); sync.N == 2 {
			g.first, g.second = g.dump(), g.now
		} else if sync.N == 1 && sync.ClockSnapshot != nil {
			g.wall, g.start = sync.ClockSnapshot.Wall.UTC(), g.now
		}
	case trace.EventStateTransition:
		if t := e.StateTransition(); t.Resource.Kind == trace.ResourceGoroutine {
			g.transition(t)
		}
	}
}

func (g *execTraceGoroutines) transition(t trace.StateTransition) {
	id := t.Resource.Goroutine()
	from, to := t.Goroutine()
	if to == trace.GoNotExist {
		delete(g.each, id)
		return
	}
	place := g.each[id]
	if t.Stack != trace.NoStack && (from != to || place.stack == 0) {
		place.stack = g.stacks.number(t.Stack)
	}
	if to != trace.GoWaiting {
		place.state = strings.ToLower(to.String())
	} else if from != to {
		place.state = execTraceStates[t.Reason]
	}
	g.each[id] = place
}

func (g *execTraceGoroutines) dump() evidence.GoroutineDump {
	dump := evidence.GoroutineDump{Snapshot: evidence.Snapshot{At: g.at}, Total: len(g.each), Traced: true}
	if !g.wall.IsZero() {
		dump.Time = g.wall.Add(g.now.Sub(g.start))
	}
	counts := map[execTracePlace]int{}
	for _, place := range g.each {
		counts[place]++
	}
	var places []execTracePlace
	for place := range counts {
		if place.stack > 0 {
			places = append(places, place)
		}
	}
	slices.SortFunc(places, func(a, b execTracePlace) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a.stack, b.stack), cmp.Compare(a.state, b.state))
	})
	for _, place := range places {
		dump.Groups = append(dump.Groups, evidence.GoroutineGroup{At: g.at, Count: counts[place], Stack: g.stacks.all[place.stack], State: place.state})
	}
	return dump
}

func (g *execTraceGoroutines) addTo(facts *evidence.Facts) {
	if g.first.Total > 0 && g.now.Sub(g.second) >= time.Second/2 {
		facts.Goroutines = append(facts.Goroutines, g.first)
	}
	if len(g.each) > 0 {
		facts.Goroutines = append(facts.Goroutines, g.dump())
	}
}

package formats

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
	"github.com/headroom/headroom/internal/bytesize"
)

// execTraceCycles works out from a trace's events what gctrace would have printed.
type execTraceCycles struct {
	from  evidence.Snapshot
	start trace.Time
	runs  cycleRuns

	heap, heapBefore, goal int64 // the heap's last two sizes
	procs, count           int

	cycle   evidence.Cycle // Number is 0 between collections
	began   trace.Time
	marking map[trace.GoID]execTraceMarker

	stacks   execTraceStacks
	triggers map[int]int // how many collections each stack set off
}

// An execTraceMarker is a goroutine that marks: a worker, or one of the program's own in an assist.
type execTraceMarker struct {
	since           trace.Time
	running, assist bool
}

func newExecTraceCycles(at evidence.Origin) *execTraceCycles {
	return &execTraceCycles{from: evidence.Snapshot{At: at}, marking: map[trace.GoID]execTraceMarker{}, stacks: newExecTraceStacks(), triggers: map[int]int{}}
}

func (c *execTraceCycles) event(e *trace.Event) {
	switch kind := e.Kind(); kind {
	case trace.EventSync:
		clear(c.stacks.generation)
		if sync := e.Sync(); sync.N == 1 {
			if c.start = e.Time(); sync.ClockSnapshot != nil {
				c.from.Time = sync.ClockSnapshot.Wall.UTC()
			}
		}
	case trace.EventMetric:
		c.metric(e.Metric())
	case trace.EventLabel:
		// As in gctrace, marking on an idle processor costs nothing.
		if label := e.Label().Label; strings.HasPrefix(label, "GC (") && label != "GC (idle)" {
			c.marking[e.Goroutine()] = execTraceMarker{since: e.Time(), running: true}
		}
	case trace.EventStateTransition:
		if len(c.marking) > 0 {
			c.transition(e.StateTransition(), e.Time())
		}
	case trace.EventRangeBegin, trace.EventRangeEnd:
		switch name, begins := e.Range().Name, kind == trace.EventRangeBegin; {
		case name == "GC concurrent mark phase" && begins:
			c.begin(e)
		case name == "GC concurrent mark phase":
			c.end(e.Time())
		case name == "GC mark assist" && begins:
			c.marking[e.Goroutine()] = execTraceMarker{since: e.Time(), running: true, assist: true}
		case name == "GC mark assist":
			c.charge(c.marking[e.Goroutine()], e.Time())
			delete(c.marking, e.Goroutine())
		}
	}
}

func (c *execTraceCycles) metric(m trace.Metric) {
	value := int64(min(m.Value.Uint64(), bytesize.Max))
	switch m.Name {
	case "/memory/classes/heap/objects:bytes":
		c.heapBefore, c.heap = c.heap, value
	case "/gc/heap/goal:bytes":
		c.goal = value
	case "/sched/gomaxprocs:threads":
		c.procs = int(min(value, 1<<16))
	}
}

// transition leaves out the time for which a marker is parked or waits for a processor.
func (c *execTraceCycles) transition(t trace.StateTransition, now trace.Time) {
	if t.Resource.Kind != trace.ResourceGoroutine {
		return
	}
	id := t.Resource.Goroutine()
	marker, ok := c.marking[id]
	if !ok {
		return
	}
	c.charge(marker, now)
	_, to := t.Goroutine()
	if marker.since, marker.running = now, to == trace.GoRunning; marker.assist || marker.running {
		c.marking[id] = marker
	} else {
		delete(c.marking, id)
	}
}

func (c *execTraceCycles) charge(marker execTraceMarker, now trace.Time) {
	if !marker.running {
		return
	}
	if c.cycle.CPU += now.Sub(marker.since); marker.assist {
		c.cycle.Assist += now.Sub(marker.since)
	}
}

func (c *execTraceCycles) begin(e *trace.Event) {
	c.count++
	c.began = e.Time()
	c.cycle = evidence.Cycle{At: c.from.At, Cycle: gctrace.Cycle{
		Number: c.count, Since: max(e.Time().Sub(c.start), 0), Start: c.heap, Goal: c.goal, Procs: c.procs,
	}}
	n := c.stacks.number(e.Stack())
	c.cycle.Forced = slices.ContainsFunc(c.stacks.all[n], func(f evidence.Frame) bool { return f.Function == "runtime.GC" })
	if !c.cycle.Forced && n > 0 {
		c.triggers[n]++
	}
}

// end relies on the runtime setting the heap's size to what it marked, as the last thing in a collection.
func (c *execTraceCycles) end(now trace.Time) {
	clear(c.marking)
	cycle := c.cycle
	if c.cycle = (evidence.Cycle{}); cycle.Number == 0 {
		return // it began before the trace did
	}
	cycle.End, cycle.Live, cycle.Clock = max(c.heapBefore, c.heap), c.heap, time.Duration(max(now-c.began, 0))
	// Under GOGC=off a trace gives no goal, and a snapshot has none until its first collection ends.
	cycle.Goal, cycle.Start = cmp.Or(cycle.Goal, cycle.End), cmp.Or(cycle.Start, cycle.End)
	c.runs.add("", c.from, cycle)
}

func (c *execTraceCycles) addTo(facts *evidence.Facts) {
	if !c.runs.addTo(facts) {
		if c.heap > 0 {
			at := c.from.At
			facts.Runtime = append(facts.Runtime, evidence.RuntimeStats{Snapshot: c.from, HeapAlloc: evidence.Known(c.heap, at), NextGC: evidence.Figure{Value: c.goal, Known: c.goal > 0, At: at}})
		}
		return
	}
	run := &facts.Collections[len(facts.Collections)-1]
	run.Traced = true
	for _, n := range slices.Sorted(maps.Keys(c.triggers)) {
		run.Triggers = append(run.Triggers, evidence.Trigger{Stack: c.stacks.all[n], Count: c.triggers[n]})
	}
}

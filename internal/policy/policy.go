// Package policy decides what the governor does: a sample goes in and a decision comes out.
// It has no clock, no I/O and no goroutine, so a test can run an hour in a moment.
package policy

import (
	"math"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// Config is what the user asked for. Amounts that are not set take their defaults.
type Config struct{ Limit, Reserve, Target bytesize.Amount }

// Settings are the runtime's two: GOMEMLIMIT in bytes, and GOGC, which is negative for "off".
type Settings struct {
	MemoryLimit int64
	GCPercent   int
}

// The runtime's defaults.
const (
	NoMemoryLimit    = math.MaxInt64
	DefaultGCPercent = 100
)

// An Action is a collection that the runtime would not start by itself.
type Action int

// The actions.
const (
	Nothing Action = iota
	Collect        // to learn how much is still live
	Release        // collect, and return every free page to the system
)

// A Decision is what to do and to publish until the next sample.
type Decision struct {
	Settings    Settings
	Action      Action
	Wait        time.Duration // until the next sample
	WaitAfterGC time.Duration // the least of that wait, should a collection end before it is over
	UrgentWait  time.Duration // the very least, should work be waiting
	Room        Room

	// Of the limit found and the user's, the one under more pressure, or with less room. Limit is 0 if there is neither.
	Limit    int64
	Declared bool  // it is the user's
	OwnUse   bool  // it is held against this process alone
	Reserve  int64 // the margin under it

	Core    int64 // what would be left of Go's memory after a collection
	Ample   int64 // the least GOMEMLIMIT that adds no collection to those of GOGC
	Resting bool  // the program allocates next to nothing

	MayRaiseGCPercent bool // under these limits and settings, should the need arise

	Pressure       Pressure
	CollectorShare float64 // of the process's CPU time, lately
	Thrashing      bool    // collection runs back to back
	CacheThrashing bool    // files are read back as fast as they are dropped
	Unenforced     bool    // a limit was passed and nothing happened, so it is ignored
	Stuck          bool    // Critical has lasted too long, so the limit is lifted

	// Overdue is memory to occupy for a moment, so that the kernel ends a program which is too stalled to allocate it.
	Overdue int64
}

// State is what the policy remembers between samples. The zero State has seen none.
type State struct {
	started     bool
	previous    Sample
	decision    Decision
	binding     int   // the bound that its memory limit comes from
	steadyLimit int64 // what its memory limit would be without lateGCMargin
	idlePages   int64 // untouched, and not expected to be

	costs      [8]time.Duration // of the last samples
	activity   activity
	flow       flow
	heap       heapState
	bounds     [boundCount]boundState
	cache      cacheState
	stall      stallState
	extra      extraHeapState
	actions    actionState
	waiterGC   waiterGCState
	payoff     payoffState
	finalizers finalizerState
}

// Step returns the state after a sample, and what to do about it.
func Step(state State, config Config, sample Sample) (State, Decision) {
	sample = sample.clamped()
	if !state.started {
		state.started, state.previous = true, sample
		state.decision = Decision{Settings: Settings{NoMemoryLimit, DefaultGCPercent}, Wait: minWait, WaitAfterGC: minWait, UrgentWait: minWait}
	}
	if sample.Go.Mapped == 0 { // no Go program looks like this
		state.decision.Action = Nothing
		return state, state.decision
	}
	t := tick{State: state, config: config, sample: sample, elapsed: since(state.previous.Now, sample.Now)}
	t.decision = t.decide()
	t.previous = sample
	return t.State, t.decision
}

// A tick is one step in progress. Its decision is the previous one until the step ends.
type tick struct {
	State
	config  Config
	sample  Sample
	elapsed time.Duration
}

func (t *tick) decide() Decision {
	copy(t.costs[1:], t.costs[:])
	t.costs[0] = t.sample.Cost
	t.activity.update(t.previous, t.sample, t.elapsed)
	t.flow.update(t.previous, t.sample, t.elapsed)
	h := t.measureHeap()
	bounds := t.measureBounds(h)
	overdue := t.judgeStall(bounds[foundBound], h)
	thrashing := t.judgePressure(&bounds, h)
	tightest := bounds[bounds.tightest()]

	d := Decision{
		Limit: tightest.limit, Declared: tightest.declared, OwnUse: tightest.ownUse, Reserve: tightest.reserve,
		Pressure: tightest.pressure, Thrashing: thrashing,
		CollectorShare: t.activity.collectorShare, CacheThrashing: t.cache.thrashing,
		Core: h.core(), Ample: h.floorFor(h.baseRunway()), Resting: t.activity.quiet(), Overdue: overdue,
	}
	for _, b := range bounds {
		d.Unenforced, d.Stuck = d.Unenforced || b.unenforced, d.Stuck || b.stuck
	}
	d.Settings.MemoryLimit = t.chooseMemoryLimit(bounds, h)
	d.MayRaiseGCPercent = t.mayRaiseGCPercent(bounds)
	d.Settings.GCPercent = t.chooseGCPercent(bounds, h, d)
	d.Action = max(t.chooseAction(bounds, h, d), t.collectForWaiters())
	d.Room = t.measureRoom(bounds, h)
	d.Wait = t.chooseWait(bounds, h, d)
	d.UrgentWait = t.leastWait() / 2
	d.WaitAfterGC = clamp(timeToFill(tightest.room(), suddenRate), t.leastWait(), d.Wait)
	return d
}

package tune

import "time"

// A Phase is the part of the search that a run belongs to.
type Phase string

// The phases. A first run of the baseline that is far slower than the next becomes a WarmUp, and is not counted.
const (
	WarmUp     Phase = "warm_up"
	Baseline   Phase = "baseline"
	Searching  Phase = "search"
	Listed     Phase = "list"
	Confirming Phase = "confirm"
	Floor      Phase = "floor"
)

// A Trial is a run to make.
type Trial struct {
	Setting
	Phase     Phase
	Deadline  time.Duration // when to stop it; 0 for never
	RunsAhead int           // a guess at how many runs are left, this one included
}

// An Outcome is how a run ended.
type Outcome string

// The outcomes. The search turns Finished into Errors, and TimedOut into Thrashed, by comparing with the baseline.
const (
	Finished Outcome = "ok"
	Killed   Outcome = "killed"    // for passing the limit
	Overshot Outcome = "overshot"  // it finished, but had passed the limit, so a kernel would have killed it
	Thrashed Outcome = "thrashed"  // stopped at the deadline, having collected far more than the baseline
	TimedOut Outcome = "timed_out" // stopped at the deadline
	Failed   Outcome = "failed"    // an exit status other than 0, or a server that ended
	NotReady Outcome = "not_ready"
	Errors   Outcome = "errors" // more requests failed than at the baseline
)

// A Run is what a trial measured. Sizes are in bytes.
type Run struct {
	Trial
	Outcome Outcome
	Detail  string   // of a failure, in one line
	Output  []string // the last lines of a failure's standard error

	Peak        int64 // resident at once in all of its processes
	PeakFiles   int64 // the part of Peak that was mapped files
	PeakIsBound bool  // too small to measure: Peak is an upper bound

	Elapsed, CPU time.Duration
	Spent        time.Duration // of the budget: Elapsed with preparation and shutdown

	IsGo     bool // a Go program was seen to run
	Governor bool // and headroom's governor in it
	GC       Collector
	Service  *Service // nil but for a server
}

// A Collector is what the garbage collectors of a run's processes did.
type Collector struct {
	Traced bool // false if their reports did not reach us
	Cycles int
	CPU    time.Duration

	Marked  int64 // the live heap, summed over the cycles: a measure of their work that no noise touches
	MaxLive int64
	MaxHeap int64
	Growing bool // a server's live heap was still rising at the end of its load
	// MaxFreeGoal is the largest heap goal that was well above the live heap. No goal above GOMEMLIMIT is.
	MaxFreeGoal int64
}

// A Service is how a server answered its load.
type Service struct {
	Requests, Errors int64         // 0 if the user's own driver does not tell
	P99              time.Duration // likewise
	Driven           time.Duration // how long the load took
	AllocPerRequest  int64         // 0 if unknown
}

// GCShare returns the share of the run's CPU time that went on collection.
func (r Run) GCShare() float64 {
	if r.CPU <= 0 {
		return 0
	}
	// The runtime counts a worker's time by the clock, even while the system runs something else.
	return min(float64(r.GC.CPU)/float64(r.CPU), 1)
}

// complete reports whether the run did all of its work, so that its time means something.
func (r Run) complete() bool { return r.Outcome == Finished || r.Outcome == Overshot }

// held returns the part of the peak that the kernel could not have dropped.
func (r Run) held() int64 { return r.Peak - r.PeakFiles }

func (r Run) errorRate() float64 {
	if r.Service == nil || r.Service.Requests == 0 {
		return 0
	}
	return float64(r.Service.Errors) / float64(r.Service.Requests)
}

func (r Run) hasLatency() bool { return r.Service != nil && r.Service.P99 > 0 }

// cost returns, in seconds, the figure by which runs are compared.
func (o Options) cost(r Run) float64 {
	cost := r.Elapsed
	switch {
	case o.ByCPU:
		cost = r.CPU
	case r.hasLatency():
		cost = r.Service.P99
	case r.Service != nil:
		cost = r.Service.Driven
	}
	return max(cost, time.Microsecond).Seconds()
}

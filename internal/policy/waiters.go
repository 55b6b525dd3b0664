package policy

import "time"

const (
	// waiterGCPause is the pause, as a multiple of a collection's cost, that leaves the CPU to the work in flight.
	waiterGCPause = 3

	// firstWaiterGC is the first pause between collections for work that waits while nothing ends. It then doubles.
	firstWaiterGC = 20 * time.Millisecond
)

type waiterGCState struct {
	since, pause time.Duration
	ended        int64 // Demand.Ended at the last collection
	action       Action
}

// collectForWaiters starts the collections that waiting work needs. The runtime would not: work that waits allocates nothing.
func (t *tick) collectForWaiters() Action {
	m, demand := &t.waiterGC, t.sample.Demand
	m.since = min(m.since+t.elapsed, time.Hour)
	if t.sample.Collecting {
		m.since = 0
	}
	if !demand.Short || t.sample.Collecting {
		return Nothing
	}
	action := Collect
	if demand.Unused {
		action = Release
	}
	pause, next := max(m.pause, urgentPause*t.activity.cycleCost), min(2*m.pause, criticalRecheck)
	if demand.Ended != m.ended || action > m.action {
		pause, next = 0, firstWaiterGC
		if demand.InFlight {
			pause = waiterGCPause * t.activity.cycleCost
		}
	}
	if m.action != Nothing && m.since < pause {
		return Nothing
	}
	*m = waiterGCState{pause: next, ended: demand.Ended, action: action}
	return action
}

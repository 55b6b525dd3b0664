package policy

import "time"

const (
	// reliefPause is the pause, as a multiple of a collection's cost, that leaves the CPU to the work in flight.
	reliefPause = 3

	// firstRelief is the first pause between collections for work that waits while nothing ends. It then doubles.
	firstRelief = 20 * time.Millisecond
)

type reliefState struct {
	since, pause time.Duration
	ended        int64 // Demand.Ended at the last collection
	action       Action
}

// relieve starts the collections that waiting work needs. The runtime would not: work that waits allocates nothing.
func (t *tick) relieve() Action {
	m, demand := &t.relief, t.sample.Demand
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
		pause, next = 0, firstRelief
		if demand.InFlight {
			pause = reliefPause * t.activity.cycleCost
		}
	}
	if m.action != Nothing && m.since < pause {
		return Nothing
	}
	*m = reliefState{pause: next, ended: demand.Ended, action: action}
	return action
}

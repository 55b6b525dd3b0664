package policy

import (
	"testing"
	"time"
)

func TestAStallEndsOnlyAProgramThatTheDefaultWouldHaveLost(t *testing.T) {
	for name, c := range map[string]struct {
		live, rate     int64         // in MiB, and MiB a second before the stall
		stalledTicks   time.Duration // of each 10
		users          bool
		stuck, overdue bool
	}{
		"held back":                {live: 800, rate: 100, stalledTicks: 10, stuck: true, overdue: true},
		"stalled most of the time": {live: 800, rate: 100, stalledTicks: 9, stuck: true, overdue: true},
		"it gets on":               {live: 800, rate: 100, stalledTicks: 5},
		"it fits by default":       {live: 550, rate: 100, stalledTicks: 10, stuck: true},
		"it allocates little":      {live: 800, rate: 30, stalledTicks: 10, stuck: true},
		"under the user's limit":   {live: 800, rate: 100, stalledTicks: 10, users: true, stuck: true},
	} {
		g := newScript(c.live)
		g.UsersMemoryLimit = c.users
		g.run(10*time.Second, g.working(c.rate, time.Second, time.Millisecond))
		g.Cache = g.Limit - g.Use
		var overdue int64
		stall := func() {
			g.Stalled, g.Refaulted, overdue = g.Now/scriptTick%10 < c.stalledTicks, g.Refaulted+mib, max(overdue, g.Decision.Overdue)
		}
		if g.run(StuckAfter-time.Second, stall); g.Decision.Stuck || overdue > 0 {
			t.Errorf("%s: it gave up early", name)
		}
		g.run(15*time.Second, stall)
		if g.Decision.Stuck != c.stuck || overdue > g.Limit-g.Use != c.overdue {
			t.Errorf("%s: stuck is %v, and %d MiB are overdue", name, g.Decision.Stuck, overdue/mib)
		}
		g.Stalled = false
		if g.run(time.Minute, nil); g.Decision.Stuck && c.live < 800 {
			t.Errorf("%s: it stays stuck", name)
		}
	}
}

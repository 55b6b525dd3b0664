package policy

import (
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

func TestWhatShortensTheWait(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		steps       func(g *script)
		least, most time.Duration
	}{
		"nothing":                    {func(g *script) { g.tick() }, maxWait, maxWait},
		"slow work":                  {func(g *script) { g.run(time.Second, g.working(2, never, 0)) }, activeWait, activeWait},
		"steady work near the limit": {func(g *script) { g.Use = 700 * mib; g.run(5*time.Second, g.working(100, never, 0)) }, 38 * ms, 42 * ms},
		"the same, sampled from outside": {func(g *script) {
			g.Cost, g.Use = 3*usualCost, 700*mib
			g.run(5*time.Second, g.working(100, never, 0))
		}, 114 * ms, 126 * ms},
		"work that waits":                  {func(g *script) { g.Demand.Waiting = true; g.tick() }, demandWait, demandWait},
		"which has just gone":              {func(g *script) { g.Demand.Waiting = true; g.tick(); g.Demand.Waiting = false; g.tick() }, 4 * demandWait, 4 * demandWait},
		"Critical pressure":                {func(g *script) { g.Use = 930 * mib; g.run(5*time.Second, nil) }, pressureWait, pressureWait},
		"a heap that grows fast":           {func(g *script) { g.with(&g.Go.Objects, 100); g.tick() }, 9 * ms, 11 * ms},
		"memory outside Go that has risen": {func(g *script) { g.Use += 100 * mib; g.run(100*ms, nil) }, 45 * ms, 50 * ms},
		"extra heap, which a sudden child may need": {func(g *script) {
			g.Config.Target = bytesize.Size(500 * mib)
			g.run(2*time.Second, g.working(20, time.Second, time.Second))
		}, 50 * ms, 60 * ms},
		"work that waits, where sampling is slow": {func(g *script) { g.Cost, g.Demand.Waiting = 2*ms, true; g.run(time.Second, nil) }, 80 * ms, 80 * ms},
	} {
		g := newScript(100)
		g.run(2*time.Second, nil)
		if c.steps(g); g.Decision.Wait < c.least || g.Decision.Wait > c.most {
			t.Errorf("%s: %v, want %v to %v", name, g.Decision.Wait, c.least, c.most)
		}
	}
}

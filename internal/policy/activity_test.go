package policy

import (
	"testing"
	"time"
)

func TestTheAllocationRateRisesQuicklyAndFallsSlowlyUntilTheProgramIsQuiet(t *testing.T) {
	g := newScript(100)
	for _, c := range []struct {
		length      time.Duration
		rate        int64
		least, most float64
	}{{300 * time.Millisecond, 1000, 900, 1000}, {300 * time.Millisecond, 0, 600, 800}, {time.Second, 0, 0, 0}} {
		g.run(c.length, g.working(c.rate, never, 0))
		if rate := g.state.activity.allocationRate / mib; rate < c.least || rate > c.most {
			t.Errorf("after %v at %d MiB/s it is %.0f", c.length, c.rate, rate)
		}
	}
}

func TestAnIdleProgramSpendsNoShareOfItsCPUOnGC(t *testing.T) {
	g := newScript(100)
	g.run(10*time.Second, nil)
	g.Go.Cycles, g.Go.CollectorCPU, g.Go.ProgramCPU = 1, 50*time.Millisecond, time.Millisecond
	if share := g.tick().CollectorShare; share > 0.01 {
		t.Errorf("one collection in 10 s is a share of %.2f", share)
	}
	if g.run(2*time.Second, g.working(100, 100*time.Millisecond, 50*time.Millisecond)); g.Decision.CollectorShare < 0.3 {
		t.Errorf("at work the share is %.2f", g.Decision.CollectorShare)
	}
	if g.run(time.Second, nil); g.Decision.CollectorShare != 0 {
		t.Errorf("a second later it is still %.2f", g.Decision.CollectorShare)
	}
}

func TestAProgramOnManyCoresNeedsLessRunwayForTheSameShare(t *testing.T) {
	a := activity{cycleCost: 10 * time.Millisecond, allocationRate: 800 * mib, busyCores: 8}
	if got := a.runwayFor(0.02); got != 50*mib {
		t.Errorf("%d MiB", got/mib)
	}
}

func TestATrickleIsNotWorkThatGetsOn(t *testing.T) {
	if share := (&flow{granted: 1000, taken: 1000}).gatedShare(); share != 0 {
		t.Errorf("the gated share is %v", share)
	}
}

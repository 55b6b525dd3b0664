package policy

import (
	"slices"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	minWait      = 5 * time.Millisecond
	pressureWait = 100 * time.Millisecond
	demandWait   = 20 * time.Millisecond
	activeWait   = 250 * time.Millisecond
	maxWait      = 1500 * time.Millisecond

	// suddenRate is how fast a child process may take memory, in bytes a second, with a margin for our answer.
	suddenRate = 16 * bytesize.GiB

	// bytesPerTick keeps the cost of ticks in proportion to the work that the program does. A sample that takes longer than
	// usualCost, as one from outside does, stands for more.
	bytesPerTick = 4 * bytesize.MiB
	usualCost    = 50 * time.Microsecond

	// costFactor keeps ticks under 2.5% of a core where reading is slow, as in a sandbox.
	costFactor = 40
)

// chooseWait returns the time to the next tick. It backs off exponentially while nothing calls for a shorter one.
func (t *tick) chooseWait(all bounds, h heap, d Decision) time.Duration {
	wait := min(4*t.decision.Wait, maxWait)
	if !t.activity.resting.holds || d.Pressure == High && t.activity.sinceCycle < 4*time.Second {
		wait = min(wait, activeWait)
	}
	if t.extraHeap(h, d) > 0 {
		wait = min(wait, t.sample.Descriptors.safeWait())
	}
	if t.sample.Demand.Waiting {
		wait = min(wait, demandWait)
	}
	for i := range t.bounds {
		if pressure := &t.bounds[i].pressure; pressure.higher.holds {
			wait = minWait
		} else if pressure.lower.holds || d.Pressure == Critical {
			wait = min(wait, pressureWait)
		}
	}
	growth := 0.0
	if t.elapsed > 0 {
		growth = float64(max(increase(t.previous.Use, t.sample.Use), increase(t.previous.Own, t.sample.Own))) / t.elapsed.Seconds()
	}
	for _, b := range all {
		if b.limit == 0 || b.unenforced {
			continue
		}
		sudden := timeToFill(b.room(), suddenRate)
		if t.extra.peak == 0 || h.spare <= h.baseRunway() && d.Settings.GCPercent == DefaultGCPercent {
			// With nothing of ours to give back, a late answer is no worse than none.
			sudden = max(sudden, timeToFill(t.tickBytes(), t.activity.allocationRate))
		}
		wait = min(wait, sudden, timeToFill(b.room()/8, growth))
		if b.rising {
			wait = min(wait, timeToFill(b.room(), suddenRate))
		}
	}
	return max(wait, t.leastWait())
}

func (t *tick) tickBytes() int64 {
	return share(bytesPerTick, clamp(float64(slices.Min(t.costs[:]))/float64(usualCost), 1, 4))
}

// leastWait goes by the cheapest of the last samples, since one that was preempted says nothing about the next.
func (t *tick) leastWait() time.Duration {
	return clamp(costFactor*slices.Min(t.costs[:]), minWait, maxWait)
}

func timeToFill(bytes int64, rate float64) time.Duration {
	if rate <= 0 {
		return maxWait
	}
	return time.Duration(clamp(float64(bytes)/rate, 0, maxWait.Seconds()) * float64(time.Second))
}

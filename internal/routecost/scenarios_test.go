package routecost_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/policy"
	"github.com/headroom/headroom/internal/routecost"
)

const milli = time.Millisecond

// between makes every order of magnitude equally likely.
func between[T ~int64](random *rand.Rand, least, most T) T {
	return T(float64(least) * math.Pow(float64(most)/float64(least), random.Float64()))
}

// around returns jobs whose size and times are each within a quarter of the mean's.
func around(mean job) func(*rand.Rand) job {
	return func(random *rand.Rand) job {
		j, factor := mean, func() float64 { return 0.75 + random.Float64()/2 }
		j.wait, j.hold = time.Duration(float64(j.wait)*factor()), time.Duration(float64(j.hold)*factor())
		j.bytes = int64(float64(j.bytes) * factor())
		return j
	}
}

// fills returns the rate at which jobs would take 200 MiB.
func fills(j job) float64 { return 200 * mib / float64(j.bytes) / (j.wait + j.hold).Seconds() }

func light(wait, lasts time.Duration, rate float64) traffic {
	return traffic{route: "light", lasts: lasts, rate: rate, job: around(job{wait: wait, bytes: 4 * kib})}
}

func forSeeds(t *testing.T, n uint64, test func(t *testing.T, seed uint64, random *rand.Rand)) {
	for seed := range n {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed, rand.New(rand.NewPCG(seed, 99))) })
	}
}

func TestAColdOverloadIsShedAndSparesTheCheapRoute(t *testing.T) {
	forSeeds(t, 12, func(t *testing.T, seed uint64, random *rand.Rand) {
		const lasts = 8 * time.Second
		mean := job{bytes: between[int64](random, 3*mib, 8*mib), hold: between(random, 300*milli, time.Second)}
		if seed%2 == 0 {
			mean.wait = between(random, 50*milli, time.Second)
		}
		var got []outcome
		p := simulate(t, 16*mib, 0, func(p *process) {
			got = p.offer(seed, traffic{route: "report", lasts: lasts, rate: 10 * fills(mean), job: around(mean)}, light(5*milli, lasts, 100))
		})
		useful := float64(got[0].served) / lasts.Seconds() / fills(mean)
		if p.killed || p.starved || useful < 0.55 || got[1].refused > 0 {
			t.Errorf("%+v: killed %v, starved %v, %.2f of what fits, %+v", mean, p.killed, p.starved, useful, got)
		}
	})
}

func TestWhatFitsIsServed(t *testing.T) {
	for name, c := range map[string]struct {
		static, garbage int64
		rate            float64
		mean            job
	}{
		"slow and cheap, beside garbage":     {16 * mib, 200 * mib, 300, job{wait: 800 * milli, bytes: 4 * kib}},
		"long polls":                         {16 * mib, 0, 200, job{wait: 15 * time.Second, bytes: 4 * kib}},
		"much garbage and little held":       {16 * mib, 0, 100, job{hold: 400 * milli, bytes: 100 * kib, garbage: 4 * mib}},
		"a long wait and a brief peak":       {16 * mib, 0, 100, job{wait: 600 * milli, hold: 10 * milli, bytes: mib}},
		"a server at 93% of its limit":       {238 * mib, 0, 50, job{wait: 5 * milli, bytes: 4 * kib}},
		"brief and large, in random bunches": {16 * mib, 0, 70, job{hold: 80 * milli, bytes: 12 * mib}},
		"reports that take a third of all":   {16 * mib, 0, 40, job{wait: 200 * milli, hold: 300 * milli, bytes: 4 * mib}},
	} {
		t.Run(name, func(t *testing.T) {
			c.mean.heeds = true // so that one that is taken back counts as refused
			forSeeds(t, 3, func(t *testing.T, seed uint64, _ *rand.Rand) {
				var got outcome
				p := simulate(t, c.static, c.garbage, func(p *process) {
					got = p.offer(seed, traffic{route: "a", lasts: 5 * time.Second, rate: c.rate, job: around(c.mean)})[0]
				})
				if p.killed || got.refused > 0 || got.longestWait > 3*time.Second {
					t.Errorf("killed %v, %+v", p.killed, got)
				}
			})
		})
	}
}

func TestTakingBackSavesWhatCannotBeForeseen(t *testing.T) {
	for name, c := range map[string]struct {
		rate float64
		mean job
	}{
		"memory after a very long wait": {40, job{wait: 4 * time.Second, hold: 1500 * milli, bytes: 8 * mib}},
		"a route that turns expensive":  {100, job{wait: 300 * milli, grow: 500 * milli, hold: 300 * milli, bytes: 8 * mib}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, c.mean.heeds = range []bool{false, true} {
				p := simulate(t, 16*mib, 0, func(p *process) {
					if c.mean.grow > 0 {
						p.offer(1, light(time.Second, 4*time.Second, 100))
					}
					p.offer(2, traffic{route: "light", lasts: 6 * time.Second, rate: c.rate, job: around(c.mean)})
				})
				if p.killed == c.mean.heeds || (p.takenBack > 0) != c.mean.heeds {
					t.Errorf("%+v: killed %v, with %d taken back", c.mean, p.killed, p.takenBack)
				}
			}
		})
	}
}

func TestALearntRouteDoesNotWait(t *testing.T) {
	simulate(t, 16*mib, 0, func(p *process) {
		p.offer(1, light(300*milli, 2*time.Second, 10))
		if got := p.offer(2, light(300*milli, 50*milli, 1500))[0]; got.refused > 0 || got.longestWait > 0 {
			t.Errorf("%+v", got)
		}
	})
}

func TestQuickRequestsDoNotVouchForSlowOnesOfTheirRoute(t *testing.T) {
	forSeeds(t, 4, func(t *testing.T, seed uint64, _ *rand.Rand) {
		p := simulate(t, 16*mib, 0, func(p *process) {
			p.offer(seed, light(3*milli, time.Second, 200))
			other := light(10*milli, 3*time.Second, 200)
			other.route = "other"
			p.offer(seed, other, traffic{route: "light", lasts: 3 * time.Second, rate: 300, job: around(job{wait: 400 * milli, hold: 400 * milli, bytes: 4 * mib})})
		})
		if p.killed {
			t.Errorf("%d MiB was live", p.peakLive/mib)
		}
	})
}

func TestBackgroundGarbageIsNoCost(t *testing.T) {
	simulate(t, 16*mib, 200*mib, func(p *process) {
		time.Sleep(time.Second)
		p.offer(1, light(500*milli, 5*time.Second, 4))
		if cost := p.cost("light"); cost > mib { // it would be 50 MiB
			t.Errorf("%d KiB", cost/kib)
		}
	})
}

func TestACostIsLearntAndFallsAgain(t *testing.T) {
	simulate(t, 16*mib, 0, func(p *process) {
		p.offer(1, traffic{route: "light", lasts: 5 * time.Second, rate: 10, job: around(job{hold: 200 * milli, bytes: 16 * mib})})
		if cost := p.cost("light"); cost < 12*mib || cost > 24*mib {
			t.Errorf("%d MiB, for 16", cost/mib)
		}
		p.offer(2, light(200*milli, 10*time.Second, 10))
		if cost := p.cost("light"); cost > mib {
			t.Errorf("%d KiB, for 4", cost/kib)
		}
	})
}

func TestAFirstRequestThatFillsACacheDoesNotShutItsRoute(t *testing.T) {
	simulate(t, 16*mib, 0, func(p *process) {
		p.request("light", job{bytes: 150 * mib, hold: 100 * milli, leaks: true})
		if got := p.offer(1, light(5*milli, 3*time.Second, 20))[0]; got.refused > 0 {
			t.Errorf("%+v", got)
		}
	})
}

func TestALeakIsNotHiddenByACheapRoute(t *testing.T) {
	forSeeds(t, 3, func(t *testing.T, seed uint64, random *rand.Rand) {
		const lasts = policy.StuckAfter + 15*time.Second
		mean := job{bytes: between[int64](random, 8*mib, 32*mib), hold: 10 * milli, leaks: true}
		p := simulate(t, 16*mib, 0, func(p *process) {
			p.offer(seed, traffic{route: "main", lasts: lasts, rate: 5, job: around(mean)}, light(milli, lasts, 2))
		})
		if !p.starved && !p.killed {
			t.Error("the outage goes on")
		}
	})
}

func TestRequestsThatFollowEachOtherAreNotAddedUp(t *testing.T) {
	var m routecost.Model
	var route routecost.Route
	const size = 64 * mib
	now := time.Second
	for i := range int64(40) { // no collection is noticed, as when several end between two measurements
		var run routecost.Run
		m.Allocated(i*size, now)
		m.Begin(&run, &route, 1, false, now)
		if now += milli; i%8 == 0 {
			now += 40 * milli
		}
		m.Allocated((i+1)*size, now)
		m.End(&run, false, now)
	}
	if verdict, cost := m.Judge(routecost.Request{Route: &route, Weight: 1}, 2*size); verdict != routecost.Fits || cost != size {
		t.Errorf("verdict %d at %d MiB, for 64", verdict, cost/mib)
	}
}

func TestAnEstimateBeyondWhatAnyRequestAllocatedDoesNotShutItsRoute(t *testing.T) {
	var m routecost.Model
	var route routecost.Route
	const size = 64 * mib
	for i := range int64(3) {
		var run routecost.Run
		now := time.Duration(i) * time.Second
		m.Allocated(i*size, now)
		m.Begin(&run, &route, 1, false, now)
		m.Allocated((i+1)*size, now+200*milli)
		m.Measured(2*size, 0, true) // the last request's garbage is found too
		m.End(&run, false, now+200*milli)
		m.Measured(0, 0, true)
	}
	for ceiling, want := range map[int64]routecost.Verdict{size * 3 / 2: routecost.Fits, size * 3 / 4: routecost.Hopeless} {
		if verdict, cost := m.Judge(routecost.Request{Route: &route, Weight: 1}, ceiling); verdict != want {
			t.Errorf("in %d MiB: verdict %d at %d MiB, want %d", ceiling/mib, verdict, cost/mib, want)
		}
	}
}

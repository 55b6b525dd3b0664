package routecost_test

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestASlowCheapRouteIsNotRefusedForAnother(t *testing.T) {
	for _, wait := range []time.Duration{800 * milli, 2 * time.Second, 5 * time.Second} {
		t.Run(wait.String(), func(t *testing.T) {
			forSeeds(t, 2, func(t *testing.T, seed uint64, _ *rand.Rand) {
				const lasts = 6 * time.Second
				var got []outcome
				p := simulate(t, 16*mib, 0, func(p *process) {
					got = p.offer(seed, light(wait, lasts, 100), traffic{route: "report", lasts: lasts, rate: 15, job: around(job{hold: 400 * milli, bytes: 6 * mib, heeds: true})})
				})
				if p.killed || got[0].refused+got[1].refused > 0 {
					t.Errorf("killed %v, %+v", p.killed, got)
				}
			})
		})
	}
}

func TestANewSlowRouteAndALearntOneLeaveEachOtherAlone(t *testing.T) {
	for name, c := range map[string]struct {
		report job
		slow   traffic
	}{
		"brief reports": {job{hold: 190 * milli, bytes: 4 * mib}, light(4*time.Second, 8*time.Second, 20)},
		"large reports": {job{wait: 160 * milli, hold: 480 * milli, bytes: 10 * mib}, light(1500*milli, 8*time.Second, 100)},
	} {
		t.Run(name, func(t *testing.T) {
			forSeeds(t, 4, func(t *testing.T, seed uint64, _ *rand.Rand) {
				c.slow.after = 4 * time.Second
				var got []outcome
				p := simulate(t, 16*mib, 0, func(p *process) {
					got = p.offer(seed, c.slow, traffic{route: "report", lasts: 12 * time.Second, rate: fills(c.report) / 3, job: around(c.report)})
				})
				if p.killed || got[0].refused+got[1].refused > 0 || got[1].longestWait > time.Second {
					t.Errorf("killed %v, %+v", p.killed, got)
				}
			})
		})
	}
}

func TestASlowCheapRouteThatStartsInAnOverloadIsCleared(t *testing.T) {
	forSeeds(t, 3, func(t *testing.T, seed uint64, _ *rand.Rand) {
		mean := job{hold: 340 * milli, bytes: 9 * mib}
		first, later := light(700*milli, 15*time.Second, 40), light(700*milli, 5*time.Second, 40)
		later.after = first.lasts
		var got []outcome
		p := simulate(t, 16*mib, 0, func(p *process) {
			got = p.offer(seed, traffic{route: "report", lasts: 20 * time.Second, rate: 3 * fills(mean), job: around(mean)}, first, later)
		})
		if p.killed || got[2].refused > 0 {
			t.Errorf("killed %v, %+v", p.killed, got)
		}
	})
}

func TestARouteThatHidesBehindAnotherIsNotLetInAllAtOnce(t *testing.T) {
	forSeeds(t, 6, func(t *testing.T, seed uint64, _ *rand.Rand) {
		const lasts = 5 * time.Second
		known, hidden := job{hold: 260 * milli, bytes: 6 * mib}, job{wait: 350 * milli, hold: 350 * milli, bytes: 2560 * kib}
		p := simulate(t, 16*mib, 0, func(p *process) {
			p.offer(seed,
				traffic{route: "known", lasts: lasts, rate: fills(known) / 3, job: around(known)},
				traffic{route: "hidden", lasts: lasts, rate: 5 * fills(hidden), job: around(hidden)})
		})
		if p.killed {
			t.Errorf("%d MiB was live", p.peakLive/mib)
		}
	})
}

func TestABusyCheapRouteDoesNotCoverForAnExpensiveOne(t *testing.T) {
	forSeeds(t, 12, func(t *testing.T, seed uint64, _ *rand.Rand) {
		const lasts = 4 * time.Second
		mean := job{wait: 250 * milli, hold: 370 * milli, bytes: 7 * mib}
		var got []outcome
		p := simulate(t, 16*mib, 0, func(p *process) {
			got = p.offer(seed, traffic{route: "report", lasts: lasts, rate: 10 * fills(mean), job: around(mean)}, light(270*milli, lasts, 200))
		})
		if p.killed || got[1].refused > 0 {
			t.Errorf("killed %v, %+v", p.killed, got)
		}
	})
}

// Both routes start together and take about as long, so the cheap one is at first taken for the expensive one.
func TestALateRouteIsNotMistakenForASlowCheapOne(t *testing.T) {
	for _, c := range []struct {
		report job
		wait   time.Duration
	}{
		{job{wait: 434 * milli, hold: 223 * milli, bytes: 3 * mib}, 767 * milli},
		{job{wait: 461 * milli, hold: 183 * milli, bytes: 2700 * kib}, 1175 * milli},
		{job{wait: 499 * milli, hold: 179 * milli, bytes: 6750 * kib}, 630 * milli},
	} {
		forSeeds(t, 4, func(t *testing.T, seed uint64, _ *rand.Rand) {
			const lasts = 5 * time.Second
			p := simulate(t, 16*mib, 0, func(p *process) {
				p.offer(seed, traffic{route: "report", lasts: lasts, rate: 10 * fills(c.report), job: around(c.report)}, light(c.wait, lasts, 200))
			})
			if p.killed {
				t.Errorf("%+v: %d MiB was live", c, p.peakLive/mib)
			}
		})
	}
}

func TestAHushClearsASlowCheapRouteWithinSeconds(t *testing.T) {
	forSeeds(t, 4, func(t *testing.T, seed uint64, _ *rand.Rand) {
		const lasts = 8 * time.Second
		mean := job{hold: 400 * milli, bytes: 8 * mib}
		var got []outcome
		p := simulate(t, 16*mib, 0, func(p *process) {
			got = p.offer(seed, traffic{route: "report", lasts: lasts, rate: 10 * fills(mean), job: around(mean)}, light(1200*milli, lasts, 200))
		})
		if p.killed || got[1].refused > got[1].served/3 {
			t.Errorf("killed %v, %+v", p.killed, got)
		}
	})
}

// Each route comes to hold half of the memory by the estimates, so neither seems blamed for the other. In one draw the
// collections' proof goes to the cheap route, and it stays refused: a hush must not clear a proved cost, which a pool may hide.
func TestASlowCheapRouteThatLooksLikeAnExpensiveOneIsCleared(t *testing.T) {
	const lasts = 8 * time.Second
	mean, starved := job{hold: 690 * milli, bytes: 15 * mib}, 0
	forSeeds(t, 6, func(t *testing.T, seed uint64, _ *rand.Rand) {
		var got []outcome
		p := simulate(t, 16*mib, 0, func(p *process) {
			got = p.offer(seed, traffic{route: "report", lasts: lasts, rate: 10 * fills(mean), job: around(mean)}, light(725*milli, lasts, 200))
		})
		if p.killed {
			t.Errorf("%d MiB was live", p.peakLive/mib)
		}
		if got[1].refused > got[1].served {
			starved++
		}
	})
	if starved > 1 {
		t.Errorf("most cheap requests were refused in %d draws of 6", starved)
	}
}

package routecost_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

var starts = flag.Int("starts", 2, "how many of each kind TestColdStarts draws")

// A coldStart is a kind of overload that a new process meets, beside a cheap route.
type coldStart struct {
	name                 string
	late, two, slowCheap bool
}

// draw returns the routes' traffic, with the cheap one second.
func (c coldStart) draw(seed uint64, heeds bool) []traffic {
	const lasts = 8 * time.Second
	random := rand.New(rand.NewPCG(seed, 77))
	overloaded := func(route string, times float64, late bool) traffic {
		mean := job{hold: between(random, 300*milli, 1000*milli), bytes: between[int64](random, 2*mib, 16*mib), heeds: heeds}
		if late {
			mean.wait, mean.hold = between(random, 100*milli, 1000*milli), mean.hold/2
		}
		return traffic{route: route, lasts: lasts, rate: times * fills(mean), job: around(mean)}
	}
	report, wait := overloaded("report", 8, c.late), between(random, 300*milli, 2000*milli)
	if !c.slowCheap {
		wait = between(random, milli, 50*milli)
	}
	routes := []traffic{report, light(wait, lasts, 200)}
	if c.two {
		routes = append(routes, overloaded("other", 4, seed%2 == 0))
	}
	return routes
}

func TestColdStarts(t *testing.T) {
	for _, c := range []coldStart{
		{name: "late and slow", late: true, slowCheap: true},
		{name: "two and quick", two: true},
		{name: "two and slow", two: true, slowCheap: true},
	} {
		for _, heeds := range []bool{true, false} {
			t.Run(fmt.Sprint(c.name, ", heeds ", heeds), func(t *testing.T) {
				kills, served := 0, 0.0
				for seed := uint64(100); seed < uint64(100+*starts); seed++ {
					var got []outcome
					if simulate(t, 16*mib, 0, func(p *process) { got = p.offer(seed, c.draw(seed, heeds)...) }).killed {
						kills++
					} else {
						served += float64(got[1].served) / float64(got[1].served+got[1].refused)
					}
				}
				t.Logf("%d kills in %d; otherwise %.0f%% of cheap requests served", kills, *starts, 100*served/float64(*starts-kills))
				if heeds && kills > *starts/50 {
					t.Error("more than 1 in 50 was killed")
				}
			})
		}
	}
}

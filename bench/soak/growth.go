package main

import (
	"fmt"

	"github.com/headroom/headroom/internal/testenv/harness"
)

const fewestReadings = 5

// A gauge is one figure of a reading, and how far it may rise over the long life.
type gauge struct {
	name, unit string
	decimals   int
	allowed    float64
	of         func(reading) float64
}

var gauges = []gauge{
	{"live heap", " MiB", 1, 4, func(r reading) float64 { return float64(r.live) / mib }},
	{"resident memory", " MiB", 1, 8, func(r reading) float64 { return float64(r.resident) / mib }},
	{"goroutines", "", 0, 2, func(r reading) float64 { return float64(r.goroutines) }},
	{"descriptors", "", 0, 2, func(r reading) float64 { return float64(r.descriptors) }},
}

// judge goes by medians, so that one odd probe neither makes a leak nor hides one. The trend finds a steady leak at its
// full size; early against late finds a step, or a leak that began near the end.
func (g gauge) judge(h history) harness.Verdict {
	target, n := fmt.Sprintf("growth in %s: at most %g%s", g.name, g.allowed, g.unit), len(h.readings)
	if n < fewestReadings {
		return h.judge(target, false, "only %d probes", n).If(false)
	}
	var slopes []float64
	for _, r := range h.readings {
		var toOthers []float64
		for _, other := range h.readings {
			if other.at != r.at {
				toOthers = append(toOthers, (g.of(other)-g.of(r))/(other.at-r.at).Seconds())
			}
		}
		slopes = append(slopes, harness.Summarise(toOthers).Median)
	}
	ends := max(3, n/8)
	early, late := g.median(h.readings[:ends]), g.median(h.readings[n-ends:])
	trend := harness.Summarise(slopes).Median * (h.readings[n-1].at - h.readings[0].at).Seconds()
	return h.judge(target, max(late-early, trend) <= g.allowed,
		"%.*f early, %.*f late, trend %+.*f%s, over %d probes", g.decimals, early, g.decimals, late, g.decimals, trend, g.unit, n)
}

func (g gauge) median(readings []reading) float64 {
	var values []float64
	for _, r := range readings {
		values = append(values, g.of(r))
	}
	return harness.Summarise(values).Median
}

//go:build linux

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/bytesize"
)

type results struct {
	plan
	ours, theirs []run
	upload       run
}

func summarise(runs []run, figure func(run) float64) trial.Summary {
	var values []float64
	for _, r := range runs {
		values = append(values, figure(r))
	}
	slices.Sort(values)
	n := len(values)
	return trial.Summary{N: n, Min: values[0], Median: (values[n/2] + values[(n-1)/2]) / 2, Max: values[n-1]}
}

// residentIn is the most memory in one quarter of a run, counting from 0.
func (r run) residentIn(quarter int) float64 {
	return slices.Max(r.resident[quarter*len(r.resident)/4 : (quarter+1)*len(r.resident)/4])
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

type column struct {
	name     string
	decimals int
	figure   func(run) float64
}

var percentiles = []column{
	{"p50", 2, func(r run) float64 { return milliseconds(r.p50) }},
	{"p90", 2, func(r run) float64 { return milliseconds(r.p90) }},
	{"p99", 2, func(r run) float64 { return milliseconds(r.p99) }},
}

func (r results) write(out io.Writer) error {
	tables := output.NewTables(out, output.ThisHost())
	tables.Header("Figure", "headroom load", "vegeta attack")
	rows := []column{
		{"requests a second", 1, func(r run) float64 { return r.rate }},
		{"requests that arrived", 0, func(r run) float64 { return r.arrived }},
		{"MiB resident, second quarter", 1, func(r run) float64 { return r.residentIn(1) }},
		{"MiB resident, last quarter", 1, func(r run) float64 { return r.residentIn(3) }},
	}
	for _, c := range percentiles {
		rows = append(rows, column{c.name + ", ms", c.decimals, c.figure})
	}
	for _, c := range rows {
		tables.Row(c.name, output.Figure(summarise(r.ours, c.figure), c.decimals), output.Figure(summarise(r.theirs, c.figure), c.decimals))
	}
	tables.Verdicts(r.verdicts())
	return tables.Flush()
}

func (r results) verdicts() (verdicts []target.Verdict) {
	workload := fmt.Sprintf("%d a second for %v", r.rate, r.duration)
	add := func(name string, met bool, format string, args ...any) {
		verdicts = append(verdicts, target.Verdict{Target: name, Workload: workload, Figure: fmt.Sprintf(format, args...), Status: target.MetIf(met)})
	}
	asked := float64(r.rate)
	off := summarise(r.ours, func(one run) float64 {
		return 100 * max(math.Abs(one.rate/asked-1), math.Abs((one.arrived-one.failed)/(asked*r.duration.Seconds())-1))
	})
	add("the rate within 1%, by its own count and the server's", off.Max <= 1, "%.2f%% off at worst", off.Max)
	for _, c := range percentiles {
		ratio := summarise(r.ours, c.figure).Median / summarise(r.theirs, c.figure).Median
		add(c.name+" within 5% of vegeta's", math.Abs(ratio-1) <= 0.05, "%.3f times", ratio)
	}
	growth := summarise(r.ours, func(one run) float64 { return one.residentIn(3) - one.residentIn(1) })
	add("under 2 MiB more in the last quarter than in the second", growth.Max < 2, "%+.1f MiB at worst", growth.Max)
	allocated := summarise(r.ours, func(one run) float64 { return one.allocated / bytesize.KiB })
	add("finds the handler's 32 KiB, and under 4 KiB for net/http", allocated.Min >= 32 && allocated.Max < 36, "%s KiB a request", output.Figure(allocated, 1))

	workload = "one upload of " + bytesize.Format(r.upload.sent)
	peak := slices.Max(append(r.upload.resident, 0))
	add("an upload is streamed, in under 32 MiB", r.upload.failed == 0 && peak > 0 && peak < 32, "%.1f MiB", peak)
	return verdicts
}

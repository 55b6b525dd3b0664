package workload

import (
	"runtime"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
)

var idle = Workload{
	Name:  "idle",
	About: "sleeps for five seconds, to show what a peer costs by being there",
	Kind:  Idle,
	Limit: 256 * mib,
	Runs:  3,
	run:   runIdle,
}

func runIdle(p *process) error {
	second := time.Duration(p.scaled(1000)) * time.Millisecond
	p.meter.StopSampling()
	time.Sleep(second) // starting is measured apart

	// Unlike runtime/metrics, ReadMemStats counts every last allocation.
	var before, after runtime.MemStats
	p.meter.RestartClock()
	runtime.ReadMemStats(&before)
	time.Sleep(5 * second)
	runtime.ReadMemStats(&after)
	p.meter.StopClock()
	p.meter.Record(func(r *meter.Report) { r.IdleAllocations = int64(after.Mallocs - before.Mallocs) })
	return nil
}

package workload

import (
	"math"
	"runtime"
	"time"
)

var idle = Workload{
	Name:  "idle",
	About: "sleeps for six seconds, to show what a peer costs by being there",
	Kind:  Idle,
	Limit: 256 * mib,
	Runs:  3,
	run:   runIdle,
}

func runIdle(p *process) error {
	second := time.Duration(p.scaled(1000)) * time.Millisecond
	p.meter.StopSampling()
	time.Sleep(second) // starting is measured apart

	// The runtime itself allocates now and then, for a new thread or a timer.
	// What a tick allocates recurs, so it shows even in the quietest window.
	fewest := uint64(math.MaxInt64)
	var before, after runtime.MemStats
	p.meter.RestartClock()
	runtime.ReadMemStats(&after) // unlike runtime/metrics, it counts every last allocation
	for range 3 {
		before = after
		time.Sleep(2 * second)
		runtime.ReadMemStats(&after)
		fewest = min(fewest, after.Mallocs-before.Mallocs)
	}
	p.meter.StopClock()
	p.meter.RecordFigure(IdleAllocations, float64(fewest))
	return nil
}

package workload

import (
	"time"

	"github.com/headroom/headroom/bench/internal/documents"
)

var quietHeap = Workload{
	Name:  "quiet",
	About: "the busy workload and then ten idle seconds, to see what memory is kept",
	Kind:  Quiet,
	Limit: busyHeap.Limit,
	Runs:  1,
	run:   runQuietHeap,
}

func runQuietHeap(p *process) error {
	store := documents.New(p.scaled(busyLive))
	if err := store.Serve(p.scaled(busyRequests)); err != nil {
		return err
	}
	p.meter.StopClock()
	time.Sleep(time.Duration(p.scaled(10_000)) * time.Millisecond)
	p.meter.RecordFigure(WhenIdle, float64(p.meter.Memory().Use.Total)/mib)
	return store.Serve(1) // the store was live throughout
}

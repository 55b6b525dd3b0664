package workload

import "github.com/headroom/headroom/bench/internal/documents"

var busyHeap = Workload{
	Name:  "busy",
	About: "20 MiB of small linked objects, replaced as fast as two workers can",
	Kind:  Busy,
	Limit: 512 * mib,
	run:   runBusyHeap,
}

const (
	busyLive     = 20 * mib
	busyRequests = 200_000
)

func runBusyHeap(p *process) error {
	return documents.New(p.scaled(busyLive)).Serve(p.scaled(busyRequests))
}

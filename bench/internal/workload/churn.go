package workload

import (
	"github.com/headroom/headroom/bench/internal/documents"
	"github.com/headroom/headroom/bench/internal/workers"
)

// Beside busy, which spends most of its time rendering, this does little but allocate. The two bracket what a larger
// heap can save.
var churningHeap = Workload{
	Name:  "churn",
	About: "20 MiB of small linked objects stay, while short-lived ones are made as fast as two workers can",
	Kind:  Busy,
	Limit: busyHeap.Limit,
	run:   runChurn,
}

const churnRequests = 400_000

func runChurn(p *process) error {
	store := documents.New(p.scaled(busyLive))
	return workers.Run(func(w int) error {
		return store.Copy(w, p.scaled(churnRequests)/workers.Count)
	})
}

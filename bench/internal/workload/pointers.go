package workload

import (
	"fmt"

	"github.com/headroom/headroom/bench/internal/documents"
)

// pointerHeap is the hard case: each collection is dear and frees little.
func pointerHeap(percentLive int) Workload {
	const limit = 256 * mib
	return Workload{
		Name:  fmt.Sprintf("pointers-%d", percentLive),
		About: fmt.Sprintf("small linked objects fill %d%% of the limit, and are replaced at random", percentLive),
		Limit: limit,
		Runs:  3,
		run: func(p *process) error {
			return documents.New(p.scaled(limit / 100 * percentLive)).Serve(p.scaled(60_000))
		},
	}
}

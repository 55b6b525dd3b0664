package stage_test

import (
	"context"
	"fmt"

	"github.com/headroom/headroom/bench/inflight/internal/stage"
	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
)

func ExampleCompare() {
	burst, _ := work.Find("burst")
	plan := stage.Plan{Workloads: []work.Workload{burst}, Peers: []peer.Peer{peer.Default}, Runs: 2}
	all, err := stage.Compare(context.Background(), plan, func(context.Context, stage.Case) (trial.Trial, error) {
		return trial.Trial{Outcome: trial.Killed}, nil // InDocker gives the real thing.
	})
	fmt.Println(all[0].Peer, all[0].Count(trial.Killed), err)
	// Output: default 2 <nil>
}

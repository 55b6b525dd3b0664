package judge_test

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/bench/inflight/internal/judge"
	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/trial"
)

func ExampleAll() {
	killed := slices.Repeat([]trial.Trial{{Outcome: trial.Killed}}, work.BurstRuns)
	verdicts := judge.All([]trial.Series{{Workload: "burst", Peer: "reserve", Trials: killed}})
	fmt.Println(verdicts[0].Status)
	// Output: MISSED
}

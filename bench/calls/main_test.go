package main

import (
	"testing"

	"github.com/headroom/headroom/internal/testenv/harness"
)

func TestRoundsAreJoinedAndJudged(t *testing.T) {
	var r harness.Results
	for _, ns := range []string{"12.5", "13.5"} {
		read(&r, "BenchmarkBuffer/size=1/way=bufpool-2 \t 100 \t "+ns+" ns/op\t 0 allocs/op\nBenchmarkBuffer/size=1/way=sync.Pool-2 \t 100 \t 10 ns/op\nPASS\n")
	}
	judge(&r)
	if len(r.Targets) != 1 || r.Targets[0].Workload != "Buffer/size=1, -cpu 2, bufpool" || r.Targets[0].Figure != "1.30 of sync.Pool" || r.Targets[0].Status != harness.Missed {
		t.Errorf("got %+v", r.Targets)
	}
}

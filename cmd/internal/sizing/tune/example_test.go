package tune_test

import (
	"context"
	"fmt"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

func ExampleSearch() {
	runner := newMachine(program{live: 200, allocated: 4000, work: 10, markCost: 0.0002}, 0, 1)
	options := tune.DefaultOptions()
	options.Limits = []int64{256 << 20, 384 << 20, 512 << 20}

	report := tune.Search(context.Background(), runner, options)
	fmt.Println(report.Recommendation.Setting)
	// Output: 384 MiB with GOMEMLIMIT=345MiB GOGC=100
}

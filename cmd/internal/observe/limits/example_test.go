package limits_test

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/observe/limits"
	"github.com/headroom/headroom/internal/config"
)

func ExampleExplain() {
	report, err := limits.Explain("../../../../cgroup/testdata/container", config.Default(), func(string) string { return "" })
	fmt.Println(report.Limit>>20, report.Source, report.Governor.MemoryLimit>>20, err)
	// Output: 512 cgroup-v2 246 <nil>
}

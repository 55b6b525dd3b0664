package measure_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/measure"
)

func Example() {
	sampler, err := measure.Open("../../cgroup/testdata/container")
	defer sampler.Close()
	reading, readErr := sampler.Read()
	fmt.Println(reading.Sample.Use>>20, "of", reading.Sample.Limit>>20, "MiB", err, readErr)
	// Output: 240 of 512 MiB <nil> <nil>
}

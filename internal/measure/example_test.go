package measure_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/measure"
)

func Example() {
	sampler, err := measure.Open("../../cgroup/testdata/container")
	reading, readErr := sampler.Read()
	sampler.Close()
	fmt.Println(reading.Sample.Use>>20, "of", reading.Sample.Limit>>20, "MiB", err, readErr)
	// Output: 240 of 512 MiB <nil> <nil>
}

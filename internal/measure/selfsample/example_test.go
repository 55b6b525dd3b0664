package selfsample_test

import (
	"fmt"
	"time"

	"github.com/headroom/headroom/internal/measure/selfsample"
)

func Example() {
	meter := selfsample.Open(time.Now())
	defer meter.Close()
	sample, _, err := meter.Read()
	fmt.Println(sample.Go > 0, sample.Heap > 0, sample.Goroutines > 0, err)
	// Output: true true true <nil>
}

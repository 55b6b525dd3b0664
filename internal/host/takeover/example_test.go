package takeover_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/host/takeover"
)

func ExampleStack() {
	var starts takeover.Stack[string]
	handOver := func(to *string) {
		if to == nil {
			to = new("nobody")
		}
		fmt.Println(*to, "is in charge")
	}
	stopAuto := starts.Push(new("auto"), handOver)
	stopMain := starts.Push(new("main"), handOver)
	stopTest := starts.Push(new("a test"), handOver)
	stopMain() // It is not in charge, so nothing changes.
	stopTest()
	stopTest()
	stopAuto()
	// Output:
	// auto is in charge
	// main is in charge
	// a test is in charge
	// auto is in charge
	// nobody is in charge
}

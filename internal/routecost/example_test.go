package routecost_test

import (
	"fmt"
	"time"

	"github.com/headroom/headroom/internal/routecost"
)

func Example() {
	var model routecost.Model
	var route routecost.Route
	var run routecost.Run
	model.Begin(&run, &route, 1, false, 0)
	model.Allocated(8<<20, time.Second)
	model.End(&run, false, time.Second)
	fmt.Println(route.Cost(1)>>20, "MiB")
	// Output: 8 MiB
}

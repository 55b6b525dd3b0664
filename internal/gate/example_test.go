package gate_test

import (
	"context"
	"fmt"

	"github.com/headroom/headroom/internal/gate"
	"github.com/headroom/headroom/internal/policy"
)

// still is the governor of a process in which nothing changes.
type still struct{}

func (still) Measure()         {}
func (still) Wake()            {}
func (still) Allocated() int64 { return 0 }

func Example() {
	g := gate.New()
	g.Attach(still{}, false)
	mark, _ := g.Begin()
	g.Update(mark, gate.Measurement{Room: policy.Room{Bounded: true, Capacity: 1000, Unused: 900, Heap: 900, BeforeCritical: 800}})

	first, _ := g.TryAcquire(context.Background(), 500)
	_, err := g.TryAcquire(context.Background(), 500)
	fmt.Println(err)
	first.Release()
	_, err = g.TryAcquire(context.Background(), 500)
	fmt.Println(err)
	// Output:
	// headroom: no room under the memory limit
	// <nil>
}

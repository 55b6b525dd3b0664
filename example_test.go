package headroom_test

import (
	"fmt"
	"log"

	"github.com/headroom/headroom"
)

func ExampleStart() {
	stop, err := headroom.Start(headroom.Options{Limit: 256 << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer stop()

	state := headroom.Current()
	fmt.Println(state.Limit>>20, "MiB; pressure is", state.Pressure)
	// Output: 256 MiB; pressure is normal
}

// A cache that sizes itself by the pressure.
func ExampleOnPressure() {
	entries := map[headroom.Pressure]int{headroom.Normal: 10_000, headroom.High: 1_000, headroom.Critical: 0}
	resize := make(chan int, 1)

	cancel := headroom.OnPressure(func(state headroom.State) { resize <- entries[state.Pressure] })
	defer cancel()

	fmt.Println("keep", <-resize, "entries")
	// Output: keep 10000 entries
}

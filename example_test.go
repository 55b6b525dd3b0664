package headroom_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"sync"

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

// Jobs that start as memory allows, however many there are.
func ExampleReserve() {
	stop, err := headroom.Start(headroom.Options{Limit: 1 << 30}) // or import package auto
	if err != nil {
		log.Fatal(err)
	}
	defer stop()

	var jobs sync.WaitGroup
	for _, size := range []int64{1 << 20, 2 << 30, 4 << 20} {
		release, err := headroom.Reserve(context.Background(), size)
		if err != nil {
			fmt.Println(size>>20, "MiB can never fit:", errors.Is(err, headroom.ErrTooLarge))
			continue
		}
		jobs.Go(func() {
			defer release()
			sha256.Sum256(make([]byte, size))
		})
	}
	jobs.Wait()
	// Output: 2048 MiB can never fit: true
}

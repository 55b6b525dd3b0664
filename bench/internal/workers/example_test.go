package workers_test

import (
	"fmt"

	"github.com/headroom/headroom/bench/internal/workers"
)

func ExampleRunMany() {
	squares := make([]int, 4)
	err := workers.RunMany(len(squares), func(worker int) error {
		squares[worker] = worker * worker
		return nil
	})
	fmt.Println(squares, err)
	// Output: [0 1 4 9] <nil>
}

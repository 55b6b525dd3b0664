//go:build unix

package offheap_test

import (
	"fmt"
	"log"

	"github.com/headroom/headroom/bench/internal/offheap"
)

func ExampleMap() {
	memory, unmap, err := offheap.Map(1 << 20)
	if err != nil {
		log.Fatal(err)
	}
	memory[0] = 1
	fmt.Println(len(memory), unmap())
	// Output: 1048576 <nil>
}

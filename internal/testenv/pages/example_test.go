//go:build unix

package pages_test

import (
	"fmt"
	"log"

	"github.com/headroom/headroom/internal/testenv/pages"
)

func ExampleMap() {
	memory, unmap, err := pages.Map(1 << 20)
	if err != nil {
		log.Fatal(err)
	}
	memory[0] = 1
	fmt.Println(len(memory), unmap())
	// Output: 1048576 <nil>
}

package work_test

import (
	"fmt"

	"github.com/headroom/headroom/share/internal/bench/work"
)

func ExampleFile_Name() {
	fmt.Println(work.File{Seed: 7, Size: 1000}.Name())
	// Output: 7-1000.bin
}

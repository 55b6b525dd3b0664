package cgroup_test

import (
	"fmt"

	"github.com/headroom/headroom/cgroup"
)

func Example() {
	reader, err := cgroup.Open("testdata/container") // "" reads this machine's own files
	if err != nil {
		fmt.Println("going on without:", err)
	}
	defer reader.Close()
	memory, err := reader.Read()
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%d of %d MiB in use (%s)\n", memory.Use.Total>>20, memory.Limit>>20, memory.Source)
	// Output: 240 of 512 MiB in use (cgroup-v2)
}

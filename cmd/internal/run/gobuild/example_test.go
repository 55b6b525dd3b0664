package gobuild_test

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/run/gobuild"
)

func ExampleLikely() {
	fmt.Println(gobuild.Likely([]string{"go", "test", "./..."}))
	fmt.Println(gobuild.Likely([]string{"sh", "-c", "cd api && go build"}))
	fmt.Println(gobuild.Likely([]string{"go", "version"}))
	// Output:
	// true
	// true
	// false
}

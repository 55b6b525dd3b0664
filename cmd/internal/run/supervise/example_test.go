package supervise_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

func ExampleNewPlan() {
	plan, err := supervise.NewPlan(supervise.Request{
		Config: config.Default(),
		Found:  cgroup.Memory{Limit: 512 * bytesize.MiB, Source: cgroup.V2},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.MemoryLimit)
	// Output: 460MiB
}

func ExampleRun() {
	// The child's own output goes to stderr here, apart from the result.
	result, err := supervise.Run(context.Background(), supervise.Command{Args: []string{"go", "version"}, Stdout: os.Stderr})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("status:", result.Status, "measured:", result.Peak > 0)
	// Output: status: 0 measured: true
}

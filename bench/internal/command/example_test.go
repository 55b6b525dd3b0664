package command_test

import (
	"flag"
	"fmt"

	"github.com/headroom/headroom/bench/internal/command"
)

func ExampleParse() {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	workloads := flags.String("workloads", "", "a comma-separated list")
	err := command.Parse(flags, []string{"-workloads", "mmap,busy,mmap"}, flags.PrintDefaults)
	fmt.Println(command.List(*workloads), err)
	// Output: [mmap busy] <nil>
}

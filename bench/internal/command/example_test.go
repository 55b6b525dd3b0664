package command_test

import (
	"flag"
	"fmt"
	"os"

	"github.com/headroom/headroom/bench/internal/command"
)

func ExampleParse() {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	workloads := flags.String("workloads", "", "a comma-separated list")
	err := command.Parse(flags, []string{"-workloads", "mmap,busy,mmap"}, os.Stderr)
	fmt.Println(command.List(*workloads), err)
	fmt.Println(command.Parse(flags, []string{"mmap"}, os.Stderr))
	// Output:
	// [mmap busy] <nil>
	// unexpected "mmap"; it takes only flags: -workloads
}

// Subject runs one workload under one peer. The benchmark command starts it in
// a container and reads its reports.
package main

import (
	"fmt"
	"os"

	"github.com/headroom/headroom/bench/internal/workload"
)

func main() {
	if err := workload.Main(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "subject:", err)
		os.Exit(1)
	}
}

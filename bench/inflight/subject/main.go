// Subject runs the container's side of one workload under one peer. The
// inflight command starts it and reads its reports.
package main

import (
	"log"
	"os"

	"github.com/headroom/headroom/bench/inflight/internal/work"
)

func main() {
	if err := work.Main(os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

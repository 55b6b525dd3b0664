// Sweep is the program of a published sweep of GOMEMLIMIT (Patharlagadda, 2024). It marshals a five-field record to
// JSON N x N times, keeps every string in one slice, and prints the slice. Nearly all of its heap is live, so a limit
// near that makes the collector thrash.
//
//	go run ./bench/sweep -n 1000 >/dev/null
//
// The published size is -n 5000, which needs over 7 GiB: run that under a limit. The build tag "auto" links the
// governor. "go run ./bench/tune -sweep" runs it through headroom tune.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/headroom/headroom/internal/bytesize"
)

type record struct {
	Row    int    `json:"row"`
	Column int    `json:"column"`
	Name   string `json:"name"`
	City   string `json:"city"`
	Active bool   `json:"active"`
}

func main() {
	n := flag.Int("n", 1000, "marshal `N` x N records")
	flag.Parse()
	if *n < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := sweep(*n, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "sweep:", err)
		os.Exit(1)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Fprintf(os.Stderr, "Alloc = %d MiB, TotalAlloc = %d MiB, Sys = %d MiB, NumGC = %d\n",
		stats.Alloc/bytesize.MiB, stats.TotalAlloc/bytesize.MiB, stats.Sys/bytesize.MiB, stats.NumGC)
}

func sweep(n int, out io.Writer) error {
	var kept []string
	for row := range n {
		for column := range n {
			text, err := json.Marshal(record{row, column, "a name of some length", "a city", column%2 == 0})
			if err != nil {
				return err
			}
			kept = append(kept, string(text))
		}
	}
	// fmt builds the whole text in one growing buffer before it writes.
	_, err := fmt.Fprintln(out, kept)
	return err
}

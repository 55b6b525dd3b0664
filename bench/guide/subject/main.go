// Subject is the program that the guide to Go's memory measures. It takes memory of each kind that its flags ask for,
// and then prints its figures as JSON.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"log"
	"os"
	"runtime"
	"sync"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/testenv/meter"
	"github.com/headroom/headroom/internal/testenv/pages"
)

const (
	mib       = 1 << 20
	blockSize = 64 << 10
)

var (
	govern     = flag.Bool("govern", false, "start the governor")
	local      = flag.Int("local", 0, "calls that make a value and keep it to themselves")
	escaping   = flag.Int("escaping", 0, "calls that make a value and return its address")
	goroutines = flag.Int("goroutines", 0, "goroutines to leave waiting")
	depth      = flag.Int("depth", 0, "the calls, of 1 KiB each, under which they wait")
	mapped     = flag.Int("mapped", 0, "MiB to hold outside the Go heap")
	live       = flag.Int("live", 0, "MiB to hold in the heap")
	garbage    = flag.Int("garbage", 0, "MiB to allocate and drop")
	file       = flag.String("file", "", "a file to write 512 MiB to")

	held [][]byte
	sink []byte
	sum  int64
)

func main() {
	flag.Parse()
	if *govern {
		_, err := headroom.Start(headroom.Options{})
		check(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)

	resident, peak, err := meter.Resident(os.Getpid())
	check(err)
	reader, err := cgroup.Open("")
	check(err)
	memory, err := reader.Read()
	check(err)
	check(json.NewEncoder(os.Stdout).Encode(meter.Figures{
		"Allocated":   float64(after.TotalAlloc-before.TotalAlloc) / mib,
		"Stacks":      float64(after.StackInuse) / mib,
		"Collections": float64(after.NumGC),
		"Peak RSS":    float64(peak) / mib,
		"RSS":         float64(resident) / mib,
		"Page cache":  float64(memory.Use.Clean+memory.Use.Dirty) / mib,
		"In use":      float64(memory.Use.Total) / mib,
	}))
}

func work() {
	for i := range *local {
		sum += byValue(i)[0]
	}
	for i := range *escaping {
		sum += byAddress(i)[0]
	}
	var waiting sync.WaitGroup
	for range *goroutines {
		waiting.Add(1)
		go waitUnder(*depth, &waiting)
	}
	waiting.Wait()
	if *mapped > 0 {
		memory, _, err := pages.Map(*mapped * mib)
		check(err)
		pages.Touch(memory)
	}
	for range *live * mib / blockSize {
		held = append(held, block())
	}
	for range *garbage * mib / blockSize {
		sink = block()
	}
	if *file != "" {
		write(*file)
	}
	runtime.KeepAlive(sink)
	runtime.KeepAlive(sum)
}

// block touches its pages, which would otherwise not be resident.
func block() []byte { return bytes.Repeat([]byte{1}, blockSize) }

//go:noinline
func byValue(i int) [8]int64 { return [8]int64{int64(i)} }

//go:noinline
func byAddress(i int) *[8]int64 { return &[8]int64{int64(i)} }

func waitUnder(calls int, waiting *sync.WaitGroup) byte {
	if calls == 0 {
		waiting.Done()
		select {}
	}
	return descend(calls, waiting)
}

//go:noinline
func descend(calls int, waiting *sync.WaitGroup) byte {
	var frame [1 << 10]byte
	frame[calls%len(frame)] = 1
	return frame[waitUnder(calls-1, waiting)]
}

// write syncs as it goes, so that the cache is clean and the disk's speed does not matter.
func write(path string) {
	f, err := os.Create(path)
	check(err)
	data := block()
	for written := blockSize; written <= 512*mib; written += blockSize {
		_, err := f.Write(data)
		check(err)
		if written%(16*mib) == 0 {
			check(f.Sync())
		}
	}
	check(f.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Planted is a program with holders of known sizes. It prints what it knows of itself as a line of JSON, and then obeys
// lines on its input. It builds with Go 1.19.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"unsafe"
)

type truth struct {
	Sizes       map[string]int64
	Stats       runtime.MemStats
	Goroutines  int
	Processors  int
	ProfileRate uintptr // its address
}

func live() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func main() {
	runtime.MemProfileRate = 16 << 10
	if os.Getenv("PLANTED_UNSAMPLED") != "" {
		runtime.MemProfileRate = 0
	}
	debug.SetGCPercent(150)
	debug.SetMemoryLimit(3 << 30)
	t := &truth{Sizes: map[string]int64{}, ProfileRate: uintptr(unsafe.Pointer(&runtime.MemProfileRate))}
	for _, plant := range append(plants, twins...) {
		before := live()
		plant.grow()
		t.Sizes[plant.name] = live() - before
	}
	out := json.NewEncoder(os.Stdout)
	_ = out.Encode(t) // the first has allocations of its own
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		switch in.Text() {
		case "stats":
			runtime.GC()
			runtime.ReadMemStats(&t.Stats)
			t.Goroutines, t.Processors = runtime.NumGoroutine(), runtime.GOMAXPROCS(0)
			_ = out.Encode(t)
		case "heap", "goroutine":
			var page bytes.Buffer
			_ = pprof.Lookup(in.Text()).WriteTo(&page, 0)
			_ = out.Encode(page.Bytes())
		case "churn":
			go churn()
			go churn()
			fmt.Println("0")
		case "spin":
			for i := 0; i < 2*runtime.GOMAXPROCS(0)+2; i++ {
				go spin(store.byToken)
			}
			fmt.Println("0")
		case "ping":
			fmt.Println("0")
		}
	}
}

var scratch [64]*session

// churn allocates at full speed, and replaces the entries of a holder.
func churn() {
	for i := 0; ; i++ {
		scratch[i%len(scratch)] = &session{token: fmt.Sprint(i), body: make([]byte, i%4096)}
		if i%8 == 0 {
			store.remember(i / 8 % sessions)
		}
	}
}

// spin keeps a global's map in its frame, and never waits.
func spin(m map[string]*session) {
	for len(m) > 0 {
		runtime.Gosched()
	}
}

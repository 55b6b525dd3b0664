//go:build linux

// Command scraped fills its memory in the way that its argument names, and prints four scrapes of its own metrics on
// the way. The doctor's tests run it under a limit of 256 MiB.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/headroom/headroom"
	_ "github.com/headroom/headroom/auto"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/prommetrics"
)

const (
	mib  = 1 << 20
	step = 44 * mib
)

var pool = bufpool.New(bufpool.Options{Budget: 64 * mib})

// Each way is called before each scrape.
var ways = map[string]func(){
	"calm":   func() {},
	"leak":   func() { keep(step) },
	"native": func() { mapNative(step) },
	"tmpfs":  func() { write("/tmp") },
	"cache":  func() { write("/data") },
	"child":  startChild,
	"pool":   borrow,
	"thrash": thrash,
	"large":  func() { keepUpTo(140 * mib) },
}

func main() {
	if len(os.Args) == 2 && os.Args[1] == "hog" {
		mapNative(step)
		os.Stdout.Close()
		select {} // the governor's timer keeps this from being a deadlock
	}
	if len(os.Args) != 2 || ways[os.Args[1]] == nil {
		log.Fatal("usage: scraped WAY")
	}
	prometheus.MustRegister(prommetrics.NewCollector(prommetrics.Options{Pools: map[string]*bufpool.Pool{"uploads": pool}}))
	keep(12 * mib)
	for range 4 {
		ways[os.Args[1]]()
		awaitMeasurement()
		scrape := httptest.NewRecorder()
		promhttp.Handler().ServeHTTP(scrape, httptest.NewRequest("GET", "/metrics", nil))
		fmt.Print(scrape.Body)
	}
}

// awaitMeasurement collects, and waits until the governor has seen the result.
func awaitMeasurement() {
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for range 40 {
		time.Sleep(100 * time.Millisecond)
		if metrics.Read(live); headroom.Current().LiveHeap == int64(live[0].Value.Uint64()) {
			return
		}
	}
}

type node struct {
	next *node
	_    [7]*node
}

var (
	kept          [][]byte // in blocks of a MiB
	list, garbage *node
)

func keep(size int) {
	for range size / mib {
		block := make([]byte, mib)
		touch(block)
		kept = append(kept, block)
	}
}

func keepUpTo(size int) { keep(size - len(kept)*mib) }

// thrash takes the live heap to 48 MiB, mostly slow to mark, and needs a GOMEMLIMIT a little above that.
func thrash() {
	if list == nil {
		for range 36 * mib / 64 {
			list = &node{next: list}
		}
		go func() {
			for ; ; runtime.Gosched() {
				for range 1000 {
					garbage = new(node)
				}
				runtime.KeepAlive(garbage)
			}
		}()
	}
	for end := time.Now().Add(5 * time.Second); headroom.Current().Pressure == headroom.Normal && time.Now().Before(end); {
		time.Sleep(50 * time.Millisecond)
	}
}

func touch(b []byte) {
	for i := 0; i < len(b); i += 4096 {
		b[i] = 1
	}
}

func mapNative(size int) {
	touch(must(syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)))
}

var borrowed []bufpool.Buffer

func borrow() {
	for len(borrowed) < 60 {
		buffer := must(pool.Get(context.Background(), mib))
		touch(buffer.Bytes())
		borrowed = append(borrowed, buffer)
	}
}

func write(dir string) {
	file := must(os.CreateTemp(dir, ""))
	defer file.Close()
	block := make([]byte, mib)
	for range step / mib {
		must(file.Write(block))
	}
}

// startChild returns once the child holds its memory.
func startChild() {
	child := exec.Command(must(os.Executable()), "hog")
	out := must(child.StdoutPipe())
	must(0, child.Start())
	must(io.ReadAll(out))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

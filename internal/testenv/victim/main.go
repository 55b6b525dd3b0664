// Command victim runs out of memory in the way that its first argument names, for the tests and benchmarks of the
// recorder. It imports auto, so HEADROOM_DIR records it. A second argument scales its pace.
package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"time"

	_ "github.com/headroom/headroom/auto"
	"github.com/headroom/headroom/internal/testenv/pages"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// tick is the pause between two steps of a slow fault.
var tick = 10 * time.Millisecond

var faults = map[string]func(){
	"leak":       leak,
	"burst":      afterCalm(loadEverything),
	"huge":       afterCalm(readWhole),
	"pileup":     afterCalm(pileUp),
	"goroutines": leakGoroutines,
	"native":     growNative,
	"child":      afterCalm(startChild),
	"hog":        hog,
	"calm":       func() { serve(time.Minute) },
	"exit":       func() { time.Sleep(time.Second) },
}

func main() {
	if len(os.Args) < 2 || faults[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: victim FAULT [PACE]")
		os.Exit(2)
	}
	if len(os.Args) > 2 {
		pace, _ := strconv.ParseFloat(os.Args[2], 64)
		tick = time.Duration(float64(tick) / max(pace, 0.01))
	}
	loadCatalogue()
	faults[os.Args[1]]()
}

// The catalogue and the garbage of serving are innocent, and must not get the blame.
var (
	catalogue [][]byte
	garbage   []byte
)

//go:noinline
func loadCatalogue() {
	for range 3000 {
		catalogue = append(catalogue, fill(make([]byte, 4*kib)))
	}
}

func fill(b []byte) []byte {
	for i := 0; i < len(b); i += 512 {
		b[i] = 1
	}
	return b
}

//go:noinline
func step() {
	for range 8 {
		garbage = fill(make([]byte, 32*kib))
	}
	runtime.KeepAlive(garbage)
	time.Sleep(tick)
}

func serve(d time.Duration) {
	for range d / (10 * time.Millisecond) {
		step()
	}
}

func afterCalm(fault func()) func() {
	return func() {
		serve(6 * time.Second)
		fault()
	}
}

var sessions = map[int][]byte{}

func leak() {
	for ; ; step() {
		rememberSessions()
	}
}

//go:noinline
func rememberSessions() {
	for range 50 {
		sessions[len(sessions)] = fill(make([]byte, 2*kib))
	}
}

type row struct {
	next *row
	text []byte
}

var rows *row

//go:noinline
func loadEverything() {
	for {
		rows = &row{rows, fill(make([]byte, 4*kib))}
	}
}

//go:noinline
func readWhole() {
	garbage = fill(make([]byte, 1024*mib))
}

func pileUp() {
	var disk sync.Mutex
	server := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { saveUpload(&disk) })
	for {
		go server.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("POST", "/", nil))
		time.Sleep(2 * time.Millisecond)
	}
}

//go:noinline
func saveUpload(disk *sync.Mutex) {
	body := fill(make([]byte, mib))
	disk.Lock()
	defer disk.Unlock()
	time.Sleep(time.Second)
	_, _ = io.Discard.Write(body)
}

func leakGoroutines() {
	for ; ; step() {
		for range 20 {
			go awaitReply(make(chan int))
		}
	}
}

//go:noinline
func awaitReply(reply chan int) {
	var frame [3 * kib]byte
	frame[<-reply]++
	fmt.Println(frame[0])
}

func growNative() {
	for ; ; step() {
		fill(pages.MustMap(128 * kib))
	}
}

func startChild() {
	self, _ := os.Executable()
	child := exec.Command(self, "hog")
	child.Env = []string{"HEADROOM=off"}
	fmt.Println(child.Run())
	serve(time.Second)
}

func hog() {
	for ; ; time.Sleep(5 * time.Millisecond) {
		fill(pages.MustMap(mib))
	}
}

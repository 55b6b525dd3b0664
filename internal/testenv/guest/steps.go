//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/testenv/pages"
)

const (
	mib   = 1 << 20
	chunk = mib / 16
)

var (
	kept      [][]byte
	untouched []byte
	garbage   atomic.Pointer[byte]
)

// Steps that take memory make garbage as they go, as a real program does. That also paces them by the machine's own
// speed, so that a slow machine is no harder a test.
var steps = map[string]func(n int){
	"live":      func(n int) { repeat(n*16, func(int) { kept = append(kept, pages.Touch(make([]byte, chunk))) }) },
	"leak":      func(n int) { repeat(n, func(int) { kept = append(kept, pages.Touch(make([]byte, mib))); churn(8) }) },
	"drop":      func(int) { kept = nil },
	"churn":     churn,
	"untouched": func(n int) { untouched = make([]byte, n*mib) },
	"touch":     func(int) { pages.Touch(untouched) },
	"mmap":      func(n int) { repeat(n, func(int) { pages.Touch(pages.MustMap(mib)); churn(8) }) },
	"take":      func(n int) { repeat(n, func(int) { pages.Touch(pages.MustMap(mib)); time.Sleep(time.Millisecond) }) },
	"tmpfs":     func(n int) { write("/shm/file", n, 8) },
	"write":     func(n int) { write("/data/file", n, 0) },
	"walk":      func(n int) { repeat(n, func(i int) { _, _ = os.Stat("/data/missing-" + strconv.Itoa(i)) }) },
	"child":     child,
	"burst":     burst,
	"claim":     claim,
	"overload":  overload,
	"post":      post,
	"leaky":     leakyServer,
	"sleep":     func(ms int) { time.Sleep(time.Duration(ms) * time.Millisecond) },
	"limit": func(n int) {
		fmt.Println("resize")
		await(func(s headroom.State) bool { return s.Limit == int64(n)*mib })
	},
	"pressure":   func(n int) { await(func(s headroom.State) bool { return s.Pressure == headroom.Pressure(n) }) },
	"stuck":      func(int) { await(func(s headroom.State) bool { return s.Stuck }) },
	"unenforced": func(int) { await(func(s headroom.State) bool { return s.Unenforced }) },
	"under": func(n int) {
		await(func(s headroom.State) bool { return s.Use.Total < int64(n)*mib && s.Settings.GCPercent == 100 })
	},
	"raised": func(int) {
		for headroom.Current().Settings.GCPercent <= 100 {
			churn(16)
		}
	},
}

func repeat(n int, f func(i int)) {
	for i := range n {
		f(i)
	}
}

// churn makes garbage. It goes through an atomic so that the compiler cannot keep it on the stack.
func churn(n int) {
	repeat(n*16, func(int) { garbage.Store(&pages.Touch(make([]byte, chunk))[0]) })
}

func write(path string, n, garbageEach int) {
	file, err := os.Create(path)
	check(err)
	block := make([]byte, mib)
	repeat(n, func(int) {
		_, err := file.Write(block)
		check(err)
		churn(garbageEach)
	})
	check(file.Close())
}

// child makes garbage for as long as an ungoverned child takes to map n MiB.
func child(n int) {
	cmd := exec.Command(os.Args[0], "take="+strconv.Itoa(n), "sleep=300")
	cmd.Env = []string{"HEADROOM=off"}
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	for len(done) == 0 {
		churn(1)
	}
	check(<-done)
}

// await waits for the governor, if there is one, and otherwise for long enough that a test has made its change.
func await(condition func(headroom.State) bool) {
	if !headroom.Current().Running {
		time.Sleep(2 * time.Second)
		return
	}
	for !condition(headroom.Current()) {
		time.Sleep(10 * time.Millisecond)
	}
}

//go:build linux

// Command plain stands for a program that cannot be rebuilt: it knows nothing of headroom. Its arguments are steps, done
// in order, such as "live=100 churn=2000". Sizes are in MiB, and times in milliseconds.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	mib   = 1 << 20
	chunk = mib / 16
)

var (
	kept    [][]byte
	garbage atomic.Pointer[byte]
	lists   []*node
)

// Steps that take memory make garbage as they go, as a real program does.
var steps = map[string]func(n int){
	"live":  func(n int) { repeat(n*16, func() { kept = append(kept, touch(make([]byte, chunk))) }) },
	"leak":  func(n int) { repeat(n, func() { kept = append(kept, touch(make([]byte, mib))); churn(8) }) },
	"churn": churn,
	"mmap":  func(n int) { repeat(n, func() { touch(mapAnonymous()); churn(8) }) },
	"cgo":   func(n int) { repeat(n, func() { touch(malloc(mib)); churn(8) }) },
	"take":  func(n int) { repeat(n, func() { touch(mapAnonymous()); time.Sleep(time.Millisecond) }) },
	"tmpfs": tmpfs,
	"child": child,
	"link":  link,
	"swap":  swap,
	"sleep": func(ms int) { time.Sleep(time.Duration(ms) * time.Millisecond) },
	"set":   func(n int) { debug.SetMemoryLimit(int64(n) * mib) },
	"tell":  func(int) { fmt.Println("settings", setting(memoryLimit), setting(gcPercent)) },
	"under": func(n int) { await(func() bool { return setting(memoryLimit) < int64(n)*mib }) },
	"over":  func(n int) { await(func() bool { return setting(memoryLimit) > int64(n)*mib }) },
	"moved": func(int) { await(func() bool { return setting(memoryLimit)%mib != 0 }) },
	"gogc":  func(n int) { await(func() bool { return setting(gcPercent) >= int64(n) }) },
	"say":   func(int) { fmt.Println("now") },
	"read":  func(int) { fmt.Scanln() },
	"dally": func(ms int) { time.Sleep(rand.N(time.Duration(ms) * time.Millisecond)) },
	"spawn": func(n int) { repeat(n, func() { check(exec.Command(other(), "churn=8", "dally=10").Run()) }) },
}

// malloc is C's in a build with cgo.
var malloc func(size int) []byte

func main() {
	defer checkCanary()
	for i, arg := range os.Args[1:] {
		if arg == "exec" {
			checkCanary()
			check(syscall.Exec(other(), append([]string{other()}, os.Args[i+2:]...), os.Environ()))
		}
		name, text, _ := strings.Cut(arg, "=")
		n, _ := strconv.Atoi(text)
		if steps[name] == nil {
			log.Fatalf("no such step: %s", arg)
		}
		steps[name](n)
	}
}

// checkCanary does its work in a build with the tag canary.
var checkCanary = func() {}

// other returns the path of the other build: /opt/plain or /opt/plain-canary.
func other() string {
	if plain, ok := strings.CutSuffix(os.Args[0], "-canary"); ok {
		return plain
	}
	return os.Args[0] + "-canary"
}

const memoryLimit, gcPercent = "/gc/gomemlimit:bytes", "/gc/gogc:percent"

func setting(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// await goes on after ten seconds, since nothing may be steering.
func await(condition func() bool) {
	for began := time.Now(); !condition() && time.Since(began) < 10*time.Second; {
		time.Sleep(5 * time.Millisecond)
	}
}

func repeat(n int, f func()) {
	for range n {
		f()
	}
}

func touch(memory []byte) []byte {
	for i := 0; i < len(memory); i += 4096 {
		memory[i] = 1
	}
	return memory
}

func churn(n int) { repeat(n*16, func() { garbage.Store(&touch(make([]byte, chunk))[0]) }) }

func mapAnonymous() []byte {
	memory, err := syscall.Mmap(-1, 0, mib, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	check(err)
	return memory
}

func tmpfs(n int) {
	file, err := os.Create("/shm/file")
	check(err)
	block := make([]byte, mib)
	repeat(n, func() {
		_, err := file.Write(block)
		check(err)
		churn(8)
	})
}

// child makes garbage for as long as a child that is not steered takes to map n MiB.
func child(n int) {
	cmd := exec.Command(os.Args[0], "take="+strconv.Itoa(n), "sleep=300")
	cmd.Env = []string{}
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	for len(done) == 0 {
		churn(1)
	}
	check(<-done)
}

// A node is 64 bytes, and a list 16 KiB.
type node struct {
	next, other *node
	payload     [6]int64
}

const listsPerMiB = 64

func newList() (head *node) {
	for range mib / listsPerMiB / 64 {
		head = &node{next: head, other: head}
	}
	return head
}

func link(n int) { repeat(n*listsPerMiB, func() { lists = append(lists, newList()) }) }

// swap replaces n MiB of the lists at random, as fast as two goroutines can.
func swap(n int) {
	var workers sync.WaitGroup
	for _, half := range [][]*node{lists[:len(lists)/2], lists[len(lists)/2:]} {
		workers.Go(func() { repeat(n*listsPerMiB/2, func() { half[rand.IntN(len(half))] = newList() }) })
	}
	workers.Wait()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

//go:build linux

// Subject is a program that fits its container under Go's default. It either keeps a small heap busy and then takes
// memory outside Go at once, or parks many goroutines and then grows its heap.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/headroom/headroom/bench/internal/workers"
	"github.com/headroom/headroom/internal/testenv/meter"
	"github.com/headroom/headroom/internal/testenv/pages"
)

const mib = 1 << 20

var (
	take       = flag.String("take", "", "how to take memory: child, mmap, populate, cgo or heap")
	size       = flag.Int("mib", 0, "how much to take")
	spin       = flag.Int("spin", 0, "goroutines that only compute during the burst, to saturate the processors")
	goroutines = flag.Int("goroutines", 0, "goroutines to park before the heap grows")
	depth      = flag.Int("depth", 0, "the calls on each one's stack")
)

// bursts return once the memory is resident, and leave it so.
var bursts = map[string]func(bytes int) error{
	"child":    inChild,
	"populate": func(bytes int) error { return mapped(bytes, syscall.MAP_POPULATE) },
	"mmap":     func(bytes int) error { return workers.RunMany(64, func(int) error { return mapped(bytes/64, 0) }) },
}

var (
	garbage []byte // a global, so that it is on the heap
	live    [][]byte
)

func main() {
	flag.Parse()
	if *take == "as-child" {
		if err := mapped(*size*mib, 0); err != nil {
			log.Fatal(err)
		}
		fmt.Println("full")
		io.Copy(io.Discard, os.Stdin) // until the parent ends
		return
	}
	work := burst
	if *take == "heap" {
		work = parkAndGrow
	}
	if err := meter.Start(os.Stdout).Finish(work()); err != nil {
		log.Fatal(err)
	}
}

// burst first churns for a second, which is when a governor lets the heap grow.
func burst() error {
	type node struct {
		next *node
		_    [56]byte
	}
	lists := make([]*node, 1024)
	for i := range 2 * mib / 64 {
		lists[i%len(lists)] = &node{next: lists[i%len(lists)]}
	}
	defer runtime.KeepAlive(lists)
	for end := time.Now().Add(time.Second); time.Now().Before(end); {
		for range 256 {
			garbage = pages.Touch(make([]byte, 4096))
		}
	}
	runtime.KeepAlive(garbage)
	for range *spin {
		go func() {
			for n := 0; n >= 0; n = (n + 1) % mib {
			}
		}()
	}
	if bursts[*take] == nil {
		return fmt.Errorf("this build cannot take memory by %q", *take)
	}
	return bursts[*take](*size * mib)
}

func mapped(bytes, flags int) error {
	memory, err := syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|flags)
	pages.Touch(memory)
	return err
}

// child stays reachable, or a finalizer would close its input and so end it.
var child *exec.Cmd

func inChild(bytes int) error {
	child = exec.Command(os.Args[0], "-take", "as-child", "-mib", fmt.Sprint(bytes/mib))
	child.Env = []string{"HEADROOM=off"}
	_, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		return err
	}
	_, err := bufio.NewReader(out).ReadString('\n')
	return err
}

// parkAndGrow pauses as it goes, so that the recorder has time for its profiles.
func parkAndGrow() error {
	parked := make(chan struct{})
	for i := range *goroutines {
		go descend(*depth, parked)
		if <-parked; i%(*goroutines/20+1) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
	}
	time.Sleep(300 * time.Millisecond)
	for range *size {
		live = append(live, pages.Touch(make([]byte, mib)))
		time.Sleep(400 * time.Millisecond / time.Duration(*size))
	}
	time.Sleep(time.Second)
	return nil
}

//go:noinline
func descend(depth int, parked chan<- struct{}) {
	if depth == 0 {
		parked <- struct{}{}
		select {}
	}
	descend(depth-1, parked)
}

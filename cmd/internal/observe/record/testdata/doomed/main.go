//go:build linux

// Command doomed is a plain Go program that runs out of memory in the way that its first argument names.
// It serves net/http/pprof at the address in its second, if there is one.
package main

import (
	"log"
	"net/http"
	_ "net/http/pprof"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const mebibyte = 1 << 20

var (
	kept    [][]byte
	garbage []byte
)

func main() {
	if len(os.Args) > 2 {
		go func() { log.Fatal(http.ListenAndServe(os.Args[2], nil)) }()
	}
	switch os.Args[1] {
	case "mmap-on-cue":
		os.Stdin.Read(make([]byte, 1))
	case "mmap-now", "churn":
	default:
		for range 50 {
			work(10 * time.Millisecond)
		}
	}
	switch os.Args[1] {
	case "leak":
		for {
			remember()
			work(8 * time.Millisecond)
		}
	case "burst":
		loadEverything()
	case "goroutines":
		for {
			for range 100 {
				go awaitReply(make(chan int))
			}
			work(5 * time.Millisecond)
		}
	case "mmap", "mmap-now", "mmap-on-cue":
		for {
			memory, _ := syscall.Mmap(-1, 0, mebibyte, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
			touch(memory)
			work(15 * time.Millisecond)
		}
	case "child":
		self, _ := os.Executable()
		log.Fatal(exec.Command(self, "mmap-now").Run())
	case "churn":
		for range 100 {
			work(0)
			log.Print("a line of the program's own")
		}
	}
}

func work(pause time.Duration) {
	garbage = touch(make([]byte, mebibyte/4))
	time.Sleep(pause)
}

//go:noinline
func remember() { kept = append(kept, touch(make([]byte, mebibyte/4))) }

//go:noinline
func loadEverything() {
	for {
		kept = append(kept, touch(make([]byte, mebibyte)))
		time.Sleep(time.Millisecond)
	}
}

func awaitReply(reply chan int) { <-reply }

func touch(memory []byte) []byte {
	for i := 0; i < len(memory); i += 4096 {
		memory[i] = 1
	}
	return memory
}

//go:build linux

// Command puppet is a child for tests. It takes each argument as a step: "hold=64" "say=ready" "read".
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const mebibyte = 1 << 20

var stdin = bufio.NewReader(os.Stdin)

func main() {
	for i, step := range os.Args[1:] {
		verb, text, _ := strings.Cut(step, "=")
		number, _ := strconv.Atoi(text)
		switch verb {
		case "say":
			fmt.Println(text)
		case "pid":
			fmt.Println("pid", os.Getpid())
		case "read":
			line, _ := stdin.ReadString('\n')
			fmt.Println("read", strings.TrimSpace(line))
		case "hold":
			hold(number)
		case "map":
			mapFile(text)
		case "churn":
			churn(number)
		case "name":
			check(os.WriteFile("/proc/self/comm", []byte(text), 0))
		case "signals":
			reportSignals()
		case "as":
			becomeUser(number, os.Args[i+2:])
		case "mark":
			check(syscall.Setxattr(text, "trusted.delegate", []byte("1"), 0))
		case "sleep":
			time.Sleep(time.Hour)
		default:
			log.Fatalf("unknown step %q", step)
		}
	}
}

// hold makes so many MiB resident outside Go's heap, where no GOMEMLIMIT helps.
func hold(size int) {
	memory, err := syscall.Mmap(-1, 0, size*mebibyte, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	check(err)
	for i := 0; i < len(memory); i += os.Getpagesize() {
		memory[i] = 1
	}
}

var sum byte

func mapFile(path string) {
	file, err := os.Open(path)
	check(err)
	info, err := file.Stat()
	check(err)
	memory, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	check(err)
	for i := 0; i < len(memory); i += os.Getpagesize() {
		sum += memory[i]
	}
}

// churn keeps so many MiB live while it replaces them, so that by default the heap doubles.
func churn(live int) {
	const blockSize = 64 << 10
	blocks := make([][]byte, live*mebibyte/blockSize)
	for i := range 6 * len(blocks) {
		block := make([]byte, blockSize)
		for j := range block {
			block[j] = 1
		}
		blocks[i%len(blocks)] = block
	}
}

func reportSignals() {
	signals := make(chan os.Signal, 64)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGPIPE, syscall.SIGALRM, syscall.SIGTERM, syscall.SIGWINCH, syscall.Signal(40))
	go func() {
		for sig := range signals {
			fmt.Printf("got %d.\n", sig)
		}
	}()
}

// becomeUser runs the remaining arguments as a command of that user.
func becomeUser(id int, args []string) {
	path, err := exec.LookPath(args[0])
	check(err)
	check(syscall.Setgid(id))
	check(syscall.Setuid(id))
	check(syscall.Exec(path, args, os.Environ()))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

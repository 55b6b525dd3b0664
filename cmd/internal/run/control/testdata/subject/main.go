// Command subject obeys lines on its standard input, and answers each with its settings as the runtime tells them.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

func main() {
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var verb string
		var value int64
		fmt.Sscan(lines.Text(), &verb, &value)
		switch verb {
		case "limit":
			debug.SetMemoryLimit(value)
		case "collect":
			runtime.GC()
		case "churn":
			churn(time.Duration(value) * time.Millisecond)
		case "exec":
			panic(syscall.Exec(os.Args[0], os.Args, os.Environ()))
		case "fork":
			pid, _, _ := syscall.RawSyscall(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD), 0, 0)
			if pid == 0 {
				syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0)
				syscall.RawSyscall6(syscall.SYS_PPOLL, 0, 0, 0, 0, 0, 0)
			}
			fmt.Println(pid)
			continue
		}
		percent := debug.SetGCPercent(100)
		debug.SetGCPercent(percent)
		fmt.Println(debug.SetMemoryLimit(-1), percent, runtime.MemProfileRate)
	}
}

type node struct {
	next *node
	_    [6]int64
}

// churn has many goroutines assist in collections that follow one another closely.
func churn(d time.Duration) {
	defer debug.SetGCPercent(debug.SetGCPercent(5))
	var lists [64]atomic.Pointer[node]
	var workers sync.WaitGroup
	for n, end := 0, time.Now().Add(d); n < 16; n++ {
		workers.Add(1)
		go func(i int) {
			defer workers.Done()
			for ; time.Now().Before(end); i++ {
				var head *node
				for j := 0; j < 200; j++ {
					head = &node{next: head}
				}
				if lists[i%len(lists)].Store(head); i%50 == 0 {
					os.Stat("/")
				}
				if i%2000 == 0 {
					runtime.ReadMemStats(new(runtime.MemStats)) // which queues for the world's semaphore
				}
			}
		}(n)
	}
	workers.Wait()
}

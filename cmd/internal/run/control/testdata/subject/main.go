// Command subject obeys lines on its standard input, and answers each with its settings as the runtime tells them.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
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

package main

import (
	"os"
	"syscall"
)

func peakResident(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10
}

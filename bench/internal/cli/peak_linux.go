package cli

import (
	"os"
	"syscall"
)

func peakMiB(state *os.ProcessState) float64 {
	if state == nil {
		return 0
	}
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

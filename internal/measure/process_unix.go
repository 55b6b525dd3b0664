//go:build unix

package measure

import (
	"math"
	"syscall"
	"time"
)

// processCPU returns the kernel's count. The runtime's own goes by the clock, and so includes waiting for a processor.
func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // 0 is unknown
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func descriptorLimit() int64 {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // 0 is unknown
	return int64(min(limit.Cur, math.MaxInt32))
}

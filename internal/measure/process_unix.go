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

// Occupy makes so many bytes resident for a moment.
func Occupy(bytes int64) {
	pages, err := syscall.Mmap(-1, 0, int(bytes), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return
	}
	for i := 0; i < len(pages); i += syscall.Getpagesize() {
		pages[i] = 1
	}
	_ = syscall.Munmap(pages) // it is our own mapping
}

func descriptorLimit() int64 {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // 0 is unknown
	return int64(min(limit.Cur, math.MaxInt32))
}

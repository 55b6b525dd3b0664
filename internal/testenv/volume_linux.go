package testenv

import (
	"os"
	"syscall"
)

// allocate takes space without writing to it.
func allocate(f *os.File, offset, n int64) error { return syscall.Fallocate(int(f.Fd()), 0, offset, n) }

//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package recording

import (
	"os"
	"syscall"
)

// tryLock locks a folder. The kernel lets go when the process ends, however it does.
func tryLock(dir string, exclusive bool) (unlock func(), err error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	how := syscall.LOCK_SH
	if exclusive {
		how = syscall.LOCK_EX
	}
	if err = syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if err == syscall.EWOULDBLOCK {
			err = errLocked
		}
		return nil, err
	}
	return func() {
		_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN) // a child between fork and exec may have the file too
		_ = f.Close()
	}, nil
}

package hostlog

import (
	"syscall"
	"unsafe"
)

// outputIsBroken reports whether standard output or error has lost its reader. Asked for no event, poll tells only of that.
func outputIsBroken() bool {
	type pollFD struct {
		fd   int32
		_, _ int16 // the events asked for, and those returned
	}
	fds, noWait := [...]pollFD{{fd: 1}, {fd: 2}}, syscall.Timespec{}
	n, _, errno := syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&fds)), uintptr(len(fds)), uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return errno != 0 || n > 0
}

//go:build unix

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// progressStream returns standard error under another number, since Go ends a program whose write to 1 or 2 meets a broken
// pipe. That suits results, as in "headroom watch | head", but a lost line of progress must not end a recording.
func progressStream() *os.File {
	fd, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return os.Stderr
	}
	return os.NewFile(uintptr(fd), os.Stderr.Name())
}

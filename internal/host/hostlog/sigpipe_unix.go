//go:build unix

package hostlog

import (
	"cmp"
	"os"
	"os/signal"
	"syscall"
)

// rawStderr writes to os.Stderr by the system call, after which the runtime ignores SIGPIPE.
type rawStderr struct{}

func (rawStderr) Write(line []byte) (written int, err error) {
	conn, err := os.Stderr.SyscallConn()
	if err != nil {
		return 0, err
	}
	var writeErr error
	err = conn.Write(func(fd uintptr) (done bool) {
		for writeErr = nil; written < len(line) && (writeErr == nil || writeErr == syscall.EINTR); {
			var n int
			n, writeErr = syscall.Write(int(fd), line[written:])
			written += max(n, 0)
		}
		return writeErr != syscall.EAGAIN
	})
	return written, cmp.Or(err, writeErr)
}

// catchSIGPIPE makes a write to a broken pipe an error until release is called. That holds for the whole process and
// takes two threads for good, so it is done only once a pipe is broken.
func catchSIGPIPE() (release func()) {
	if !outputIsBroken() || signal.Ignored(syscall.SIGPIPE) {
		return func() {}
	}
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGPIPE)
	return func() { signal.Stop(caught) }
}

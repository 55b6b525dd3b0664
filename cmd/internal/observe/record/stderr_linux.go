package record

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pipeSize = 256 << 10
	// maxHold is how long output waits for the rest of what began like a line of gctrace.
	maxHold = 3 * time.Second
)

// A tracePipe stands between a child and the real standard error.
type tracePipe struct {
	childEnd, ourEnd *os.File
	done             chan struct{}
}

// newTracePipe makes a pipe that keeps each write apart from the next, which is how a gctraceFilter knows the runtime's.
func newTracePipe() (*tracePipe, error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_DIRECT|unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	_, _ = unix.FcntlInt(uintptr(fds[0]), unix.F_SETPIPE_SZ, pipeSize) // a smaller pipe is only slower
	err := unix.SetNonblock(fds[0], true)
	return &tracePipe{os.NewFile(uintptr(fds[1]), "stderr"), os.NewFile(uintptr(fds[0]), "stderr"), make(chan struct{})}, err
}

// relay copies all but gctrace to out, or with keep all of it, until the child has ended and the pipe is empty.
func (p *tracePipe) relay(out io.Writer, keep bool, line func(string), ended <-chan struct{}) {
	defer close(p.done)
	defer p.ourEnd.Close()
	broken := false
	pass := func(text []byte) {
		_, err := out.Write(text)
		broken = broken || errors.Is(err, syscall.EPIPE) // the child then learns of it as it would have, by ours breaking
	}
	s := gctraceFilter{pass: pass, line: line}
	if keep {
		s.pass = func([]byte) {}
	}
	defer s.end()

	// A read that has no room for the whole of a write drops the rest.
	buffer := make([]byte, max(pipeSize, 16*os.Getpagesize()))
	raw, _ := p.ourEnd.SyscallConn() // which fails only for nil
	for last := -1; !broken && last != 0; {
		var n int
		var readErr error
		err := raw.Read(func(fd uintptr) bool {
			n, readErr = unix.Read(int(fd), buffer)
			return readErr != unix.EAGAIN && readErr != unix.EINTR || last > 0
		})
		switch {
		case err != nil: // a deadline: the hold's, or the child's end
			_ = p.ourEnd.SetReadDeadline(time.Time{})
			if !isClosed(ended) {
				s.release()
			}
		case readErr != nil || n == 0:
			return
		default:
			held := s.holding()
			if keep {
				pass(buffer[:n])
			}
			if s.write(buffer[:n]); s.holding() && !held {
				_ = p.ourEnd.SetReadDeadline(time.Now().Add(maxHold))
			} else if held && !s.holding() {
				_ = p.ourEnd.SetReadDeadline(time.Time{})
			}
		}
		// A descendant may outlive the child and write for ever, so take only as many writes as the pipe can have held.
		if last > 0 {
			last--
		} else if isClosed(ended) {
			last = pipeSize/4096 + 1
		}
	}
}

// wait returns when the relay has passed on all that the child wrote. Its channel must have been closed.
func (p *tracePipe) wait() {
	_ = p.ourEnd.SetReadDeadline(time.Now()) // it fails if the relay has ended already
	<-p.done
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

//go:build unix

package supervise

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/headroom/headroom/internal/kernel"
)

// closeInheritedPipes drops our copies of the pipes and sockets that the child now has, so that the other end notices
// when the child closes one. Stderr stays, for the report. So do files: closing one would release its POSIX locks.
func closeInheritedPipes() {
	for _, fd := range openDescriptors() {
		switch {
		case fd == unix.Stderr || !isInheritedPipe(fd):
		case fd > unix.Stderr:
			unix.Close(fd)
		default:
			// The numbers of stdin and stdout must stay taken.
			if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
				_ = unix.Dup2(null, fd) // If it fails, the pipe only closes later.
				unix.Close(null)
			}
		}
	}
}

func openDescriptors() []int {
	fds, err := kernel.System.Self().Descriptors()
	if err != nil {
		fds, _ = kernel.Descriptors("/dev/fd")
	}
	return append(fds, unix.Stdin, unix.Stdout) // which some systems do not list; a second look finds no pipe
}

// isInheritedPipe relies on Go opening everything of its own with close-on-exec.
func isInheritedPipe(fd int) bool {
	var stat unix.Stat_t
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 || unix.Fstat(fd, &stat) != nil {
		return false
	}
	kind := stat.Mode & unix.S_IFMT
	return kind == unix.S_IFIFO || kind == unix.S_IFSOCK
}

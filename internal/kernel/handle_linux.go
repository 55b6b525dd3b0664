package kernel

import (
	"io/fs"
	"syscall"
)

// A handle is a bare descriptor. An os.File would join the network poller, which takes four more system calls for
// each file, and wakes the poller for every event of the cgroup's.
type handle struct{ fd int }

func openHandle(path string) (handle, error) {
	for {
		// Without O_NONBLOCK, a named pipe in the place of a file would block for ever.
		fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
		if err == nil {
			return handle{fd}, nil
		}
		if err != syscall.EINTR {
			return handle{}, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

func (h *handle) readAt(buffer []byte, offset int64) (int, error) {
	for {
		if n, err := syscall.Pread(h.fd, buffer, offset); err != syscall.EINTR {
			return n, err
		}
	}
}

func (h *handle) close() {
	_ = syscall.Close(h.fd) // nothing was written, so nothing can be lost
	h.fd = -1               // the number may soon be another file's
}

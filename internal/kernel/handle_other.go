//go:build !linux

package kernel

import (
	"errors"
	"io"
	"os"
)

// A handle serves for copies of Linux's files.
type handle struct{ file *os.File }

func openHandle(path string) (handle, error) {
	file, err := os.Open(path)
	return handle{file}, err
}

func (h *handle) readAt(buffer []byte, offset int64) (int, error) {
	n, err := h.file.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

func (h *handle) close() { _ = h.file.Close() } // nothing was written, so nothing can be lost

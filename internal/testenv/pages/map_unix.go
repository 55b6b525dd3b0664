//go:build unix

package pages

import "syscall"

// Map returns memory of which the Go runtime knows nothing.
func Map(size int) (memory []byte, unmap func() error, err error) {
	memory, err = syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	return memory, func() error { return syscall.Munmap(memory) }, err
}

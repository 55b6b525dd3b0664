package graph

import "golang.org/x/sys/unix"

func mapZeros(size int) []byte {
	raw, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil
	}
	// Huge pages save most of the page faults, and of the TLB's misses. The start is left out, for a small heap's sake.
	if start := 4 << 20; size > start {
		_ = unix.Madvise(raw[start:], unix.MADV_HUGEPAGE)
	}
	return raw
}

func unmap(raw []byte) { _ = unix.Munmap(raw) } // it fails only for what was not mapped

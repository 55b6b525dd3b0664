package graph

import (
	"errors"

	"golang.org/x/sys/unix"
)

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

// mapFile maps a new file of zeros that has no name, and so is gone with the mapping or with this process.
func mapFile(dir string, size int) ([]byte, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return nil, err
	}
	switch uint32(disk.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC:
	default: // tmpfs is memory, an overlay may be on it, and a page fault that waits for a server would stop all our goroutines
		return nil, errors.New("it is not a local one")
	}
	if uint64(size) > disk.Bavail*uint64(disk.Bsize)/4 {
		return nil, unix.ENOSPC
	}
	file, err := unix.Open(dir, unix.O_TMPFILE|unix.O_EXCL|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, err
	}
	defer unix.Close(file)
	if err := unix.Fallocate(file, 0, 0, int64(size)); err != nil {
		return nil, err
	}
	return unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

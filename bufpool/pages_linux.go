package bufpool

import (
	"errors"
	"syscall"
)

const canMap = true

const (
	populateWrite  = 23 // MADV_POPULATE_WRITE, of Linux 5.14
	dontNeedLocked = 24 // MADV_DONTNEED_LOCKED, of Linux 5.18
)

// mapPages maps size bytes. If they are more than is needed, spare is set, and it fails where mlockall would make them resident.
func mapPages(size int, spare bool) ([]byte, error) {
	mem, err := syscall.Mmap(-1, 0, size, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return nil, err
	}
	// A huge page would make resident what the budget does not count. A kernel that refuses this has none.
	_ = syscall.Madvise(mem, syscall.MADV_NOHUGEPAGE)
	if spare {
		err = syscall.Madvise(mem, syscall.MADV_DONTNEED) // which locked pages refuse
	}
	if err == nil {
		err = syscall.Mprotect(mem, syscall.PROT_READ|syscall.PROT_WRITE)
	}
	if err != nil {
		return nil, errors.Join(err, syscall.Munmap(mem))
	}
	return mem, nil
}

// populatePages makes mem resident, in one call where the kernel can: that costs far less than a fault for each page.
func populatePages(mem []byte) {
	if syscall.Madvise(mem, populateWrite) != nil {
		touchPages(mem)
	}
}

// discardPages leaves mem zero.
func discardPages(mem []byte) {
	if syscall.Madvise(mem, syscall.MADV_DONTNEED) != nil && syscall.Madvise(mem, dontNeedLocked) != nil {
		clear(mem)
	}
}

package bufpool

import "syscall"

const canMap = true

// populateWrite is MADV_POPULATE_WRITE, of Linux 5.14.
const populateWrite = 23

func mapPages(size int) ([]byte, error) {
	mem, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err == nil {
		// A huge page would make resident what the budget does not count. A kernel that refuses this has none.
		_ = syscall.Madvise(mem, syscall.MADV_NOHUGEPAGE)
	}
	return mem, err
}

// populatePages makes mem resident, in one call where the kernel can: that costs far less than a fault for each page.
func populatePages(mem []byte) {
	if syscall.Madvise(mem, populateWrite) != nil {
		touchPages(mem)
	}
}

func discardPages(mem []byte) {
	// This fails only for pages that the program has locked in memory.
	_ = syscall.Madvise(mem, syscall.MADV_DONTNEED)
}

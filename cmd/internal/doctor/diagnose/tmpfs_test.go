package diagnose

import "testing"

func TestTmpfs(t *testing.T) {
	usageCheck(t, Tmpfs, []usageCase{
		{"shmem", usageStat("anon", 20, "file", 230, "shmem", 225), High},
		{"a kernel with no shmem line", usageStat("rss", 20, "cache", 230, "inactive_file", 1, "active_file", 1), High},
		{"a machine", "MemTotal: 1000000 kB\nMemFree: 50000 kB\nCached: 820000 kB\nAnonPages: 90000 kB\nShmem: 800000 kB\n", High},
		{"mapped", usageStat("anon", 20, "file", 230, "shmem", 225, "file_mapped", 225), Medium},
		{"plain cache", usageStat("anon", 20, "file", 230, "shmem", 4), usageMiss},
		{"only a volume", usageKilledPod + "Medium: Memory\n", usageMiss},
	})
}

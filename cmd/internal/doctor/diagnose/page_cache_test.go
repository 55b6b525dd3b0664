package diagnose

import "testing"

func TestPageCache(t *testing.T) {
	usageCheck(t, PageCache, []usageCase{
		{"full of cache", usageStat("anon", 20, "file", 230, "shmem", 0), High},
		{"read once", usageStat("anon", 20, "file", 230) + "workingset_refault_file 200000\npgsteal 9000000\n", High},
		{"killed behind a slow disk", usageStat("anon", 20, "file", 230, "file_dirty", 220) + usageKilledPod, High},
		{"a mapped file", "VmRSS: 409600 kB\nRssAnon: 9600 kB\nRssFile: 400000 kB\n", Medium},
		{"clean cache kills nothing", usageStat("anon", 20, "file", 230) + usageKilledPod, usageMiss},
		{"tmpfs", usageStat("anon", 20, "file", 230, "shmem", 225), usageMiss},
		{"mostly heap", usageStat("anon", 170, "file", 80), usageMiss},
		{"read back", usageStat("anon", 20, "file", 230) + "workingset_refault_file 900000\npgsteal 950000\n", usageMiss},
	})
}

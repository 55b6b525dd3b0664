package diagnose

import "testing"

func TestKernelMemory(t *testing.T) {
	usageCheck(t, KernelMemory, []usageCase{
		{"sockets", usageStat("anon", 20, "file", 0, "sock", 200), High},
		{"slab before the kernel line", usageStat("anon", 20, "file", 0, "slab_unreclaimable", 200), High},
		{"version 1", usageStat("rss", 20, "cache", 0, "memory.kmem.usage_in_bytes", 200), High},
		{"a gap in version 1", usageStat("rss", 20, "cache", 0, "memory.usage_in_bytes", 240), Medium},
		{"beside a larger heap", usageStat("anon", 180, "file", 0, "kernel", 70), usageMiss},
		{"all of very little", usageStat("anon", 2, "file", 0, "kernel", 8), usageMiss},
	})
}

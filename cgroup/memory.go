// Package cgroup finds the memory limit that binds this process, and what counts against it.
//
// It understands cgroup v1, v2 and hybrid hosts, limits on parent groups, gVisor and AWS Lambda, and falls back on
// the host's RAM. Every read goes through a root directory, so a copy of another machine's files can be read too.
package cgroup

// A Source says where a limit comes from.
type Source string

// The sources of a limit.
const (
	None   Source = "none"      // nothing could be read, as on macOS and Windows
	Host   Source = "host"      // the host's RAM, shared with everything else on it
	V1     Source = "cgroup-v1" // memory.limit_in_bytes, or a hidden parent's limit in memory.stat
	V2     Source = "cgroup-v2" // memory.max, or memory.high if that is lower
	Lambda Source = "lambda"    // AWS_LAMBDA_FUNCTION_MEMORY_SIZE
)

// Memory is one reading of the limit and of the use at the level that owns it. Sizes are in bytes.
type Memory struct {
	Limit   int64  // 0 only if Source is None
	Source  Source // where the limit comes from
	File    string // the file or variable that holds it
	HostRAM int64  // 0 if unknown
	Use     Use

	// UseKnown is false where the system tells a limit but not the use, as Lambda does.
	// Use then holds this process's own figures.
	UseKnown bool
}

// Use is what counts against a limit, by kind, in bytes.
type Use struct {
	// Total is what the kernel could not reclaim: the sum of Anonymous, Tmpfs and Kernel.
	Total     int64
	Anonymous int64 // heaps and stacks of every process under the limit
	Tmpfs     int64 // files that live in memory, and shared memory
	Kernel    int64 // socket buffers, page tables, slab that cannot be freed, locked files

	// The rest is outside Total.
	Dirty       int64 // page cache that can be dropped once it has been written
	Clean       int64 // page cache that can be dropped at once; on a host, also ZFS's cache
	KernelCache int64 // slab that can be freed; on cgroup v1, which does not tell, all kernel memory
	Swap        int64 // swapped out

	// Inactive is the part of Clean and Dirty that the kernel would drop first. Kubernetes' working set is all but this and Swap.
	Inactive int64

	// Refaulted is a running count of the cache that was dropped and then read back.
	Refaulted int64
}

package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
)

// A Kind names a cause.
type Kind string

// The kinds of finding. Each has a page in docs/causes.
const (
	HeapGrowth      Kind = "heap_growth"      // a live heap that grows, or may
	TooSmall        Kind = "too_small"        // bounded work that needs more than the limit
	LargeAllocation Kind = "large_allocation" // one request for memory that is too big
	GoroutineLeak   Kind = "goroutine_leak"   // goroutines that will never end
	GoroutinePileup Kind = "goroutine_pileup" // many at once, behind a lock or with no bound
	GCHeadroom      Kind = "gc_headroom"      // the live heap fits, and the garbage on top of it does not
	OffHeap         Kind = "off_heap"         // cgo or mmap
	HugePages       Kind = "huge_pages"       // resident memory that the program does not use
	OtherProcess    Kind = "other_process"
	Tmpfs           Kind = "tmpfs"
	KernelMemory    Kind = "kernel_memory" // slab, socket buffers or page tables
	PageCache       Kind = "page_cache"    // reclaimable, and no leak

	GCThrash    Kind = "gc_thrash"    // collections back to back, under a limit
	AllocChurn  Kind = "alloc_churn"  // much allocated and little kept
	CacheThrash Kind = "cache_thrash" // files in use are dropped and read back

	AddressSpace Kind = "address_space" // a mapping refused by ulimit -v, 32 bits or overcommit
	VirtualSize  Kind = "virtual_size"  // a large address space with little in it
	OOMKill      Kind = "oom_kill"      // a kill whose cause the evidence does not show
	Healthy      Kind = "healthy"
)

// Confidence says how sure a finding is.
type Confidence int

// The levels of confidence.
const (
	Low    Confidence = iota // the evidence hints at it
	Medium                   // it is the likeliest, but something else could look the same
	High                     // the figures show it, and exclude the rest
)

// String returns "low", "medium" or "high".
func (c Confidence) String() string { return [...]string{"low", "medium", "high"}[c] }

// A Finding is one cause. Its text may quote the input, which is made safe only when it is printed.
type Finding struct {
	Kind       Kind
	Confidence Confidence
	Summary    string // one sentence
	Evidence   []Proof
	Fix        string

	Location    *evidence.Frame // the best line to look at, in the user's own code where a stack reaches it; or nil
	AtFault     bool            // Location is the line to change, and not only where memory was allocated
	AllocatedAt *evidence.Frame // or nil
	Holder      *holder.Holder  // or nil
	HeldBefore  int64           // by Holder, at an earlier walk; 0 if there was none

	doubts []doubt
	next   []Step // worth taking, though nothing is in doubt
}

// A Proof is a statement with figures, and where they stand.
type Proof struct {
	Text string
	At   evidence.Origin
}

// A Step is a way to collect evidence that would decide.
type Step struct {
	Why     string
	Command string // exact but for the user's own names; a Verdict's has PID, HOST:PORT and localhost:6060 filled in, if known
}

func proof(at evidence.Origin, format string, args ...any) Proof {
	return Proof{fmt.Sprintf(format, args...), at}
}

func (f *Finding) cite(at evidence.Origin, format string, args ...any) {
	f.Evidence = append(f.Evidence, proof(at, format, args...))
}

// blame names the line to change.
func (f *Finding) blame(at *evidence.Frame) { f.Location, f.AtFault = at, at != nil }

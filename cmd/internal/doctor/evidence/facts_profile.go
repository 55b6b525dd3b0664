package evidence

// A HeapProfile is a heap or allocs profile, or pprof's listing of one. Its figures are scaled to the whole heap.
type HeapProfile struct {
	Snapshot
	Sites            []HeapSite
	InUse, Allocated Figure // totals; a listing has at most one of them

	Listing bool  // from pprof -top: each site's callers are inferred, and their order is a guess
	Diff    bool  // the figures are changes between two profiles, and may be negative
	Base    int64 // of a diff, the total that it is measured against, if that is known
}

// A HeapSite is one stack that allocated. One stack may have several sites, one for each size of object.
type HeapSite struct {
	At                          Origin
	Stack                       Stack
	InUse, InUseObjects         int64
	Allocated, AllocatedObjects int64
}

// A GoroutineDump is a goroutine profile or dump.
type GoroutineDump struct {
	Snapshot
	Total  int // may exceed the groups' sum, as when it is cut short
	Groups []GoroutineGroup
	Traced bool // worked out from an execution trace
}

// A GoroutineGroup is the goroutines that have one stack.
type GoroutineGroup struct {
	At        Origin
	Count     int
	Stack     Stack
	State     string // the wait reason, if the format has it
	Minutes   int    // the longest wait
	CreatedBy Frame

	Waited      int  // how many have waited a minute or more
	MinMinutes  int  // the shortest wait
	Parent      int  // the goroutine that started the first of them, or 0
	ManyParents bool // others were started by other goroutines
	Leaked      bool // the runtime has proved that nothing can wake them
}

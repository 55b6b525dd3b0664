package evidence

// A HeapProfile is a heap or allocs profile, or pprof's listing of one. Its figures are scaled to the whole heap.
type HeapProfile struct {
	Snapshot
	Sites            []HeapSite
	InUse, Allocated Figure // totals
}

// A HeapSite is one stack that allocated.
type HeapSite struct {
	At                          Origin
	Stack                       Stack
	InUse, InUseObjects         int64
	Allocated, AllocatedObjects int64
}

// A GoroutineDump is a goroutine profile or dump.
type GoroutineDump struct {
	Snapshot
	Total  int
	Groups []GoroutineGroup
}

// A GoroutineGroup is the goroutines that have one stack.
type GoroutineGroup struct {
	At        Origin
	Count     int
	Stack     Stack
	State     string // the wait reason, if the format has it
	Minutes   int    // the longest wait
	CreatedBy Frame
}

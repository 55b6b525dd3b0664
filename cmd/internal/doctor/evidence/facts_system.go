package evidence

// A Process is one reading of one process: from /proc, top, ps or the kernel's report of a kill.
// Those of one table have the same Table.
type Process struct {
	Snapshot
	PID                                  int // 0 if the format has none
	Name                                 string
	Resident, Anonymous, File, Shared    Figure // Shared is tmpfs and shared memory, not top's SHR
	Virtual, Swap, HugePages, PageTables Figure
	Peak                                 Figure // of Resident
	LazyFree                             Figure // given back with MADV_FREE, and resident until the kernel wants it
	Threads                              Figure
	GoHeap, CHeap                        Figure // resident in Go's arenas and in malloc's, from smaps
	Table                                Origin // the header of its table, or zero
	Sampled                              bool   // read from the running process, and not picked out by a person
}

// A Cgroup is one reading of a cgroup's memory.
type Cgroup struct {
	Snapshot
	Current, Anonymous, Cache, Tmpfs, Kernel Figure // Cache is without Tmpfs; Kernel is without Sockets
	Limit, Peak, HugePages                   Figure
	ActiveFile, InactiveFile, Mapped         Figure
	Dirty, Writeback                         Figure
	Sockets, PageTables, KernelStacks        Figure
	SlabReclaimable, SlabUnreclaimable       Figure
	Refaults, MajorFaults, Reclaimed         Figure // counts of pages since the cgroup was made
	LimitHits, Kills                         Figure // counts of events
	SomeStall, FullStall                     Figure // hundredths of a percent of the time, the worst recent average
}

// A Host is one reading of a machine's memory.
type Host struct {
	Snapshot
	Total, Available, Free             Figure
	Anonymous, Cache, Tmpfs, HugePages Figure // Cache is without Tmpfs
	SlabReclaimable, SlabUnreclaimable Figure
	PageTables, KernelStacks           Figure
	CommitLimit, Committed             Figure
}

// A Kill is the kernel's report of one.
type Kill struct {
	Snapshot
	Victim   Process
	Tasks    []Process
	Cgroup   Cgroup
	Host     Host
	InCgroup bool   // a cgroup's limit was reached
	OnHost   bool   // the machine ran out; a report that is cut short may show neither
	Invoker  string // the process that asked for the page
}

// A Container is what Kubernetes, Docker or systemd says of one.
type Container struct {
	Snapshot
	Name               string
	Limit, Use         Figure
	ExitCode, Restarts Figure
	OOMKilled          bool
	Finished           bool // it ran to its end, with status 0
	Hearsay            bool // only prose says so
	Request            Figure
	Ended              Origin // where it is said why it ended
	Eviction           Name   // the kubelet's message, if the pod was evicted
	FailedProbe        Name   // the event of a liveness or startup probe that failed
	MemoryVolume       Name   // a tmpfs that it mounts
	VolumeUse          Figure // of that
}

// AsCgroup restates a machine as the group of all its processes.
func (h Host) AsCgroup() Cgroup {
	c := Cgroup{
		Snapshot: h.Snapshot, Limit: h.Total, Anonymous: h.Anonymous, Cache: h.Cache, Tmpfs: h.Tmpfs, PageTables: h.PageTables,
		SlabReclaimable: h.SlabReclaimable, SlabUnreclaimable: h.SlabUnreclaimable, KernelStacks: h.KernelStacks,
		Kernel: h.SlabUnreclaimable,
	}
	c.Kernel.Value += h.SlabReclaimable.Value + h.PageTables.Value + h.KernelStacks.Value
	if h.Total.Known && h.Free.Known {
		c.Current = Figure{Value: max(h.Total.Value-h.Free.Value, 0), Known: true, At: h.Total.At}
	}
	return c
}

package evidence

// A Process is one reading of one process: from /proc, top, ps or the kernel's report of a kill.
type Process struct {
	Snapshot
	PID                                  int
	Name                                 string
	Resident, Anonymous, File, Shared    Figure
	Virtual, Swap, HugePages, PageTables Figure
}

// A Cgroup is one reading of a cgroup's memory.
type Cgroup struct {
	Snapshot
	Current, Anonymous, Cache, Tmpfs, Kernel Figure // Cache is without Tmpfs
}

// A Host is one reading of a machine's memory.
type Host struct {
	Snapshot
	Total, Available Figure
}

// A Kill is the kernel's report of one.
type Kill struct {
	Snapshot
	Victim Process
	Tasks  []Process
	Cgroup Cgroup
}

// A Container is what Kubernetes or Docker says of one.
type Container struct {
	Snapshot
	Name               string
	Limit, Use         Figure
	ExitCode, Restarts Figure
	OOMKilled          bool
}

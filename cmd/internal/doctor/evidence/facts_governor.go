package evidence

// A Governor is one scrape of headroom's own metrics. All of its figures are of one moment.
type Governor struct {
	Snapshot
	Series string // as in RuntimeStats
	Limit  Figure
	OnHost bool // the limit is the machine's RAM

	Go, Native, Others, Tmpfs, Kernel Figure // what counts against the limit
	Cache                             Figure
	Live                              Figure
	Pooled                            Figure // in buffer pools, and so mostly part of Native

	Pressure                       Figure // 0 for normal, 1 for high, 2 for critical
	CollectorShare                 Figure // millionths of the CPU spent in collection lately
	MemoryLimit, WantedMemoryLimit Figure // unknown if there is none
	GCPercent                      Figure
	Refused                        Figure // a count of callers
	Observing, Stuck, Unenforced   Figure // 1 or 0
}

// Split reports whether every kind of use is known.
func (g Governor) Split() bool {
	return g.Go.Known && g.Native.Known && g.Others.Known && g.Tmpfs.Known && g.Kernel.Known
}

// Use returns what the kernel could not reclaim.
func (g Governor) Use() int64 {
	return g.Go.Value + g.Native.Value + g.Others.Value + g.Tmpfs.Value + g.Kernel.Value
}

// Short reports whether the governor found memory short.
func (g Governor) Short() bool { return g.Pressure.Value > 0 || g.Stuck.Value > 0 }

// Shared reports whether what else is under the limit matters. While there is room, the rest of a machine does not.
func (g Governor) Shared() bool { return g.Limit.Known && !g.OnHost || g.Short() }

// Process returns the program's own part of the use.
func (g Governor) Process() Process {
	own := Known(g.Go.Value+g.Native.Value, g.Native.At)
	return Process{Snapshot: g.Snapshot, Name: "this process", Resident: own, Anonymous: own, GoHeap: g.Go}
}

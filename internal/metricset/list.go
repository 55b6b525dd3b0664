package metricset

// All lists the metrics below. Users' alerts depend on the names, so none may change.
var All []*Metric

func define(name string, kind Kind, unit, help string, labels ...Label) *Metric {
	m := &Metric{Name: "headroom." + name, Kind: kind, Unit: unit, Help: help, Labels: labels}
	All = append(All, m)
	return m
}

// The labels.
var (
	LimitSource = Label{"source", "headroom.memory.source"}
	UseKind     = Label{"kind", "headroom.memory.kind"}
	PoolName    = Label{"pool", "headroom.pool.name"}
	PoolState   = Label{"state", "headroom.pool.state"}
)

// The values of UseKind.
const (
	KindGo     = "go"
	KindNative = "native"
	KindOthers = "others"
	KindTmpfs  = "tmpfs"
	KindKernel = "kernel"
)

// The metrics.
var (
	Limit       = define("memory.limit", Sum, "By", "The memory limit that binds.", LimitSource)
	Usage       = define("memory.usage", Sum, "By", "Memory that counts against the limit and that the kernel cannot reclaim.", UseKind)
	Utilization = define("memory.utilization", Gauge, "1", "Usage of all kinds, with Go's garbage, as a share of the limit.")
	Cache       = define("memory.cache", Sum, "By", "Page cache and slab that the kernel can take back.")
	Swap        = define("memory.swap", Sum, "By", "Memory that is swapped out.")
	LiveHeap    = define("heap.live", Sum, "By", "The live heap at the last collection.")
	Pressure    = define("pressure.level", Gauge, "{level}", "How short memory is: 0 normal, 1 high, 2 critical.")

	CollectorShare    = define("gc.cpu.utilization", Gauge, "1", "The share of the process's CPU time that collection took lately.")
	MemoryLimit       = define("gomemlimit.current", Sum, "By", "The GOMEMLIMIT in force. Absent if there is none.")
	WantedMemoryLimit = define("gomemlimit.wanted", Sum, "By", "The GOMEMLIMIT that the governor chose. Absent if there is none.")
	GCPercent         = define("gogc.current", Gauge, "%", "The GOGC in force. Absent if it is off.")
	WantedGCPercent   = define("gogc.wanted", Gauge, "%", "The GOGC that the governor chose. Absent if it is off.")

	Running     = define("governor.running", Sum, "{governor}", "1 if a governor runs.")
	Observing   = define("governor.observing", Sum, "{governor}", "1 if the governor measures and changes nothing.")
	Stuck       = define("governor.stuck", Sum, "{governor}", "1 if refusing work has not helped, and the governor has given way.")
	Unenforced  = define("governor.unenforced", Sum, "{governor}", "1 if use stayed above a limit and nothing happened.")
	Adjustments = define("governor.adjustments", Counter, "{adjustment}", "Changes of the settings that the governor chose.")
	Collections = define("governor.collections", Counter, "{collection}", "Collections that the governor started.")

	Promised = define("work.promised", Sum, "By", "Memory that is reserved for work in flight.")
	Waiting  = define("work.waiting", Sum, "{request}", "Callers that wait for memory now.")
	Delayed  = define("work.delayed", Counter, "{request}", "Callers that had to wait for memory, or would have while observing.")
	Refused  = define("work.refused", Counter, "{request}", "Callers that got no memory and requests that were shed, or would have been while observing.")

	PoolLimit   = define("pool.memory.limit", Sum, "By", "A buffer pool's budget. Absent if it has no bound.", PoolName)
	PoolUsage   = define("pool.memory.usage", Sum, "By", "A buffer pool's memory, used or idle.", PoolName, PoolState)
	PoolWaiting = define("pool.waiting", Sum, "{request}", "Callers that wait for a buffer now.", PoolName)
	PoolDelayed = define("pool.delayed", Counter, "{request}", "Callers that had to wait for a buffer.", PoolName)
)

package measure

import (
	"runtime/metrics"
	"time"

	"github.com/headroom/headroom/internal/policy"
)

const (
	metricTotal = iota
	metricReleased
	metricObjects
	metricUnused
	metricFree
	metricStacks
	metricLive
	metricScanStack
	metricScanGlobals
	metricAllocated
	metricCycles
	metricForcedCycles
	metricFinalizers
	metricCleanups
	metricCollectorCPU
	metricProgramCPU
	metricMemoryLimit
	metricGCPercent
	metricProcessors
	metricRunnable
	metricGoal
	metricCount
)

var metricNames = [metricCount]string{
	metricTotal:        "/memory/classes/total:bytes",
	metricReleased:     "/memory/classes/heap/released:bytes",
	metricObjects:      "/memory/classes/heap/objects:bytes",
	metricUnused:       "/memory/classes/heap/unused:bytes",
	metricFree:         "/memory/classes/heap/free:bytes",
	metricStacks:       "/memory/classes/heap/stacks:bytes",
	metricLive:         "/gc/heap/live:bytes",
	metricScanStack:    "/gc/scan/stack:bytes",
	metricScanGlobals:  "/gc/scan/globals:bytes",
	metricAllocated:    "/gc/heap/allocs:bytes",
	metricCycles:       "/gc/cycles/total:gc-cycles",
	metricForcedCycles: "/gc/cycles/forced:gc-cycles",
	metricFinalizers:   "/gc/finalizers/queued:finalizers",
	metricCleanups:     "/gc/cleanups/queued:cleanups",
	metricCollectorCPU: "/cpu/classes/gc/total:cpu-seconds",
	metricProgramCPU:   "/cpu/classes/user:cpu-seconds",
	metricMemoryLimit:  "/gc/gomemlimit:bytes",
	metricGCPercent:    "/gc/gogc:percent",
	metricProcessors:   "/sched/gomaxprocs:threads",
	metricRunnable:     "/sched/goroutines/runnable:goroutines",
	metricGoal:         "/gc/heap/goal:bytes",
}

// A runtimeReader reads runtime/metrics, which unlike runtime.ReadMemStats does not stop the world.
type runtimeReader [metricCount]metrics.Sample

func newRuntimeReader() *runtimeReader {
	r := new(runtimeReader)
	for i, name := range metricNames {
		r[i].Name = name
	}
	return r
}

// Settings returns the runtime's settings as they are now.
func Settings() policy.Settings { return newRuntimeReader().read().Settings }

func (r *runtimeReader) read() policy.Runtime {
	metrics.Read(r[:])
	return policy.Runtime{
		Mapped:       r.count(metricTotal) - r.count(metricReleased),
		Objects:      r.count(metricObjects),
		Unused:       r.count(metricUnused),
		Free:         r.count(metricFree),
		Live:         r.count(metricLive),
		Roots:        r.count(metricScanStack) + r.count(metricScanGlobals),
		Allocated:    r.count(metricAllocated),
		Cycles:       r.count(metricCycles),
		ForcedCycles: r.count(metricForcedCycles),
		Finalizers:   r.count(metricFinalizers) + r.count(metricCleanups),
		CollectorCPU: r.duration(metricCollectorCPU),
		ProgramCPU:   r.duration(metricProgramCPU),
		Processors:   r.count(metricProcessors),
		Runnable:     r.count(metricRunnable),
		Settings:     policy.Settings{MemoryLimit: r.count(metricMemoryLimit), GCPercent: int(r.count(metricGCPercent))},
	}
}

// An AllocationCounter reads the one metric that is needed between samples. It is not safe for concurrent use.
type AllocationCounter [1]metrics.Sample

// Read returns the running count of bytes allocated, as in a sample.
func (c *AllocationCounter) Read() int64 {
	c[0].Name = metricNames[metricAllocated]
	metrics.Read(c[:])
	return count(c[0].Value)
}

// besideArenas returns what the runtime had mapped outside the heap's arenas at the last read.
func (r *runtimeReader) besideArenas() int64 {
	beside := r.count(metricTotal)
	for _, inArenas := range [...]int{metricReleased, metricObjects, metricUnused, metricFree, metricStacks} {
		beside -= r.count(inArenas)
	}
	return beside
}

func (r *runtimeReader) count(metric int) int64 { return count(r[metric].Value) }

// count is 0 for a metric that a later Go has dropped, where asking for the value would panic.
func count(value metrics.Value) int64 {
	if value.Kind() == metrics.KindUint64 {
		return int64(value.Uint64())
	}
	return 0
}

func (r *runtimeReader) duration(metric int) time.Duration {
	if value := r[metric].Value; value.Kind() == metrics.KindFloat64 {
		return time.Duration(value.Float64() * float64(time.Second))
	}
	return 0
}

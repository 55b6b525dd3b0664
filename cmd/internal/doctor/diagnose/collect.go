package diagnose

import "github.com/headroom/headroom/cmd/internal/doctor/evidence"

// The ways to collect more evidence that several rules suggest.
var (
	collectCgroup = Step{
		"To see what the kernel charges to the limit, inside the container while its use is high",
		"grep -s . /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory.current /sys/fs/cgroup/memory.stat /sys/fs/cgroup/memory/memory.*usage_in_bytes /sys/fs/cgroup/memory/memory.stat > cgroup.txt; headroom doctor cgroup.txt",
	}
	collectRefaults = Step{
		"To see whether files are being read back now, inside the container",
		"(cat /sys/fs/cgroup/memory.stat; sleep 30; cat /sys/fs/cgroup/memory.stat /sys/fs/cgroup/memory.pressure) > stat.txt; headroom doctor stat.txt",
	}
	collectGoroutines = Step{"To see what the goroutines are doing", "curl -o goroutines.txt 'http://localhost:6060/debug/pprof/goroutine?debug=2' && headroom doctor goroutines.txt"}
	collectProfiles   = Step{"To see what the heap holds and whether it grows, with net/http/pprof imported", "headroom doctor http://localhost:6060/debug/pprof"}
	collectTrace      = Step{"To see the heap up to the last moment, with no change to the program", "GODEBUG=gctrace=1 ./PROGRAM 2> gc.log; headroom doctor gc.log"}
	collectReport     = Step{"To see what held the memory at the kill, on the host or node", "sudo dmesg | headroom doctor -"}
	collectProcess    = Step{"To see what the process has resident", "headroom doctor --pid PID"}
	collectLimit      = Step{"To learn the limit, inside the container; then give it to doctor as --limit", "headroom limits"}
)

// collectMissing lists the steps that would supply what the evidence lacks.
func collectMissing(facts *evidence.Facts) (steps []Step) {
	_, killed := wasKilled(facts)
	_, itemised := usageOf(facts)
	_, limited := memoryLimit(facts)
	add := func(missing bool, step Step) {
		if missing {
			steps = append(steps, step)
		}
	}
	add(killed && len(facts.Kills) == 0, collectReport)
	add(len(facts.Collections) == 0, collectTrace)
	add(len(facts.Heaps) < 2 || len(facts.Goroutines) == 0, collectProfiles)
	add(!itemised, collectCgroup)
	add(!killed && len(facts.Processes) == 0, collectProcess)
	add(!limited, collectLimit)
	add(len(steps) == 0, Step{"To see all of it at one moment, while memory is high", "headroom doctor --pid PID http://localhost:6060/debug/pprof"})
	return steps
}

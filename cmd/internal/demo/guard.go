package demo

import (
	"os"
	"runtime"
	"runtime/metrics"
	"time"
)

// enforceable is whether a limit can be held from outside the subject.
const enforceable = runtime.GOOS == "linux"

// statusAtLimit is what a shell reports after SIGKILL.
const statusAtLimit = 137

// endAtLimit stands in for the kernel where the limit cannot be held from outside. Like a kill, it runs no deferred call.
func endAtLimit() {
	for goMemory() <= limit {
		time.Sleep(5 * time.Millisecond)
	}
	os.Exit(statusAtLimit)
}

// goMemory returns what the runtime holds, as GOMEMLIMIT counts it.
func goMemory() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

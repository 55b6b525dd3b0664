//go:build !unix

package meter

import "time"

// cpuTime is unknown here. Benchmarks run in Linux containers.
func cpuTime() time.Duration { return 0 }

package steer

import (
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/policy"
)

const (
	// At batchPercent, collection costs an eighth of what it does by default. A larger heap would lose as much again in
	// page faults and cache misses.
	batchPercent = 800

	// A small heap gets a higher percentage, for about this runway. But the next collection may find all of that alive.
	batchRunway, mostBatchPercent = 64 * bytesize.MiB, 3200

	// batchShare is how much of the room the heap takes while it is not short. The rest is for files and other processes.
	batchShare = 0.75
)

// batchSettings returns the GOGC and the memory limit, no more than allowed, that take the least CPU.
func batchSettings(f inspect.Figures, d policy.Decision, allowed int64) (percent int, memoryLimit int64) {
	percent = batchPercent
	for scanned := max(f.Live+f.ScanStacks+f.ScanGlobals, 1); percent < mostBatchPercent && scanned*int64(percent)/100 < batchRunway; {
		percent *= 2
	}
	const step = 4 * bytesize.MiB // so that it is not written at every tick
	return percent, min(allowed, max(int64(batchShare*float64(allowed)), (d.Core+3*f.Live)/step*step+step))
}

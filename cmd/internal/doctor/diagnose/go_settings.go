package diagnose

import (
	"slices"
	"strconv"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// goMemoryLimit returns GOMEMLIMIT, if it is set. The runtime's own word counts before the environment's.
func goMemoryLimit(facts *evidence.Facts) (evidence.Figure, bool) {
	for _, r := range slices.Backward(facts.Runtime) {
		if r.MemoryLimit.Known {
			return r.MemoryLimit, runtimeLimitSet(r)
		}
	}
	for _, s := range slices.Backward(facts.Settings) {
		if size, err := bytesize.Parse(s.Value); s.Name == "GOMEMLIMIT" && err == nil {
			return evidence.Figure{Value: size, Known: true, At: s.At}, true
		}
	}
	return evidence.Figure{}, false
}

// goGCPercent returns GOGC, which is negative for "off", if the evidence has it.
func goGCPercent(facts *evidence.Facts) (evidence.Figure, bool) {
	for _, r := range slices.Backward(facts.Runtime) {
		if r.GCPercent.Known {
			return r.GCPercent, true
		}
	}
	for _, s := range slices.Backward(facts.Settings) {
		if percent, err := strconv.ParseInt(s.Value, 10, 32); s.Name == "GOGC" && (err == nil || s.Value == "off") {
			if err != nil {
				percent = -1
			}
			return evidence.Figure{Value: percent, Known: true, At: s.At}, true
		}
	}
	return evidence.Figure{}, false
}

// goLimitFor returns the GOMEMLIMIT, in MiB, that leaves a margin under a real limit.
func goLimitFor(limit int64) int64 {
	return max(limit-max(limit/10, 12*bytesize.MiB), limit/2) / bytesize.MiB
}

// goMiBAbove rounds a size up to a count of MiB that a person would choose.
func goMiBAbove(size int64) int64 {
	return (size + 16*bytesize.MiB - 1) / (16 * bytesize.MiB) * 16
}

package tune

import (
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// peakMargin is left above the highest peak seen, and killMargin above a limit that killed.
	peakMargin = 0.05
	killMargin = 0.10
	// tailDeviations above their mean covers peaks that vary, since a few runs do not show the worst of many.
	tailDeviations = 5
	// kernelUse is charged to a container and is in no process's figure: page tables, threads' stacks, the runtime.
	kernelUse = 2 * bytesize.MiB
)

// need returns the container that the runs with these knobs call for, margin included.
func (s *search) need(knobs Knobs) int64 {
	var peaks []float64
	need := 0.0
	for _, r := range s.runs {
		switch {
		case r.Knobs != knobs:
		case r.Outcome == Killed:
			need = max(need, float64(r.Limit)*(1+killMargin))
		case r.PeakIsBound:
			need = max(need, float64(r.Peak))
		case r.complete():
			peaks = append(peaks, float64(r.held()))
			need = max(need, float64(r.held())*(1+peakMargin)+kernelUse)
			if !s.FilesAreReclaimed {
				need = max(need, float64(r.Peak))
			}
		}
	}
	if len(peaks) > 2 {
		// A run that was lucky, as when two processes did not overlap, says nothing about the high tail.
		middle := median(peaks)
		lowest := middle - 2*(slices.Max(peaks)-middle)
		for i := range peaks {
			peaks[i] = max(peaks[i], lowest)
		}
		need = max(need, mean(peaks)+tailDeviations*deviation(peaks)+kernelUse)
	}
	return roundUp(need)
}

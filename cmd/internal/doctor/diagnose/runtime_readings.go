package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// liveHeapOf estimates the live heap of one reading. HeapAlloc has garbage too, so the goal is the steadier guide.
func liveHeapOf(r evidence.RuntimeStats) (evidence.Figure, bool) {
	if r.Live.Known && r.Live.Value > 0 {
		return r.Live, true
	}
	live, percent := cmp.Or(r.HeapAlloc, r.HeapInuse), int64(100)
	if r.GCPercent.Known {
		percent = r.GCPercent.Value
	}
	capped := runtimeLimitSet(r) && r.NextGC.Value > r.MemoryLimit.Value/10*7
	if r.NextGC.Known && percent > 0 && !capped {
		if fromGoal := int64(float64(r.NextGC.Value) / (1 + float64(percent)/100)); !live.Known || fromGoal < live.Value {
			live = evidence.Figure{Value: fromGoal, Known: true, At: r.NextGC.At}
		}
	}
	return live, live.Known
}

func runtimeLimitSet(r evidence.RuntimeStats) bool {
	return r.MemoryLimit.Known && r.MemoryLimit.Value < math.MaxInt64/2
}

// runtimeSeries sorts the readings by process, each in order of time.
func runtimeSeries(facts *evidence.Facts) [][]evidence.RuntimeStats {
	type process struct {
		labels  string
		started int64
	}
	var all [][]evidence.RuntimeStats
	index := map[process]int{}
	for _, r := range facts.Runtime {
		// The start is worked out from the time of boot, which may shift by a second.
		key := process{r.Series, r.Started.Unix() / 4}
		if _, seen := index[key]; !seen {
			index[key], all = len(all), append(all, nil)
		}
		all[index[key]] = append(all[index[key]], r)
	}
	for _, series := range all {
		if !slices.ContainsFunc(series, func(r evidence.RuntimeStats) bool { return r.LastGC.IsZero() }) {
			slices.SortStableFunc(series, func(a, b evidence.RuntimeStats) int { return a.LastGC.Compare(b.LastGC) })
		}
	}
	return all
}

// runtimeSpan prints a duration to the precision that a reader needs.
func runtimeSpan(d time.Duration) string {
	switch {
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%.3g s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f h", d.Hours())
}

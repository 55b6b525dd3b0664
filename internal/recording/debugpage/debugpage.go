// Package debugpage is the JSON that httpmem.Debug serves and probe reads. It uses the standard library alone.
package debugpage

import (
	"encoding/json"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

// Path is where a reader looks for the page, unless it is told of another place.
const Path = "/debug/headroom"

// format tells the page from any other JSON. Fields may be added under it, but none changes its meaning.
const format = "headroom-debug-1"

// largest bounds a figure that is read, so that sums of them cannot overflow.
const largest = 1 << 58

var pressures = []string{"normal", "high", "critical"}

// A Page is one moment of a program.
type Page struct {
	Started  time.Time
	Sample   recording.Sample
	Governor string // "off", "observing", "on" or "stuck"
}

// A Route is what httpmem.Admit knows of one.
type Route struct {
	Name     string `json:"name"`
	Cost     int64  `json:"cost_bytes"`
	Declared bool   `json:"declared"`
	Running  int    `json:"running"`
	Waiting  int    `json:"waiting"`
	Admitted int64  `json:"admitted"`
	Refused  int64  `json:"refused"`
}

// figures names each number once, for both directions.
func figures(s *recording.Sample) map[string]*int64 {
	return map[string]*int64{
		"limit_bytes": &s.Limit, "go_bytes": &s.Go, "native_bytes": &s.Native, "other_processes_bytes": &s.Others,
		"tmpfs_bytes": &s.Tmpfs, "kernel_bytes": &s.Kernel, "cache_bytes": &s.Cache, "swap_bytes": &s.Swap,
		"resident_bytes": &s.Resident, "working_set_bytes": &s.WorkingSet, "kernel_cache_bytes": &s.KernelCache,

		"heap_bytes": &s.Heap, "live_heap_bytes": &s.Live, "heap_goal_bytes": &s.Goal, "stack_bytes": &s.Stacks,
		"mapped_bytes": &s.Mapped, "goroutines": &s.Goroutines, "gomemlimit_bytes": &s.MemoryLimit, "gogc": &s.GCPercent,

		"allocated_bytes": &s.Allocated, "collections": &s.Cycles, "refaulted_bytes": &s.Refaulted, "oom_kills": &s.Kills,
		"collector_cpu_nanoseconds": (*int64)(&s.CollectorCPU), "program_cpu_nanoseconds": (*int64)(&s.ProgramCPU),

		"promised_bytes": &s.Promised, "waiting": &s.Waiting, "refused": &s.Refused,
	}
}

// Encode returns the page as one object. Decode leaves the routes out.
func (p Page) Encode(routes ...Route) ([]byte, error) {
	fields := map[string]any{
		"format": format, "started": p.Started.UTC(), "governor": p.Governor, "use_bytes": p.Sample.Use(),
		"pressure": pressures[min(max(p.Sample.Pressure, 0), 2)], "routes": append([]Route{}, routes...),
	}
	for name, figure := range figures(&p.Sample) {
		fields[name] = *figure
	}
	return json.MarshalIndent(fields, "", "  ")
}

// Decode reports whether text is a page. A field that is missing, or not of its type, stays zero.
func Decode(text []byte) (p Page, ok bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(text, &fields) != nil {
		return p, false
	}
	var found, pressure string
	for name, into := range map[string]any{"format": &found, "started": &p.Started, "governor": &p.Governor, "pressure": &pressure} {
		_ = json.Unmarshal(fields[name], into)
	}
	for level, name := range pressures {
		if name == pressure {
			p.Sample.Pressure = int64(level)
		}
	}
	for name, figure := range figures(&p.Sample) {
		_ = json.Unmarshal(fields[name], figure)
		*figure = min(max(*figure, 0), largest)
	}
	if gogc := int64(0); json.Unmarshal(fields["gogc"], &gogc) == nil && gogc < 0 {
		p.Sample.GCPercent = -1
	}
	return p, found == format
}

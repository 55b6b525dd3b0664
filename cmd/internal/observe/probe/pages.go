package probe

import (
	"math"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/internal/recording"
	"github.com/headroom/headroom/internal/recording/debugpage"
)

// A page is a place where a program may tell of its memory.
type page struct {
	endpoint.Page
	parse     func(body []byte) (Reading, bool)
	expensive bool     // for the program to write
	only      []string // if set, the starts of the only lines that are of use; the rest is not held in memory
}

// pages lists where to look, the best first. The debug handler knows more than the runtime does.
func (s *Server) pages() (list []page) {
	for _, path := range []string{s.program.Named, s.program.Root + debugpage.Path} {
		if path != "" {
			list = append(list, page{Page: endpoint.Page{Path: path}, parse: parseDebug})
		}
	}
	for _, figures := range s.program.Figures() {
		p := page{Page: figures, parse: parseRuntime}
		if p.Path == s.program.Metrics() {
			p.only = []string{"go_", "process_", "headroom_", `{"headroom.`}
		}
		list = append(list, p)
	}
	// A tab follows the # of the profile's other lines.
	return append(list, page{Page: s.program.MemStats(), parse: parseRuntime, only: []string{"# "}, expensive: true})
}

// parseDebug reads what httpmem.Debug serves.
func parseDebug(body []byte) (Reading, bool) {
	page, ok := debugpage.Decode(body)
	return Reading{Sample: page.Sample, Started: page.Started}, ok
}

// parseRuntime reads Prometheus text, expvar or MemStats.
func parseRuntime(body []byte) (Reading, bool) {
	facts := formats.ReadText("page", string(body))
	for _, stats := range facts.Runtime {
		if stats.Sys.Known && stats.HeapAlloc.Known {
			reading := Reading{Sample: sampleOf(stats), Started: stats.Started}
			for _, g := range facts.Governors {
				if g.Split() && g.Series == stats.Series {
					addGovernor(&reading.Sample, g)
				}
			}
			return reading, true
		}
	}
	return Reading{}, false
}

// addGovernor puts what headroom's own metrics have measured in place of guesses from the runtime's.
func addGovernor(s *recording.Sample, g evidence.Governor) {
	s.Go, s.Native, s.Unsplit = g.Go.Value, g.Native.Value, 0
	s.Pressure, s.Refused = min(g.Pressure.Value, 2), g.Refused.Value
	if g.Shared() {
		s.Limit, s.Others, s.Tmpfs, s.Kernel, s.Cache = g.Limit.Value, g.Others.Value, g.Tmpfs.Value, g.Kernel.Value, g.Cache.Value
	}
}

func sampleOf(r evidence.RuntimeStats) recording.Sample {
	s := recording.Sample{
		Resident: r.Resident.Value, Heap: r.HeapAlloc.Value, Live: r.Live.Value, Goal: r.NextGC.Value, Stacks: r.Stacks.Value,
		Mapped: max(r.Sys.Value-r.HeapReleased.Value, 0), Goroutines: r.Goroutines.Value,
		Allocated: r.TotalAlloc.Value, Cycles: r.Cycles.Value, GCPercent: r.GCPercent.Value,
	}
	if r.MemoryLimit.Value != math.MaxInt64 {
		s.MemoryLimit = r.MemoryLimit.Value
	}
	// Without the kernel's figures, take what Go has mapped as Go's use, and the rest of RSS as memory outside Go.
	s.Go = s.Mapped
	if s.Resident > 0 {
		s.Go = min(s.Mapped, s.Resident)
		s.Unsplit = s.Resident - s.Go
	}
	return s
}

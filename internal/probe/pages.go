package probe

import (
	"math"
	"regexp"
	"strconv"

	"github.com/headroom/headroom/internal/evidence"
	"github.com/headroom/headroom/internal/recording"
)

// A page is a place where a program may tell of its memory.
type page struct {
	path, query string
	parse       func(body []byte) (Reading, bool)
	dear        bool     // for the program to write
	only        []string // if set, the starts of the only lines that are of use; the rest is not held in memory
}

// richPages know more than the runtime does, and so come first. Each has its path below the server's root, and is also
// tried at the path that the user gave. Each adds itself, in its own file.
var richPages []page

// pages lists where to look, the best first.
func (s *Server) pages() (list []page) {
	if s.other != "" {
		for _, rich := range richPages {
			rich.path = s.other
			list = append(list, rich)
		}
		if s.other != s.root+"/metrics" {
			list = append(list, page{path: s.other, parse: parseRuntime})
		}
	}
	for _, rich := range richPages {
		rich.path = s.root + rich.path
		list = append(list, rich)
	}
	return append(list,
		page{path: s.root + "/metrics", parse: parseRuntime, only: []string{"go_", "process_"}},
		page{path: s.root + "/debug/vars", parse: parseRuntime},
		// Only the text form has MemStats. A tab follows the # of its other lines.
		page{path: s.profiles + "/heap", query: "debug=1", parse: parseRuntime, only: []string{"# "}, dear: true})
}

// parseRuntime reads Prometheus text, expvar or MemStats.
func parseRuntime(body []byte) (Reading, bool) {
	for _, stats := range evidence.ReadText("page", string(body)).Runtime {
		if stats.Sys.Known && stats.HeapAlloc.Known {
			reading := Reading{Sample: sampleOf(stats)}
			if !stats.Started.IsZero() {
				reading.Started = stats.Started.UnixMilli()
			}
			return reading, true
		}
	}
	return Reading{}, false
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
	// With no word from the kernel, what Go has mapped stands for what it holds, and the rest of RSS for what it does not.
	s.Go = s.Mapped
	if s.Resident > 0 {
		s.Go = min(s.Mapped, s.Resident)
		s.Unsplit = s.Resident - s.Go
	}
	return s
}

var indexGoroutines = regexp.MustCompile(`(\d{1,15})(?:</td>)?\s*<td><a href=.goroutine\?`)

// countGoroutines reads the index of net/http/pprof, which unlike the profile does not stop the program.
func countGoroutines(index []byte) int64 {
	match := indexGoroutines.FindSubmatch(index)
	if match == nil {
		return 0
	}
	n, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return n
}

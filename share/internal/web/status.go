package web

import (
	"io"
	"net/http"
	"runtime"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/share/internal/store"
)

// health fails only for what a restart or a person must mend. A busy server is healthy.
func (s *Server) health(w http.ResponseWriter, r *http.Request) error {
	if err := s.store.Check(r.Context()); err != nil {
		s.explain(err)
		return refusal{status: http.StatusServiceUnavailable, text: "The database does not answer. The log has the cause."}
	}
	if headroom.Current().Stuck {
		return refusal{status: http.StatusServiceUnavailable, text: "Memory has been short for 30 seconds. Raise the limit and restart."}
	}
	io.WriteString(w, "ok\n")
	return nil
}

// A part is one stretch of a stacked bar, with its line in the legend.
type part struct {
	Name, Meaning string
	Bytes         int64
	Start, Width  float64 // in percent
}

// stack lays the parts end to end in a bar that stands for whole bytes, or for their sum if that is more.
func stack(whole int64, parts ...part) []part {
	var sum int64
	for _, p := range parts {
		sum += p.Bytes
	}
	start := 0.0
	for i := range parts {
		parts[i].Start, parts[i].Width = start, 100*float64(parts[i].Bytes)/float64(max(whole, sum, 1))
		start += parts[i].Width
	}
	return parts
}

func (s *Server) informationPage(r *http.Request) (view, error) {
	use, err := s.store.Usage(r.Context())
	data := struct {
		store.Usage
		Parts   []part
		Version string
		Started time.Time
	}{Usage: use, Version: s.config.Version, Started: s.started}
	data.Parts = stack(use.DiskTotal,
		part{Name: "Database", Meaning: "Your files, and all that is known about them", Bytes: use.Database},
		part{Name: "Write-ahead log", Meaning: "Recent writes, on their way into the database", Bytes: use.WAL},
		part{Name: "Everything else", Meaning: "Other data on the same disk", Bytes: max(0, use.DiskTotal-use.DiskFree-use.Database-use.WAL)},
	)
	return view{Template: "information", Title: "Disk", Data: data}, err
}

func (s *Server) memoryPage(*http.Request) (view, error) {
	state := headroom.Current()
	use := state.Use
	live := min(state.LiveHeap, use.Go)
	data := struct {
		headroom.State
		Parts      []part
		Goroutines int
	}{State: state, Goroutines: runtime.NumGoroutine()}
	data.Parts = stack(0,
		part{Name: "Go, live", Meaning: "What the last collection kept", Bytes: live},
		part{Name: "Go, the rest", Meaning: "Garbage, stacks and the runtime itself", Bytes: use.Go - live},
		part{Name: "Outside Go", Meaning: "SQLite's caches, and the transfer buffers", Bytes: use.Native},
		part{Name: "Kernel", Meaning: "Socket buffers and page tables", Bytes: use.Kernel},
		part{Name: "Other processes", Meaning: "Under the same limit, such as Litestream", Bytes: use.Others},
		part{Name: "Files in memory", Meaning: "tmpfs and shared memory", Bytes: use.Tmpfs},
	)
	return view{Template: "memory", Title: "Memory", Data: data}, nil
}

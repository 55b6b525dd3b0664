package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	outside "github.com/headroom/headroom/cmd/internal/observe/probe"
)

// MinProfileDuration is the shortest load that has time for a CPU profile, which takes whole seconds.
const MinProfileDuration = 3 * time.Second

const maxCapture = 1 << 30

// Profiles are what was captured under load.
type Profiles struct {
	Dir      string   `json:"dir"`
	Files    []string `json:"files"`
	Problems []string `json:"problems"`

	// Evidence is the files that the doctor reads, in the order taken.
	Evidence []string `json:"-"`
}

// A profiler captures from the server at fixed shares of the load's duration.
type profiler struct {
	Profiles
	watcher *watcher
	program endpoint.Program // the watcher's, but it refuses a profile that the server has no memory for
}

// newProfiler makes sure that the server has profiles, and that they can be kept.
func newProfiler(ctx context.Context, w *watcher, server Server, dir string) (*profiler, error) {
	index := endpoint.Page{Path: w.debug.Profiles + "/"}
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	if err := w.debug.Get(ctx, index, maxPage, copyTo(io.Discard)); err != nil {
		return nil, fmt.Errorf("%s: %w; profiles need net/http/pprof", w.debug.Name(index.Path), err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	program := *w.debug
	program.Memory = outside.MemoryOf(w.debug, server.PID, server.Limit)
	return &profiler{Profiles{Dir: dir, Files: []string{}, Problems: []string{}}, w, program}, nil
}

// run leaves the first fifth of the load for the server to settle, so that what grows after it is not warm-up.
func (p *profiler) run(ctx context.Context, duration time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, duration+2*sampleTimeout)
	defer cancel()
	began := time.Now()
	reach := func(share float64) bool {
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(share*float64(duration)) - time.Since(began)):
		}
		return ctx.Err() == nil
	}
	if !reach(0.2) {
		return
	}
	p.snapshot(ctx, 1)
	cpu, trace := math.Floor(min(max(0.3*duration.Seconds(), 1), 30)), min(0.15*duration.Seconds(), 5)
	p.capture(ctx, "cpu.pb.gz", p.page("profile", fmt.Sprintf("seconds=%.0f", cpu)), false)
	if reach(0.65) {
		p.capture(ctx, "trace.out", p.page("trace", fmt.Sprintf("seconds=%.2f", trace)), true)
	}
	if reach(0.9) {
		p.snapshot(ctx, 2)
	}
}

// snapshot reads the figures before the heap profile, whose collection would change them.
func (p *profiler) snapshot(ctx context.Context, number int) {
	p.capture(ctx, fmt.Sprintf("figures-%d.txt", number), p.watcher.figuresPage, true)
	p.capture(ctx, fmt.Sprintf("heap-%d.pb.gz", number), p.page("heap", "gc=1"), true)
	p.capture(ctx, fmt.Sprintf("goroutines-%d.pb.gz", number), p.page("goroutine", ""), true)
}

func (p *profiler) page(profile, query string) endpoint.Page {
	return endpoint.Page{Path: p.watcher.debug.Profiles + "/" + profile, Query: query}
}

func (p *profiler) capture(ctx context.Context, name string, page endpoint.Page, forDoctor bool) {
	path := filepath.Join(p.Dir, name)
	file, err := os.Create(path)
	if err == nil {
		if err = errors.Join(p.program.Get(ctx, page, maxCapture, copyTo(file)), file.Close()); err != nil {
			os.Remove(path)
		}
	}
	switch {
	case err == nil:
		p.Files = append(p.Files, name)
		if forDoctor {
			p.Evidence = append(p.Evidence, path)
		}
	case !errors.Is(ctx.Err(), context.Canceled):
		p.Problems = append(p.Problems, fmt.Sprintf("%s was not captured: %v", name, err))
	}
}

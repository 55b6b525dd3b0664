package load

import (
	"context"
	"crypto/tls"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/internal/bytesize"
)

// A watcher samples the server's memory from a process, a page, both or neither.
type watcher struct {
	process, page *probe
	debug         *endpoint.Program
	figuresPage   endpoint.Page
}

// A probe follows one source. It keeps extremes, so its memory does not grow.
type probe struct {
	name string
	read func(context.Context) (reading, error)

	first, last, highest reading
	samples, missed      int64
	restarted            bool
	err                  error // of the first or the last sample, without which there are no figures
}

func openWatcher(ctx context.Context, server Server, config *tls.Config) (*watcher, error) {
	w := new(watcher)
	if server.PID != 0 {
		w.process = &probe{name: "process " + strconv.Itoa(server.PID), read: func(context.Context) (reading, error) { return readProcess(server.PID) }}
		if _, err := w.process.read(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", w.process.name, err)
		}
	}
	if server.URL != "" {
		var err error
		if w.debug, err = endpoint.OpenProgram(server.URL, endpoint.Direct(config)); err != nil {
			return nil, err
		}
		page, err := findFigures(ctx, w.debug)
		if err != nil {
			w.close()
			return nil, fmt.Errorf("%s: %w", w.debug.Name(""), err)
		}
		w.figuresPage = page
		w.page = &probe{name: w.debug.Name(page.Path), read: func(ctx context.Context) (reading, error) { return readPage(ctx, w.debug, page) }}
	}
	return w, nil
}

func (w *watcher) close() {
	if w.debug != nil {
		w.debug.Close()
	}
}

// start takes the first samples. finish takes the last, even after an interruption.
func (w *watcher) start(ctx context.Context, duration time.Duration) (finish func(requests int64) Memory) {
	stop := make(chan struct{})
	var running sync.WaitGroup
	follow := func(p *probe, every time.Duration) {
		if p.err = p.sample(ctx); p.err == nil {
			running.Go(func() { p.follow(ctx, every, stop) })
		}
	}
	var costBefore int64
	if w.page != nil {
		var took time.Duration
		costBefore, took = w.page.cost(ctx)
		// A large program's heap profile is slow to write, and must not become the load.
		follow(w.page, max(min(max(duration/20, 100*time.Millisecond), time.Second), 50*took))
	}
	if w.process != nil {
		follow(w.process, 50*time.Millisecond)
	}
	return func(requests int64) Memory {
		close(stop)
		running.Wait()
		memory := w.peaks()
		if p := w.page; p != nil && p.healthy() {
			costAfter, _ := p.cost(ctx)
			overhead := (costBefore + costAfter) / 2 * (p.samples - 1)
			memory.PeakHeap, memory.Collections = known(p.highest.heap), growth(p.first.cycles, p.last.cycles)
			memory.Allocated = new(max(p.last.allocated.Value-p.first.allocated.Value-overhead, 0))
			if requests > 0 {
				memory.AllocPerRequest = new(*memory.Allocated / requests)
			}
		}
		return memory
	}
}

func (p *probe) follow(ctx context.Context, every time.Duration, stop <-chan struct{}) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if p.sample(ctx) != nil && ctx.Err() == nil {
				p.missed++
			}
		case <-stop:
			if ctx.Err() != nil {
				last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
				defer cancel()
				ctx = last
			}
			p.err = p.sample(ctx)
			return
		}
	}
}

func (p *probe) sample(ctx context.Context) error {
	r, err := p.read(ctx)
	if err != nil {
		return err
	}
	if p.samples++; p.samples == 1 {
		p.first, p.last, p.highest = r, r, r
	}
	// A start time is derived from the time of boot, which moves a little as the clock is adjusted.
	if r.allocated.Value < p.last.allocated.Value || r.started.Sub(p.last.started).Abs() > 2*time.Second {
		p.restarted = true
	}
	p.last = r
	p.highest.resident.Value = max(p.highest.resident.Value, r.resident.Value)
	p.highest.goMemory.Value = max(p.highest.goMemory.Value, r.goMemory.Value)
	p.highest.heap.Value = max(p.highest.heap.Value, r.heap.Value)
	return nil
}

// cost returns the bytes and the time that the server needs for one sample: the least of a few, taken while there is no load.
func (p *probe) cost(ctx context.Context) (least int64, took time.Duration) {
	var previous int64
	for i := range 4 {
		began := time.Now()
		r, err := p.read(ctx)
		if err != nil {
			break
		}
		if i == 0 || time.Since(began) < took {
			took = time.Since(began)
		}
		if step := r.allocated.Value - previous; i == 1 || i > 1 && step < least {
			least = step
		}
		previous = r.allocated.Value
	}
	return max(least, 0), took
}

func (p *probe) healthy() bool { return p.err == nil && !p.restarted }

// peaks takes the peak from the process where there is one, since it is sampled more often.
func (w *watcher) peaks() Memory {
	var m Memory
	var names []string
	for _, p := range []*probe{w.process, w.page} {
		if p == nil {
			continue
		}
		names = append(names, p.name)
		switch {
		case p.err != nil:
			m.Problems = append(m.Problems, fmt.Sprintf("%s was lost during the load (%v); the server may have been killed%s", p.name, p.err, p.reached()))
		case p.restarted:
			m.Problems = append(m.Problems, p.name+" restarted during the load, or is answered by several processes")
		case p.missed > 0:
			m.Problems = append(m.Problems, fmt.Sprintf("%s missed %d of %d samples, so a peak may be higher", p.name, p.missed, p.missed+p.samples))
		}
		m.Lost = m.Lost || !p.healthy()
		if len(names) == 1 && p.healthy() {
			p.peak(&m)
		}
	}
	m.Source = strings.Join(names, " and ")
	return m
}

// reached tells how far a server had got. It is no peak, since its end was not seen.
func (p *probe) reached() string {
	var m Memory
	if p.peak(&m); m.Peak == nil {
		return ""
	}
	return ", and had reached " + bytesize.Format(*m.Peak)
}

func (p *probe) peak(m *Memory) {
	switch {
	case p.first.resident.Known:
		m.PeakBasis, m.Peak, m.Start, m.End = Resident, known(p.highest.resident), known(p.first.resident), known(p.last.resident)
		// The kernel's mark misses no spike, but is of the load only if it rose meanwhile.
		if p.last.highWater.Value > p.first.highWater.Value {
			*m.Peak = max(*m.Peak, p.last.highWater.Value)
		}
	case p.first.goMemory.Known:
		m.PeakBasis, m.Peak, m.Start, m.End = GoRuntime, known(p.highest.goMemory), known(p.first.goMemory), known(p.last.goMemory)
	}
}

func known(f evidence.Figure) *int64 {
	if !f.Known {
		return nil
	}
	return &f.Value
}

func growth(from, to evidence.Figure) *int64 {
	if !from.Known || !to.Known {
		return nil
	}
	return new(to.Value - from.Value)
}

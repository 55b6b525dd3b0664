// Package meter measures a workload from inside its process, in the same way
// for every peer, and reports over standard output.
package meter

import (
	"errors"
	"io"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/headroom/headroom/cgroup"
)

// sampleEvery is a compromise: the kernel's own peak counts page cache, so use
// must be polled, and polling costs CPU.
const sampleEvery = 10 * time.Millisecond

// A Meter measures one process. It is safe for concurrent use.
type Meter struct {
	out io.Writer

	mu       sync.Mutex
	memory   *cgroup.Reader
	sampler  *time.Ticker
	closed   chan struct{}
	report   Report
	began    counters
	clockOff bool
	err      error
}

type counters struct {
	at          time.Time
	cpu         time.Duration
	collections int64
}

func readCounters() counters {
	cycles := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(cycles)
	return counters{at: time.Now(), cpu: cpuTime(), collections: int64(cycles[0].Value.Uint64())}
}

// Start starts the clock and the sampling of memory. Reports go to out.
func Start(out io.Writer) *Meter {
	m := &Meter{out: out, sampler: time.NewTicker(sampleEvery), closed: make(chan struct{})}
	m.memory, m.err = cgroup.Open("")
	m.began = readCounters()
	go func() {
		for {
			select {
			case <-m.sampler.C:
				m.Memory()
			case <-m.closed:
				return
			}
		}
	}()
	return m
}

// Memory reads the limit and the use now. A failure is kept for [Meter.Finish].
func (m *Meter) Memory() cgroup.Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.memory == nil {
		return cgroup.Memory{}
	}
	now, err := m.memory.Read()
	if m.err == nil {
		m.err = err
	}
	m.report.Peak = max(m.report.Peak, now.Use.Total)
	return now
}

// StopSampling ends the polling of memory, which would drown an idle cost.
func (m *Meter) StopSampling() { m.sampler.Stop() }

// RestartClock leaves what came before out of the time, CPU and collections.
// The peak and the pressure still cover it.
func (m *Meter) RestartClock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.began, m.clockOff = readCounters(), false
	m.report.Wall, m.report.CPU, m.report.Collections = 0, 0, 0
}

// StopClock leaves what follows out of the time, CPU and collections.
func (m *Meter) StopClock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance()
	m.clockOff = true
}

func (m *Meter) advance() {
	if m.clockOff {
		return
	}
	now := readCounters()
	m.report.Wall += now.at.Sub(m.began.at)
	m.report.CPU += now.cpu - m.began.cpu
	m.report.Collections += now.collections - m.began.collections
	m.began = now
}

// Record brings the report up to date and lets change edit it. It prints the
// report at once, since a kill may come before the end.
func (m *Meter) Record(change func(*Report)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance()
	change(&m.report)
	if _, err := io.WriteString(m.out, m.report.line()); m.err == nil {
		m.err = err
	}
}

// RecordFigure records one of the [Figures].
func (m *Meter) RecordFigure(name string, value float64) {
	m.Record(func(r *Report) {
		if r.Figures == nil {
			r.Figures = Figures{}
		}
		r.Figures[name] = value
	})
}

// SawPressure records p if it is the worst so far.
func (m *Meter) SawPressure(p Pressure) {
	m.mu.Lock()
	worse := p > m.report.Pressure
	m.mu.Unlock()
	if worse {
		m.Record(func(r *Report) { r.Pressure = max(r.Pressure, p) })
	}
}

// Finish prints the last report, given how the work ended, and releases the
// Meter. It returns that error together with any of its own.
func (m *Meter) Finish(work error) error {
	m.StopClock()
	m.StopSampling()
	close(m.closed)
	m.Memory()
	m.Record(func(r *Report) { r.Done = work == nil && m.err == nil })

	m.mu.Lock()
	defer m.mu.Unlock()
	err := errors.Join(work, m.err, m.memory.Close())
	m.memory = nil
	return err
}

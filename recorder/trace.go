package recorder

import (
	"io"
	"log/slog"
	"runtime/trace"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

const (
	traceCheckEvery = 250 * time.Millisecond
	traceRetryAfter = time.Minute
)

// A tracer runs the flight recorder while there is memory for it. Its MaxBytes is no bound: it always holds the latest
// generation of events and the one being written, whatever their size.
type tracer struct {
	*run
	flight  *trace.FlightRecorder
	retryAt time.Duration
}

// check starts or stops the flight recorder. Writing the trace is the one way to learn its size, and ends a generation.
func (t *tracer) check() {
	s, err := t.budget.read()
	if err != nil || s.Time < t.retryAt {
		return
	}
	fits := func(size int64) bool {
		cost := recording.TraceCost(s.Goroutines) + 2*size
		return s.Limit <= 0 || s.HasRoom(cost) && cost <= s.CaptureBudget()
	}
	var size int64
	if t.flight != nil && fits(0) {
		size, _ = t.flight.WriteTo(io.Discard) // save reports any trouble
	}
	switch {
	case !fits(size):
		t.stop()
		t.retryAt = s.Time + traceRetryAfter
		t.disk.skipped(recording.File{Kind: recording.TraceFile, Time: s.Time}, "there is too little memory to keep it")
	case t.flight == nil:
		most := min(t.Budget/16, 2*bytesize.MiB)
		if s.Limit > 0 {
			most = min(most, s.CaptureBudget()/8)
		}
		flight := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: 3 * time.Second, MaxBytes: uint64(most)})
		if err := flight.Start(); err != nil {
			t.log.Warn("the execution trace is not kept", slog.String("error", err.Error()))
			t.retryAt = 1<<63 - 1
			return
		}
		t.flight = flight
	}
}

func (t *tracer) save() {
	if t.flight == nil {
		return
	}
	if t.check(); t.flight != nil {
		t.disk.save(recording.File{Kind: recording.TraceFile, Time: t.now()}, func(w io.Writer) error {
			_, err := t.flight.WriteTo(w)
			return err
		})
	}
}

func (t *tracer) stop() {
	if t.flight != nil {
		t.flight.Stop()
		t.flight = nil
	}
}

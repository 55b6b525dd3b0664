package formats

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"runtime/metrics"
	"runtime/trace"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

var execTraceSink []byte

//go:noinline
func execTraceChurn(cycles uint64) {
	sample := []metrics.Sample{{Name: "/gc/cycles/automatic:gc-cycles"}}
	metrics.Read(sample)
	for until := sample[0].Value.Uint64() + cycles; sample[0].Value.Uint64() < until; metrics.Read(sample) {
		execTraceSink = make([]byte, 256<<10)
	}
}

// execTraceOfSelf holds 16 MiB and 60 parked goroutines through some collections, and forces the last.
func execTraceOfSelf(t testing.TB, snapshot bool) []byte {
	if os.Getenv("GOGC") == "off" || trace.IsEnabled() {
		t.Skip("it needs the collector and the tracer")
	}
	held, parked := make([]byte, 16<<20), make(chan struct{})
	defer close(parked)
	var data bytes.Buffer
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{})
	start, stop := func() error { return trace.Start(&data) }, trace.Stop
	if snapshot {
		start, stop = recorder.Start, func() { recorder.WriteTo(&data); recorder.Stop() }
	}
	if err := start(); err != nil {
		t.Fatal(err)
	}
	for range 60 {
		go func() { <-parked }()
	}
	execTraceChurn(5)
	runtime.GC()
	stop()
	runtime.KeepAlive(held)
	return data.Bytes()
}

func TestExecTrace(t *testing.T) {
	for name, snapshot := range map[string]bool{"trace": false, "flight recorder": true} {
		t.Run(name, func(t *testing.T) {
			facts := ReadText("t", string(execTraceOfSelf(t, snapshot)))
			if len(facts.Collections) != 1 || facts.Sources[0].Problem != "" || len(facts.Goroutines) == 0 {
				t.Fatalf("got %+v", facts)
			}
			run := facts.Collections[0]
			first, last := run.Cycles[2], run.Cycles[len(run.Cycles)-1]
			if first.Forced || !last.Forced || first.Live < 16<<20 || first.End <= first.Live || first.Goal <= 16<<20 ||
				first.Clock <= 0 || first.Procs != runtime.GOMAXPROCS(0) {
				t.Errorf("the cycles are %+v", run.Cycles)
			}
			if !slices.ContainsFunc(run.Triggers, func(each evidence.Trigger) bool {
				return slices.ContainsFunc(each.Stack, func(f evidence.Frame) bool { return strings.HasSuffix(f.Function, ".execTraceChurn") })
			}) {
				t.Errorf("the triggers are %+v", run.Triggers)
			}
			if dump := facts.Goroutines[len(facts.Goroutines)-1]; dump.Total < 60 || !slices.ContainsFunc(dump.Groups, func(g evidence.GoroutineGroup) bool {
				return strings.Contains(g.Stack[len(g.Stack)-1].Function, "execTraceOfSelf")
			}) {
				t.Errorf("the goroutines are %+v", dump)
			}
		})
	}
}

func TestBadExecTraces(t *testing.T) {
	whole := string(execTraceOfSelf(t, false))
	for _, c := range []struct {
		name, data, problem string
		usable              bool
	}{
		{"cut in a later generation", whole + "\x01\x7f\x01", "cut off", true},
		{"cut in the first", whole[:100], "cut off", false},
		{"only a header", whole[:16], "cut off", false},
		{"of a later Go", "go 1.99" + whole[7:], "version of Go", false},
	} {
		if facts := ReadText("t", c.data); facts.Usable() != c.usable || !strings.Contains(facts.Sources[0].Problem, c.problem) {
			t.Errorf("%s: got %+v", c.name, facts.Sources)
		}
	}
}

// An endless repeats its bytes for ever.
type endless struct {
	data []byte
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.data[e.at:])
	e.at = (e.at + n) % len(e.data)
	return n, nil
}

func TestExecTraceIsBounded(t *testing.T) {
	batch := append([]byte{1, 1, 1, 1, 0x80, 0x80, 2}, bytes.Repeat([]byte{9}, 32<<10)...)
	for _, header := range []string{"go 1.26 trace\x00\x00\x00", "go 1.21 trace\x00\x00\x00"} {
		err := execTraceRead(new(evidence.Facts), "t", io.MultiReader(strings.NewReader(header), &endless{data: batch}))
		if err == nil || !strings.Contains(err.Error(), "decoded at once") {
			t.Errorf("%q: got %v", header, err)
		}
	}
}

func FuzzExecTrace(f *testing.F) {
	var data bytes.Buffer
	if trace.Start(&data) == nil {
		runtime.GC()
		trace.Stop()
	}
	f.Add(data.Bytes())
	f.Add([]byte("go 1.21 trace\x00\x00\x00\x41\x00\x01\x02\x01"))
	f.Fuzz(func(_ *testing.T, data []byte) { execTraceRead(new(evidence.Facts), "t", bytes.NewReader(data)) })
}

package load

import (
	"expvar"
	"fmt"
	"net/http"
	"net/http/pprof"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/headroom/headroom/cmd/internal/sizing/budget"
)

// A ledger is a server whose figures are exact: a request allocates 1000 bytes, and a scrape 70,000.
type ledger struct {
	allocated, requests atomic.Int64
	onRequest           func()
	broken              atomic.Bool
}

func (l *ledger) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/work":
		l.allocated.Add(1000)
		l.requests.Add(1)
		if l.onRequest != nil {
			l.onRequest()
		}
	case r.URL.Path == "/metrics" && !l.broken.Load():
		n := l.requests.Load()
		fmt.Fprintf(w, "go_memstats_alloc_bytes_total %d\ngo_gc_duration_seconds_count %d\nprocess_resident_memory_bytes %d\n", l.allocated.Add(70_000), 7+2*n, (10+n)<<20)
	default:
		http.NotFound(w, r)
	}
}

func runOn(t *testing.T, l *ledger) Result {
	url := serve(t, l.ServeHTTP)
	o := once(mustTarget(t, url+"/work", Body{}))
	o.Warmup, o.Server.URL = o.Duration, url+"?token=hunter2"
	return mustRun(t.Context(), t, o)
}

func TestFiguresLeaveOutTheWarmUpAndTheSamples(t *testing.T) {
	m := runOn(t, new(ledger)).Memory
	if *m.AllocPerRequest != 1000 || *m.Collections != 2 || *m.Start != 11<<20 || *m.Peak != 12<<20 || m.PeakBasis != Resident || m.PeakHeap != nil {
		t.Errorf("%d a request, %d collections, from %d to %d: %+v", *m.AllocPerRequest, *m.Collections, *m.Start, *m.Peak, m)
	}
	if !strings.HasSuffix(m.Source, "/metrics") {
		t.Errorf("the source is %s", m.Source)
	}
}

func TestAServerThatIsLostOrRestartsHasNoFigures(t *testing.T) {
	for want, mishap := range map[string]func(*ledger){
		"was lost":  func(l *ledger) { l.broken.Store(true) },
		"restarted": func(l *ledger) { l.allocated.Store(0) },
	} {
		l := new(ledger)
		l.onRequest = func() {
			if l.requests.Load() == 2 {
				mishap(l)
			}
		}
		r := runOn(t, l)
		if m := r.Memory; r.Failure(1) == nil || m.Peak != nil || m.AllocPerRequest != nil || !strings.Contains(fmt.Sprint(m.Problems), want) {
			t.Errorf("%s: got %+v", want, m)
		}
	}
}

func TestAnUnsoundLoadFailsTheGate(t *testing.T) {
	gate, _ := budget.Open(budget.Options{MaxPeak: 1 << 30})
	for want, spoil := range map[string]func(*Result){
		"peak is 1 MiB":            func(*Result) {},
		"2 of 100 requests failed": func(r *Result) { r.Failed = 2 },
		"the rate was 90.0":        func(r *Result) { r.Rate = 90 },
		"interrupted":              func(r *Result) { r.Interrupted = true },
		"give --pid":               func(r *Result) { r.Memory.Peak = nil },
	} {
		r := Result{Requests: 100, Failed: 1, Rate: 99, RateAsked: 100, Memory: Memory{Peak: new(int64(1 << 20)), PeakBasis: Resident}}
		spoil(&r)
		outcome, _ := gate.Judge(budget.Measurement{Figures: r.Figures(0.01)})
		if outcome.Passed != strings.HasPrefix(want, "peak is") || !strings.Contains(outcome.Checks[0].Text, want) {
			t.Errorf("%s: got %+v", want, outcome)
		}
	}
}

var sink atomic.Pointer[[8 << 20]byte]

// The server is this process, so its figures include the client's.
func TestGosOwnPagesAreRead(t *testing.T) {
	for path, handler := range map[string]http.Handler{"/debug/vars": expvar.Handler(), "/debug/pprof/heap": pprof.Handler("heap")} {
		mux := http.NewServeMux()
		mux.Handle(path, handler)
		mux.HandleFunc("/work", func(http.ResponseWriter, *http.Request) {
			sink.Store(new([8 << 20]byte))
			runtime.GC()
		})
		url := serve(t, mux.ServeHTTP)
		o := once(mustTarget(t, url+"/work", Body{}))
		o.Server.URL = url
		basis := GoRuntime
		if path == "/debug/vars" && runtime.GOOS == "linux" {
			o.Server.PID, basis = os.Getpid(), Resident
		}
		m := mustRun(t.Context(), t, o).Memory
		if *m.AllocPerRequest < 4<<20 || *m.Collections < 1 || *m.PeakHeap < 8<<20 || *m.Peak <= 0 || m.PeakBasis != basis {
			t.Errorf("%s: %d a request, %d collections, heap %d: %+v", path, *m.AllocPerRequest, *m.Collections, *m.PeakHeap, m)
		}
	}
}

func TestNothingIsSentIfTheServerCannotBeMeasured(t *testing.T) {
	l := new(ledger)
	l.broken.Store(true)
	url := serve(t, l.ServeHTTP)
	o := once(mustTarget(t, url+"/work", Body{}))
	o.Server.URL = url
	if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "/metrics: the server answered 404") || l.requests.Load() != 0 {
		t.Errorf("%d requests: %v", l.requests.Load(), err)
	}
}

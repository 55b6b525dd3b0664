package load

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func mustTarget(t *testing.T, address string, body Body) []Target {
	t.Helper()
	target, err := NewTarget("", address, nil, body)
	if err != nil {
		t.Fatal(err)
	}
	return []Target{target}
}

// once is a load of one request, which no delay on a busy machine can drop.
func once(targets []Target) Options {
	return Options{Targets: targets, Rate: 1, Duration: time.Second}
}

func mustRun(ctx context.Context, t *testing.T, o Options) Result {
	t.Helper()
	result, err := Run(ctx, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestPacerSendsWhatWasPlannedAndEnds(t *testing.T) {
	p := pacer{ctx: t.Context(), rate: 1000, duration: time.Minute}
	var elapsed time.Duration
	for hits := uint64(0); ; hits++ {
		wait, stop := p.Pace(elapsed, hits)
		if stop {
			if hits != 60_000 || elapsed.Round(time.Microsecond) != time.Minute-time.Millisecond || p.lag != 0 {
				t.Errorf("%d requests, the last at %v, with a lag of %v", hits, elapsed, p.lag)
			}
			break
		}
		elapsed += wait
	}
	if _, stop := p.Pace(61*time.Second, 1000); !stop || p.lag.Round(time.Microsecond) != time.Minute+time.Millisecond {
		t.Errorf("behind and past its time: stop %v, lag %v", stop, p.lag)
	}
}

func TestEveryRequestIsCountedOnce(t *testing.T) {
	var mu sync.Mutex
	arrived := map[int]int64{}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		code := map[string]int{"/good": 200, "/bad": 503}[r.URL.Path]
		mu.Lock()
		defer mu.Unlock()
		arrived[code]++
		w.WriteHeader(code)
		io.WriteString(w, "12345")
	})
	r := mustRun(t.Context(), t, Options{Targets: append(mustTarget(t, url+"/good", Body{}), mustTarget(t, url+"/bad", Body{})...), Rate: 500, Duration: 200 * time.Millisecond})
	mu.Lock()
	defer mu.Unlock()
	if !maps.Equal(r.Statuses, arrived) || r.Requests != arrived[200]+arrived[503] || r.Requests > 100 || r.Failed != arrived[503] || r.BytesReceived != 5*r.Requests {
		t.Errorf("got %+v; arrived %v", r, arrived)
	}
	if l := r.Latency; l.P50 <= 0 || l.P50 > l.P99 || l.P99 > l.Max {
		t.Errorf("latency %+v", l)
	}
}

func TestARedirectIsNotFollowedAndNoProxyIsUsed(t *testing.T) {
	var strays atomic.Int64
	other := serve(t, func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	for _, location := range []string{other, "http://%zz"} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusFound)
		})
		r := mustRun(t.Context(), t, once(mustTarget(t, url, Body{})))
		if r.Statuses[302] != 1 || r.Failed != 0 || strays.Load() != 0 || !strings.Contains(fmt.Sprint(r.Warnings()), "redirects were not followed") {
			t.Errorf("%d strays: %+v", strays.Load(), r)
		}
	}
	// net/http never sends loopback through a proxy, so no request could show this.
	if newSender(t.Context(), Options{}).transport.Proxy != nil {
		t.Error("the transport may use a proxy")
	}
}

func TestFailuresEndAndAreNamedWithoutSecrets(t *testing.T) {
	raw := func(answer string, hold bool) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			io.WriteString(conn, answer)
			if hold {
				io.Copy(io.Discard, conn)
			}
		}
	}
	for _, tc := range []struct {
		want    string
		handler http.HandlerFunc
		timeout time.Duration
	}{
		{"timeout after 50ms", raw("", true), 50 * time.Millisecond},
		{"timeout after 50ms", raw("HTTP/1.1 200 OK\r\n\r\nno end", true), 50 * time.Millisecond},
		{"connection closed before the answer's end", raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut", false), 0},
		{"broken connection, or an answer that is not HTTP", raw("hunter2\r\n\r\n", true), 0},
		{"status 403 Forbidden", raw("HTTP/1.1 403 hunter2\r\nContent-Length: 0\r\n\r\n", false), 0},
		{"status 101 Switching Protocols", raw("HTTP/1.1 101 OK\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n", true), 0},
	} {
		o := once(mustTarget(t, serve(t, tc.handler)+"/?key=hunter2", Body{}))
		o.Timeout = tc.timeout
		if r := mustRun(t.Context(), t, o); r.Failed != 1 || r.Errors[0] != (ErrorCount{tc.want, 1}) || r.Failure(1) == nil {
			t.Errorf("got %v, want %s", r.Errors, tc.want)
		}
	}
}

func TestAnInterruptionEndsRequestsInFlightAndTheWaitForTheNext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	r := mustRun(ctx, t, Options{Targets: mustTarget(t, url, Body{}), Rate: 1.0 / 3600, Duration: 24 * time.Hour, Timeout: time.Hour})
	if !r.Interrupted || r.Requests != 0 || r.Failed != 0 || r.Failure(1) == nil {
		t.Errorf("got %+v", r)
	}
}

func TestLatencyIncludesTheWaitForASlot(t *testing.T) {
	const stall = 400 * time.Millisecond
	var first sync.Once
	url := serve(t, func(http.ResponseWriter, *http.Request) { first.Do(func() { time.Sleep(stall) }) })
	// All are due in the first half of the stall, and only one of them meets it in flight.
	r := mustRun(t.Context(), t, Options{Targets: mustTarget(t, url, Body{}), Rate: 100, Duration: stall / 2, MaxInFlight: 1})
	if r.Requests < 2 || r.Latency.Mean < stall*3/4-stall/8 {
		t.Errorf("got %+v", r)
	}
}

func TestAnUploadIsStreamed(t *testing.T) {
	const size = 32 << 20
	var got atomic.Value
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		user, password, _ := r.BasicAuth()
		got.Store(fmt.Sprint(r.Method, " ", r.ContentLength, " ", n, " ", user, " ", password))
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := mustRun(t.Context(), t, once(mustTarget(t, strings.Replace(url, "//", "//ann:pw@", 1), RandomBody(size))))
	runtime.ReadMemStats(&after)
	if want := fmt.Sprint("POST ", size, " ", size, " ann pw"); got.Load() != want || r.BytesSent != size {
		t.Errorf("the server got %v; sent %d", got.Load(), r.BytesSent)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/4 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestRandomBodiesDiffer(t *testing.T) {
	body := RandomBody(64)
	if first, second := content(t, body), content(t, body); first == second {
		t.Error("two requests would send the same bytes")
	}
}

func content(t testing.TB, body Body) string {
	t.Helper()
	if body.open == nil {
		return ""
	}
	r, err := body.open()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// vegeta waits for a free worker after it has asked the pacer, so the next call is the first to hear of it.
func TestLagIncludesTheWaitForAWorker(t *testing.T) {
	for _, duration := range []time.Duration{time.Minute, 80 * time.Millisecond} { // the late request is the last in one
		p := pacer{ctx: t.Context(), rate: 25, duration: duration}
		if p.Pace(70*time.Millisecond, 2); p.lag.Round(time.Millisecond) != 30*time.Millisecond {
			t.Errorf("a request that was due at 40 ms began at 70 ms, and the lag is %v", p.lag)
		}
	}
}

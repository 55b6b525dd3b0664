package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"runtime/metrics"
	runtimepprof "runtime/pprof"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/internal/recording"
)

func serverAt(t *testing.T, handler http.Handler, rest string) *Server {
	t.Helper()
	program := httptest.NewServer(handler)
	t.Cleanup(program.Close)
	s, err := OpenServer(strings.Replace(program.URL, "//", "//user:hunter2@", 1)+rest, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestOnlyAProfileForcesACollection(t *testing.T) {
	forced := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	s, before := serverAt(t, mux, "/debug/pprof/heap?gc=1"), forced()
	for range 3 {
		s.Refresh()
		if r, err := s.Read(t.Context()); err != nil || r.Sample.Heap == 0 || r.Sample.Goroutines == 0 {
			t.Fatal(r, err)
		}
	}
	if n := forced() - before; n != 0 {
		t.Errorf("reading forced %d collections", n)
	}
	if _, err := s.Profile(t.Context(), recording.HeapFile, recording.Sample{}); err != nil || forced() != before+1 {
		t.Errorf("the profile forced %d collections: %v", forced()-before, err)
	}
}

func TestReadsMetricsAtTheUsersPath(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/stats", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("token") == "s3cret" {
			fmt.Fprint(w, "go_memstats_sys_bytes 5e7\ngo_memstats_heap_released_bytes 1e7\ngo_memstats_heap_alloc_bytes 3e7\n"+
				"go_goroutines 12\nprocess_resident_memory_bytes 6e7\ngo_gc_gomemlimit_bytes 9.223372036854776e+18\n")
		}
	})
	want := recording.Sample{Go: 4e7, Unsplit: 2e7, Resident: 6e7, Heap: 3e7, Mapped: 4e7, Goroutines: 12}
	if got, err := serverAt(t, mux, "/stats?token=s3cret").Read(t.Context()); err != nil || got.Sample != want {
		t.Errorf("got %+v, %v", got.Sample, err)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for want, handler := range map[error]http.HandlerFunc{
		ErrNoFigures:         func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<html>", r.URL) },
		endpoint.Status(401): func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusUnauthorized) },
		endpoint.Status(302): func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/login?"+r.URL.RawQuery, http.StatusFound)
		},
		nil: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		s := serverAt(t, handler, "/?token=s3cret")
		_, err := s.Read(t.Context())
		_, profileErr := s.Profile(t.Context(), recording.HeapFile, recording.Sample{})
		if text := fmt.Sprint(s, err, profileErr); err == nil || profileErr == nil || want != nil && !errors.Is(err, want) ||
			strings.Contains(text, "s3cret") || strings.Contains(text, "hunter2") {
			t.Errorf("want %v, got %s", want, text)
		}
	}
}

func TestHeadroomsMetricsGiveTheLimitAndTheKinds(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `go_memstats_sys_bytes 5e7
go_memstats_heap_alloc_bytes 3e7
go_goroutines 12
headroom_memory_limit_bytes{source="cgroup-v2"} 1e8
headroom_memory_usage_bytes{kind="go"} 4e7
headroom_memory_usage_bytes{kind="kernel"} 1e6
headroom_memory_usage_bytes{kind="native"} 2e7
headroom_memory_usage_bytes{kind="others"} 3e7
headroom_memory_usage_bytes{kind="tmpfs"} 2e6
headroom_pressure_level 1
process_resident_memory_bytes 7e7
`)
	})
	want := recording.Sample{Limit: 1e8, Go: 4e7, Native: 2e7, Others: 3e7, Tmpfs: 2e6, Kernel: 1e6, Resident: 7e7, Heap: 3e7, Mapped: 5e7, Goroutines: 12, Pressure: 1}
	if got, err := serverAt(t, mux, "").Read(t.Context()); err != nil || got.Sample != want {
		t.Errorf("got %+v, %v", got.Sample, err)
	}
}

func TestTheRestOfAMachineIsNotHeldAgainstTheProgram(t *testing.T) {
	page := "go_memstats_sys_bytes 5e7\ngo_memstats_heap_alloc_bytes 3e7\nheadroom_memory_limit_bytes{source=\"" + string(cgroup.Host) + "\"} 9e9\n"
	for _, kind := range []string{"go", "native", "others", "tmpfs", "kernel"} {
		page += "headroom_memory_usage_bytes{kind=\"" + kind + "\"} 4e7\n"
	}
	if r, _ := parseRuntime([]byte(page)); r.Sample.Use() != 8e7 || r.Sample.Limit != 0 {
		t.Errorf("got %+v", r.Sample)
	}

	wide := recording.Sample{Limit: 900, Go: 10, Native: 5, Others: 600, Tmpfs: 20, Kernel: 30, Cache: 200}
	for limit, want := range map[int64]recording.Sample{0: wide, 900: wide, 100: {Limit: 100, Go: 10, Native: 5}} {
		if got := Under(limit, wide); got != want {
			t.Errorf("under %d: got %+v", limit, got)
		}
	}
}

func TestAProcessWithNoLimitHasItsServers(t *testing.T) {
	for kernels, want := range map[int64]int64{0: 300, 200: 200} {
		if got := Merge(recording.Sample{Limit: kernels}, recording.Sample{Limit: 300}).Limit; got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestAGoroutineProfileLosesItsLabels(t *testing.T) {
	s := serverAt(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		runtimepprof.Do(r.Context(), runtimepprof.Labels("user", "hunter2"), func(context.Context) { pprof.Index(w, r) })
	}), "")
	packed, err := s.Profile(t.Context(), recording.GoroutineFile, recording.Sample{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := profile.ParseData(packed)
	if err != nil || len(p.Sample) == 0 || strings.Contains(p.String(), "hunter2") {
		t.Errorf("got %v, %v", p, err)
	}
}

package watch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/recording"
	"github.com/headroom/headroom/internal/recording/debugpage"
)

// opened returns a function that polls once more, and checks the lines that this adds.
func opened(t *testing.T, args ...string) (expect func(parts ...string)) {
	address, err := Parse(args, nil)
	if err != nil {
		t.Fatal(err)
	}
	target, err := address.Open(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(target.Close)
	var before State
	return func(parts ...string) {
		t.Helper()
		state, err := target.Poll(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		got := changedLines(before, state)
		if before = state; len(parts) == 0 && got != "" || strings.Contains(got, "secret") {
			t.Errorf("got %q", got)
		}
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("no %q in %q", part, got)
			}
		}
	}
}

func TestAServerIsFollowedThroughAnOutageAndARestart(t *testing.T) {
	var served atomic.Pointer[debugpage.Page]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if page := served.Load(); page != nil {
			text, _ := page.Encode()
			_, _ = w.Write(text)
			return
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer server.Close()
	expect := opened(t, strings.Replace(server.URL, "//", "//me:secret@", 1)+"?token=secret")

	served.Store(&debugpage.Page{Started: time.Unix(100, 0), Sample: recording.Sample{Go: 60 * mib, Limit: 64 * mib, Pressure: 2}})
	expect("# "+server.URL, "use=60MiB limit=64MiB pressure=critical")
	served.Store(nil)
	expect("# cannot read " + server.URL + ": the server answered 502")
	expect()
	served.Store(&debugpage.Page{Started: time.Unix(200, 0), Sample: recording.Sample{Go: 5 * mib}})
	expect("use=5MiB", "with 60 MiB of 64 MiB in use (94%): it restarted")
}

// RSS holds the binary's pages, so its excess over Go's memory is not cgo's; and Go may have mapped more than is resident.
func TestAURLDoesNotTellWhatIsOutsideGo(t *testing.T) {
	for _, sys := range []int{20 * mib, 60 * mib} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "go_memstats_sys_bytes %d\ngo_memstats_heap_alloc_bytes %d\nprocess_resident_memory_bytes %d\n", sys, 10*mib, 42*mib)
		}))
		defer server.Close()
		address, _ := Parse([]string{server.URL}, nil)
		target, _ := address.Open(0)
		defer target.Close()
		state, err := target.Poll(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		text := changedLines(State{}, state) + strings.Join(frameOf(state, 120, 40, false), "\n")
		for part, want := range map[string]bool{
			"outside Go": false, "outside_go": false, "runtime and stacks": false,
			"heap + 32 MiB that a URL does not divide": true, "at most 42 MiB in use": true,
		} {
			if strings.Contains(text, part) != want {
				t.Errorf("%q should appear: %v, in\n%s", part, want, text)
			}
		}
	}
}

func TestAFolderIsFollowedFromRunToRun(t *testing.T) {
	dir := t.TempDir()
	start := func(pid int) *recording.Writer {
		w, err := recording.Create(dir, recording.Header{Started: time.Unix(1e9+100*int64(pid), 0), Program: "api", PID: pid}, recording.DefaultBudget)
		if err == nil {
			err = w.Add(&recording.Sample{Go: 5 * mib})
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = w.Close(nil) })
		return w
	}
	first, expect := start(1), opened(t, dir)
	expect("# api (PID 1)", "use=5MiB")
	expect()
	if first.Add(&recording.Sample{Time: time.Second, Go: 9 * mib}) != nil || first.Close(&recording.End{Time: time.Second, OOMKilled: true}) != nil {
		t.Fatal("cannot record")
	}
	expect("use=9MiB", "# killed for lack of memory", "headroom doctor "+first.Dir())
	start(2)
	expect("# api (PID 2)", "with 9 MiB in use: killed for lack of memory")
}

func FuzzParse(f *testing.F) {
	for _, arg := range []string{"42", " 42\r", ":6060", "[::1]:6060/x", "HTTP://h", "me:secret@h:1/a@b", "-1", "", "runs"} {
		f.Add(arg)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		a, err := Parse([]string{arg}, nil)
		if err == nil && a == (Address{}) || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("got %+v, %v", a, err)
		}
	})
}

package trial

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

func ExampleOverridden() {
	fmt.Println(Overridden([]string{"PATH=/bin", "GOGC=50", "HEADROOM=force"}))
	// Output: [GOGC HEADROOM]
}

func TestEnvironCarriesOnlyTheSetting(t *testing.T) {
	p := Program{Env: []string{"GOMEMLIMIT=1GiB", "GODEBUG=madvdontneed=1", "GOMAXPROCS=2", "HEADROOM_LIMIT=80%", "HEADROOM_RUN_GOMEMLIMIT=1GiB"}}
	got := p.environ(tune.Knobs{Soft: 90 * mib, GOGC: tune.GCOff})
	if want := []string{"GOMAXPROCS=2", "GOMEMLIMIT=90MiB", "GOGC=off", "GODEBUG=madvdontneed=1,gctrace=1,inittrace=1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADeadlineStopsARun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sleep")
	}
	machine, err := OpenMachine(false)
	if err != nil {
		t.Fatal(err)
	}
	defer machine.Close()
	p := Program{Args: []string{"sleep", "300"}, Machine: machine}
	if run, err := p.Run(t.Context(), tune.Trial{Deadline: 20 * time.Millisecond}); err != nil || run.Outcome != tune.TimedOut || run.IsGo {
		t.Errorf("%+v, %v", run, err)
	}
}

func TestAProbeFollowsNoRedirectAndSeesAStranger(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/starting", http.StatusFound)
			return
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	for text, ready := range map[string]bool{server.URL + "/moved": true, server.URL + "/starting": false, server.Listener.Addr().String(): true} {
		probe, err := ParseProbe(text)
		if err != nil {
			t.Fatal(err)
		}
		if err := probe.check(t.Context()); (err == nil) != ready {
			t.Errorf("%s: %v", text, err)
		}
		if err := (&Server{Ready: probe}).checkFree(t.Context()); err == nil {
			t.Errorf("%s passed for free", text)
		}
	}
}

func TestParseReport(t *testing.T) {
	for output, want := range map[string]tune.Service{
		`{"requests":200,"failed":3,"latency":{"p99_ns":5000000},"server":{"alloc_per_request_bytes":900}}`: {
			Requests: 200, Errors: 3, P99: 5 * time.Millisecond, AllocPerRequest: 900},
		"\ufeff{\r\n\"requests\":10,\"success\":0.9,\"latencies\":{\"99th\":7}}\r\ndone": {Requests: 10, Errors: 1, P99: 7},
		"warming up\n{\"requests\":10,\"success\":0}":                                    {Requests: 10, Errors: 10},
		"Requests/sec: 1000": {},
		`{"ok":true}`:        {},
	} {
		if got := *parseReport([]byte(output)); got != want {
			t.Errorf("%q: got %+v, want %+v", output, got, want)
		}
	}
}

func FuzzParseReportAndProbe(f *testing.F) {
	f.Add(`{"requests":10,"success":0.9}`)
	f.Add("[::1]:80")
	f.Fuzz(func(t *testing.T, text string) {
		if s := parseReport([]byte(text)); s.Errors < 0 || s.Errors > s.Requests || s.P99 < 0 {
			t.Errorf("%+v", s)
		}
		if probe, err := ParseProbe(text); err == nil && !strings.Contains(probe.address, ":") {
			t.Errorf("%+v", probe)
		}
	})
}

func TestSaveInput(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for _, want := range []string{"", "x", "two\nlines\n"} {
		in, _ := SaveInput(strings.NewReader(want))
		path, err := in.Wait(t.Context())
		if got, _ := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("saved %q for %q: %v", got, want, err)
		}
		in.Remove()
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestALateInputReachesEveryRunAndASilentOneHoldsNoneUp(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs sh")
	}
	machine, err := OpenMachine(false)
	if err != nil {
		t.Fatal(err)
	}
	defer machine.Close()
	for script, late := range map[string]bool{`echo; test "$(cat)" = late`: true, "true": false} {
		r, w := io.Pipe()
		defer w.Close()
		started, output, _ := os.Pipe()
		defer started.Close()
		defer output.Close()
		if late {
			go func() {
				started.Read(make([]byte, 1))
				io.WriteString(w, "late")
				w.Close()
			}()
		}
		in, _ := SaveInput(r)
		defer in.Remove()
		program := Program{Args: []string{"sh", "-c", script}, Env: os.Environ(), Machine: machine, Silent: in, Output: output}
		for range 2 {
			if run, err := program.Run(t.Context(), tune.Trial{}); err != nil || run.Outcome != tune.Finished {
				t.Errorf("%s: %v, %+v", script, err, run)
			}
		}
	}
}

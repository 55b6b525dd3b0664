package record

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// killedRun records a program whose cgo memory grows until the kernel kills it.
func killedRun(dir string, warn func(string)) outcome {
	r := startRun(Options{Dir: dir, Warn: warn}, recording.Header{Program: "app"})
	for native := int64(10); native <= 80; native += 10 {
		time.Sleep(time.Millisecond) // so that no two samples have one time
		r.add(probe.Reading{Sample: recording.Sample{Limit: 100 * bytesize.MiB, Go: 10 * bytesize.MiB, Native: native * bytesize.MiB}})
	}
	r.stop()
	return r.finish(recording.End{Status: 137, Gone: true, OOMKilled: true}, 1, true)
}

func TestAVerdictNeedsNoDisk(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	warnings := make(chan string, 100)
	ended := killedRun(filepath.Join(file, "below"), func(text string) { warnings <- text })
	if first := <-warnings; !strings.Contains(first, "cannot record") || len(warnings) > 0 {
		t.Errorf("warned %q and %d times more", first, len(warnings))
	}
	if verdict := ended.verdict(); ended.dir != "" || !ended.died || !strings.Contains(verdict, "off_heap") {
		t.Errorf("%+v\n%s", ended, verdict)
	}
}

func TestTerminationLog(t *testing.T) {
	log := terminationLog{path: filepath.Join(t.TempDir(), "log")}
	content := func() string {
		text, err := os.ReadFile(log.path)
		if err != nil {
			return "missing"
		}
		return string(text)
	}
	verdict := "headroom: a\n" + strings.Repeat("b", 5000) + "\n"
	for _, step := range []struct{ before, write, want string }{
		{"missing", verdict, "missing"}, {"", verdict, "headroom: a\n"}, {"headroom: a\n", "", ""}, {"the program's", verdict, "the program's"},
	} {
		if step.before != "missing" {
			if err := os.WriteFile(log.path, []byte(step.before), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if log.write(step.write); content() != step.want {
			t.Errorf("%q became %.40q, not %q", step.before, content(), step.want)
		}
	}
}

func TestWithGCTrace(t *testing.T) {
	for _, c := range []struct {
		before, after string
		theirs        bool
	}{
		{"A=1", "A=1 GODEBUG=gctrace=1", false}, {"GODEBUG=", "GODEBUG=gctrace=1", false},
		{"GODEBUG=x=1,gctrace=0", "GODEBUG=x=1,gctrace=0,gctrace=1", false}, {"GODEBUG=gctrace=2", "GODEBUG=gctrace=2", true},
	} {
		if env, theirs := withGCTrace([]string{c.before}); !slices.Equal(env, strings.Fields(c.after)) || theirs != c.theirs {
			t.Errorf("%s: %q, %v", c.before, env, theirs)
		}
	}
}

func TestSidecarStartsANewRunWhenTheServerHas(t *testing.T) {
	var scrapes atomic.Int64
	program := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" {
			http.NotFound(w, r)
			return
		}
		// The count of collections falls back at every third scrape.
		fmt.Fprintf(w, "go_memstats_sys_bytes 5e7\ngo_memstats_heap_alloc_bytes 3e7\ngo_goroutines 5\ngo_gc_duration_seconds_count %d\n", scrapes.Add(1)%3)
	}))
	defer program.Close()
	server, err := probe.OpenServer(strings.Replace(program.URL, "//", "//me:hunter2@", 1)+"?token=hunter2", nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var said strings.Builder
	sidecar := Sidecar{Options: Options{Dir: t.TempDir(), Server: server, Warn: func(string) {}}, Verdicts: &said}
	sidecar.Progress = func(text string) {
		if said.WriteString(text + "\n"); strings.Count(said.String(), "recording http") == 2 {
			cancel()
		}
	}
	if err := sidecar.Run(ctx); err != nil {
		t.Fatal(err)
	}
	// A busy disk may still be writing.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		runs, _ := recording.Runs(sidecar.Dir)
		if len(runs) == 2 && !runs[0].Running && !runs[1].Running {
			for _, run := range runs {
				text, _ := os.ReadFile(filepath.Join(run.Dir, recording.TimelineFile))
				said.Write(text)
			}
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("runs %+v after:\n%s", runs, &said)
		}
	}
	if !strings.Contains(said.String(), "has ended") || strings.Contains(said.String(), "hunter2") {
		t.Error(said.String())
	}
}

func TestSidecarWithNoLimitTellsOnlyOfAFault(t *testing.T) {
	for leaked, want := range map[int64]string{0: "", 2000: "goroutine_leak"} {
		var verdicts strings.Builder
		sidecar := Sidecar{Verdicts: &verdicts, Progress: func(string) {}}
		inMemory := &recording.Timeline{Header: recording.Header{Started: time.Now(), Program: "app", Outside: true}}
		w, err := recording.Create(t.TempDir(), inMemory.Header, 0)
		if err != nil {
			t.Fatal(err)
		}
		for i := range int64(20) {
			const held = 20 * bytesize.MiB
			w.Add(&recording.Sample{Time: time.Duration(i+1) * time.Second, Go: held, Mapped: held, Heap: held / 4, Goroutines: 5 + leaked*i})
		}
		if err := w.Close(&recording.End{Time: 21 * time.Second, Status: -1, Gone: true}); err != nil {
			t.Fatal(err)
		}
		sidecar.reportEnd(outcome{dir: w.Dir(), inMemory: inMemory}, true, new(terminationLog))
		if got := verdicts.String(); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%d goroutines a second: %q", leaked, got)
		}
	}
}

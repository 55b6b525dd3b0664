package workload

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/headroom/headroom/bench/internal/documents"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/meter"
	"github.com/headroom/headroom/internal/testenv/pages"
)

// TestMain lets the test binary be a workload's second process.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && strings.HasPrefix(os.Args[1], "{") {
		if err := Main(os.Args[1:], os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func Example() {
	var out strings.Builder
	job := Job{Workload: "busy", Peer: peer.Default, Scale: 0.01}
	if err := Main([]string{job.Arg()}, &out); err != nil {
		fmt.Println(err)
	}
	report, err := meter.LastReport(out.String())
	fmt.Println(report.Done, err)
	// Output: true <nil>
}

func TestEveryWorkloadAtASmallScale(t *testing.T) {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range All() {
		t.Run(w.Name, func(t *testing.T) {
			if w.SQLite {
				t.Skip("needs cgo: the benchmark's real-limit test runs it")
			}
			if _, unmap, err := pages.Map(1); errors.Is(err, errors.ErrUnsupported) {
				t.Skip("the workloads need a Unix system")
			} else if err == nil {
				unmap()
			}
			job := Job{
				Workload: w.Name, Peer: peer.Default, Scale: 0.01,
				DiskDir: t.TempDir(), TmpfsDir: t.TempDir(), GoRoot: strings.TrimSpace(string(goRoot)),
			}
			var out strings.Builder
			runErr := Main([]string{job.Arg()}, &out)
			report, err := meter.LastReport(out.String())
			if want := w.Kind != Leak; err != nil || report.Done != want || (runErr == nil) != want || report.Wall <= 0 {
				t.Errorf("ended with %v; report %+v, %v", runErr, report, err)
			}
		})
	}
}

// The tables say how much of the limit is live, so the stores must hold what they claim.
func TestStoresHoldWhatTheyClaim(t *testing.T) {
	const size = 16 * mib
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for name, build := range map[string]func() any{
		"blobs":     func() any { return newBlobCache(size) },
		"documents": func() any { return documents.New(size) },
	} {
		live() // a sync.Pool takes two collections to empty
		before := live()
		store := build()
		if ratio := (live() - before) / size; ratio < 0.98 || ratio > 1.02 {
			t.Errorf("%s hold %.3f times what was asked", name, ratio)
		}
		runtime.KeepAlive(store)
	}
}

func TestBlobsNoticeDamage(t *testing.T) {
	blobs := newBlobCache(1)
	blobs.shards[0].blobs[0].body[0]++
	if blobs.serve(1) == nil {
		t.Error("a changed entry passed its check")
	}
}

func FuzzParseJob(f *testing.F) {
	f.Add(Job{Workload: "busy", Peer: peer.Headroom, Scale: 1}.Arg())
	f.Add(`{"Scale":-1}`)
	f.Fuzz(func(t *testing.T, arg string) {
		job, err := parseJob(arg)
		if err != nil {
			return
		}
		if again, err := parseJob(job.Arg()); again != job || err != nil || job.Scale <= 0 {
			t.Errorf("%+v read back as %+v, %v", job, again, err)
		}
	})
}

package recorder

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/recording"
)

//go:noinline
func burst(size int) (held [][]byte) {
	for range size / mib {
		held = append(held, make([]byte, mib))
	}
	return held
}

func TestABurstThatNoCollectionFollowsIsAttributed(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	dir := t.TempDir()
	stop, _ := mustStart(t, Options{Dir: dir})
	awaitRun(t, dir, "a sample", hasSamples)
	held := burst(64 * mib)
	run := awaitRun(t, dir, "the burst", func(t *recording.Timeline) bool {
		return slices.ContainsFunc(t.Sites, func(s recording.Site) bool { return s.Amount > 40*mib && strings.Contains(s.Stack, ".burst ") }) &&
			slices.ContainsFunc(t.Collections, func(c recording.Collection) bool { return c.Live > 40*mib })
	})
	eventually(t, "it in a plain pprof file", func() bool {
		names, _ := filepath.Glob(filepath.Join(run.Dir, "heap-*.pb.gz"))
		return slices.ContainsFunc(names, func(name string) bool {
			return strings.Contains(unzipped(name), "recorder.burst")
		})
	})
	runtime.KeepAlive(held)
	stop()
	awaitRun(t, dir, "its End record", func(t *recording.Timeline) bool { return t.End != nil && !t.Died() && !t.Running })
}

func TestObservingForcesNoCollection(t *testing.T) {
	for _, observing := range []bool{false, true} {
		p := profiler{run: &run{request: &request{observing: observing}, head: recording.Header{Started: time.Now()}}}
		if p.mayForce() == observing {
			t.Errorf("observing is %t, and so is mayForce", observing)
		}
	}
}

func TestTheLogIsEnoughWhereTheFolderCannotBeMade(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux measures what is resident")
	}
	file := filepath.Join(t.TempDir(), "file")
	os.WriteFile(file, nil, 0o600)
	_, log := mustStart(t, Options{Dir: filepath.Join(file, "below")})
	log.await(t, "cannot record")

	held := burst(64 * mib)
	for _, b := range held {
		for i := 0; i < len(b); i += 512 {
			b[i] = 1
		}
	}
	runtime.GC()
	// The limit is lowered until it binds, since the race detector's own memory counts too.
	stop := func() {}
	limit := int64(1024 * mib)
	eventually(t, "a snapshot", func() bool {
		stop()
		if limit -= limit / 50; limit < 32*mib {
			limit = 1024 * mib
		}
		stop, _ = headroom.Start(headroom.Options{Limit: limit, Observe: true, Logger: slog.New(slog.DiscardHandler)})
		return strings.Contains(log.String(), recording.SnapshotPrefix)
	})
	defer stop()
	log.await(t, "recorder.burst ")
	runtime.KeepAlive(held)
	if n := strings.Count(log.String(), "cannot record"); n != 1 {
		t.Errorf("%d warnings", n)
	}
}

func TestTheNextStartTellsOfTheRunThatDied(t *testing.T) {
	dir := t.TempDir()
	w, err := recording.Create(dir, recording.Header{Started: time.Now().Add(-time.Hour), Program: programName()}, recording.DefaultBudget)
	if err != nil {
		t.Fatal(err)
	}
	w.Add(&recording.Sample{Time: time.Minute, Limit: 100 * mib, Go: 99 * mib}, &recording.Site{Kind: recording.HeapFile, Amount: mib, Stack: "main.leak a.go:1"})
	w.Close(nil)
	stop, log := mustStart(t, Options{Dir: dir})
	log.await(t, "main.leak a.go:1")
	log.await(t, "headroom: recording")
	stop()
	_, log = mustStart(t, Options{Dir: dir})
	if log.await(t, "headroom: recording"); strings.Contains(log.String(), recording.LastRunPrefix) {
		t.Errorf("it was told twice:\n%s", log)
	}
}

func TestASecondStartTakesOverAndHandsBack(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	mustStart(t, Options{Dir: first})
	awaitRun(t, first, "the first", hasSamples)
	stop, _ := mustStart(t, Options{Dir: second})
	awaitRun(t, first, "the first end", func(t *recording.Timeline) bool { return t.End != nil })
	awaitRun(t, second, "the second", hasSamples)
	stop()
	stop()
	awaitRun(t, first, "the first again", func(t *recording.Timeline) bool { return t.Running })
}

func TestOffRecordsNothing(t *testing.T) {
	t.Setenv("HEADROOM", "off")
	dir := filepath.Join(t.TempDir(), "new")
	stop, _ := mustStart(t, Options{Dir: dir})
	stop()
	if _, err := os.Stat(dir); err == nil {
		t.Error("it made the folder")
	}
}

func TestOptionsAndVariables(t *testing.T) {
	log := new(logBook)
	withEnv := func(o Options, env map[string]string) (Options, error) {
		return o.withEnv(func(name string) string { return env[name] }, hostlog.New(slog.New(slog.NewTextHandler(log, nil)), config.LogWarn))
	}
	for _, wrong := range []Options{{}, {Dir: "d", Budget: 32}, {Dir: "d", Budget: -1}} {
		if _, err := withEnv(wrong, nil); err == nil {
			t.Errorf("%+v is accepted", wrong)
		}
	}
	got, err := withEnv(Options{Dir: "code"}, map[string]string{"HEADROOM_DIR": "env\r\n", "HEADROOM_DIR_BUDGET": "64Mi", "HEADROOM_KEEP": "Trace, CRASHES"})
	if err != nil || filepath.Base(got.Dir) != "env" || got.Budget != 64*mib || !got.Trace || !got.Crashes {
		t.Errorf("got %+v, %v", got, err)
	}
	got, err = withEnv(Options{Dir: "code"}, map[string]string{"HEADROOM_DIR_BUDGET": "32", "HEADROOM_KEEP": "cores"})
	if err != nil || got.Budget != recording.DefaultBudget || got.Trace || got.Crashes {
		t.Errorf("got %+v, %v", got, err)
	}
	log.await(t, "HEADROOM_DIR_BUDGET")
	log.await(t, "HEADROOM_KEEP")
}

func TestCrashesAndTheTraceAreKeptOnRequestAndSecretsNever(t *testing.T) {
	if dir := os.Getenv("CRASH_INTO"); dir != "" {
		mustStart(t, Options{Dir: dir, Crashes: true, Trace: true})
		held := burst(64 * mib)
		eventually(t, "a trace", func() bool {
			names, _ := filepath.Glob(filepath.Join(dir, "*", "trace-*.out"))
			return len(names) > 0
		})
		go panic(len(held))
		select {}
	}
	dir := t.TempDir()
	child := exec.Command(os.Args[0], "-test.run="+t.Name(), "argument-hunter2")
	child.Env = append(os.Environ(), "CRASH_INTO="+dir, "TOKEN=hunter2")
	out, _ := child.CombinedOutput()
	names, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	var all string
	for _, name := range names {
		text, _ := os.ReadFile(name)
		all += string(text)
	}
	if !strings.Contains(all, "panic: 64") || !strings.Contains(all, " trace\x00") || strings.Contains(all, "hunter2") {
		t.Errorf("the files are %v, after:\n%s", names, out)
	}
}

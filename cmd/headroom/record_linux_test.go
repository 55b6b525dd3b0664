package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv"
)

const doomedPackage = "../../cmd/internal/observe/record/testdata/doomed"

func TestGCTraceStaysOutOfStderr(t *testing.T) {
	doomed := testenv.MustBuild(t, doomedPackage)
	for godebug, wantTrace := range map[string]bool{"": false, "gctrace=1": true} {
		cmd := exec.Command("headroom", "run", "-q", "--limit", "64MiB", "--record", t.TempDir(), "--termination-log=", "--gctrace", doomed, "churn")
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GODEBUG=" + godebug}
		out, err := cmd.CombinedOutput()
		if text := string(out); err != nil || strings.Count(text, "a line of the program's own\n") != 100 || strings.Contains(text, " MB goal, ") != wantTrace {
			t.Errorf("GODEBUG=%s: %v\n%s", godebug, err, out)
		}
	}
}

func TestRunUnderGoKeepsItsCaches(t *testing.T) {
	dir := t.TempDir()
	// The folder's name makes the package new to the cache. Its test reads what a stand-in for go has to put back.
	for name, text := range map[string]string{
		"go.mod": "module example.com/m\n",
		"m_test.go": fmt.Sprintf("package m\nimport (\"os\"; \"testing\")\n// %s\n"+
			"func TestM(t *testing.T) { t.Log(os.Getenv(\"PATH\"), os.Getenv(\"GOFLAGS\")) }\n", dir),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	testenv.NeedGo(t)
	run := func(args ...string) string {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=", "GOMAXPROCS=8", "HEADROOM=on", "PWD="+dir)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", args, err, out)
		}
		return string(out)
	}
	expectInOrder(t, run("headroom", "run", "--limit", "512MiB", "sh", "-c", "go test -x ."), `__toolexec \S+/compile `, `ok\s+example.com/m\s+\d`)
	expectInOrder(t, run("go", "test", "."), `\(cached\)`)
	expectInOrder(t, run("headroom", "run", "--limit", "512MiB", "go", "test", "."), `go runs 1 at a time`, `\(cached\)`)
}

func doomedSpec(t *testing.T, script string) testenv.Spec {
	return testenv.Spec{Script: script, Limit: 96 * bytesize.MiB, Disk: true, Timeout: 3 * time.Minute,
		Mounts: map[string]string{"/opt/headroom": testenv.MustBuild(t, "."), "/opt/doomed": testenv.MustBuild(t, doomedPackage)}}
}

// The kernel now and then kills the wrapper too. Such a run has no summary, and is made again.
func TestRealRecordNamesTheLeak(t *testing.T) {
	docker := testenv.NeedDocker(t)
	result := testenv.MustRun(t, docker, doomedSpec(t, `touch /data/log
		for try in 1 2 3 4; do
			/opt/headroom run --record /data/box$try --termination-log /data/log --gctrace --pprof :6060 -- /opt/doomed leak localhost:6060 2>/data/err
			status=$?
			if grep -q 'headroom: peak' /data/err; then break; fi
		done
		cat /data/err >&2; echo "status $status"; cat /data/log`))
	expectInOrder(t, result.Stderr, `the verdict on doomed`, `heap_growth`, `(?s)(At fault|Allocated at) .*main.remember`)
	expectInOrder(t, result.Stdout, `status 137`, `heap_growth`)
}

// The wrapper is killed before the program, as Kubernetes kills both, so only the next start can tell.
func TestRealRecordTellsAtTheNextStart(t *testing.T) {
	docker := testenv.NeedDocker(t)
	spec := doomedSpec(t, `touch /data/log
		run="/opt/headroom run --limit 80MiB --record /data/box --termination-log /data/log -- /opt/doomed"
		$run mmap-now 2>/data/first & until grep -q snapshot /data/first; do sleep 0.02; done; kill -9 $!; wait
		$run mmap-now 2>/data/second & until [ -s /data/log ]; do sleep 0.02; done; kill -9 $!; wait
		cat /data/second >&2; cat /data/log`)
	spec.Limit = 512 * bytesize.MiB
	result := testenv.MustRun(t, docker, spec)
	expectInOrder(t, result.Stderr, `the last run of doomed`, `off_heap`)
	expectInOrder(t, result.Stdout, `the last run of doomed`, `off_heap`)
}

// Here the sidecar shares the program's limit, so the kernel may kill it too. Its recording must then tell.
func TestRealSidecarFollowsARestart(t *testing.T) {
	docker := testenv.NeedDocker(t)
	result := testenv.MustRun(t, docker, doomedSpec(t, `await() { until [ "$(grep -c "$1" /data/out)" -ge $2 ]; do sleep 0.05; done; }
		touch /data/out; mkfifo /data/go
		/opt/doomed mmap-on-cue <>/data/go & first=$!
		until grep -q doomed /proc/$!/comm; do sleep 0.02; done
		/opt/headroom record --dir /data/box $! >/data/out 2>&1 & sidecar=$!
		await 'headroom: recording' 1; kill $first; await 'to start again' 1
		/opt/doomed mmap-on-cue <>/data/go &
		await 'headroom: recording' 2; echo >/data/go
		while [ "$(grep -c 'to start again' /data/out)" -lt 2 ] && kill -0 $sidecar; do sleep 0.05; done
		kill $sidecar; wait $sidecar; status=$?
		[ $status != 137 ] || /opt/headroom doctor /data/box >>/data/out
		cat /data/out; echo "status $status"`))
	expectInOrder(t, result.Stdout, `recording doomed`, `nothing shows an OOM kill`, `recording doomed`, `off_heap`, `status (0|137)`)
}

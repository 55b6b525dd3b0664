package diagnose_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/internal/testenv"
)

func victimSpec(t *testing.T, dir string, args ...string) testenv.Spec {
	return testenv.Spec{
		Command: append([]string{"/victim"}, args...), Mounts: map[string]string{"/victim": testenv.MustBuild(t, "github.com/headroom/headroom/internal/testenv/victim")},
		Limit: 96 << 20, Env: []string{"HEADROOM_DIR=" + dir}, User: fmt.Sprint(os.Getuid()),
	}
}

func checkVerdict(t *testing.T, facts *evidence.Facts, kind diagnose.Kind, function string) {
	t.Helper()
	found := diagnose.Diagnose(facts).Findings
	if len(found) == 0 || found[0].Kind != kind || function != "" && (found[0].Location == nil || found[0].Location.Function != function) {
		t.Errorf("want %s in %q, got %+v", kind, function, found)
	}
}

// Bursts are left to the benchmark, since whether one is caught is a matter of timing.
func TestRealKillsAreDiagnosed(t *testing.T) {
	docker := testenv.NeedDocker(t)
	for fault, want := range map[string]struct {
		kind     diagnose.Kind
		function string
	}{
		"leak":       {diagnose.HeapGrowth, "main.rememberSessions"},
		"goroutines": {diagnose.GoroutineLeak, "main.awaitReply"},
		"native":     {diagnose.OffHeap, ""},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			spec := victimSpec(t, dir, fault, "2")
			spec.Shared = dir
			if res := testenv.MustRun(t, docker, spec); !res.OOMKilled {
				t.Fatal(res)
			}
			facts, _ := input.Read(t.Context(), []string{dir}, input.Options{})
			checkVerdict(t, facts, want.kind, want.function)

			spec.Command = []string{"/victim", "exit"}
			checkVerdict(t, formats.ReadText("log", testenv.MustRun(t, docker, spec).Stderr), want.kind, want.function)
		})
	}
}

func TestRealFullAndReadOnlyDisksCostOnlyTheRecording(t *testing.T) {
	docker := testenv.NeedDocker(t)
	spec := victimSpec(t, "/proc/read-only", "leak", "2")
	res := testenv.MustRun(t, docker, spec)
	if !res.OOMKilled || !strings.Contains(res.Stderr, "cannot record") {
		t.Error(res)
	}
	checkVerdict(t, formats.ReadText("log", res.Stderr), diagnose.HeapGrowth, "main.rememberSessions")

	// A container's /dev/shm is a tmpfs of 64 MiB.
	spec.Command, spec.Limit, spec.Env = nil, 256*(1<<20), []string{"HEADROOM_DIR=/dev/shm/recording"}
	spec.Script = `/victim calm 2>/dev/shm/log &
		until grep -q tmpfs /dev/shm/log; do sleep 0.1; done
		cat /dev/zero >/dev/shm/filler
		until grep -q 'no space left' /dev/shm/log; do sleep 0.1; done
		rm /dev/shm/filler
		size=$(cat /dev/shm/recording/*/timeline.txt | wc -c)
		until [ $(cat /dev/shm/recording/*/timeline.txt | wc -c) -gt $size ]; do sleep 0.1; done
		kill $! && cat /dev/shm/recording/*/timeline.txt`
	res = testenv.MustRun(t, docker, spec)
	if facts := formats.ReadText("timeline.txt", res.Stdout); !res.OK() || len(facts.Timelines) != 1 {
		t.Error(res)
	}
}

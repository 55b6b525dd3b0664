package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune/render"
	"github.com/headroom/headroom/internal/testenv"
)

// Speed is left out of these, so that the search goes by memory alone however busy the machine is.
var tuneIgnoringSpeed = []string{"tune", "--json", "-q", "--max-slowdown", "10000%", "--stop-after", "1000"}

func tuneDocument(t *testing.T, result testenv.Result) (doc render.Document) {
	t.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &doc); err != nil || doc.Recommendation == nil {
		t.Fatalf("no recommendation (%v): %v", err, result)
	}
	return doc
}

func TestRealTuneRecommendationHoldsInAContainer(t *testing.T) {
	docker := testenv.NeedDocker(t)
	mounts := map[string]string{"/headroom": testenv.MustBuild(t, "."), "/subject": testenv.MustBuild(t, tuneSubject)}
	// One processor keeps the heap from running ahead of a collector that the machine has put to sleep.
	subject, env := []string{"/subject", "-live", "64", "-garbage", "200"}, []string{"GOMAXPROCS=1"}
	command := append(append([]string{"/headroom"}, tuneIgnoringSpeed...), "--repeats", "1", "--confirm", "3", "--gogc", "100")
	rec := tuneDocument(t, testenv.MustRun(t, docker, testenv.Spec{
		Command: append(command, subject...), Env: env, Mounts: mounts, Limit: 512 << 20, Timeout: 5 * time.Minute,
	})).Recommendation

	// The search ends at the edge, which a busy machine moves. The benchmark tries the exact size, 20 times.
	spec := testenv.Spec{Command: subject, Env: env, Mounts: mounts, Limit: rec.LimitBytes + rec.LimitBytes/10}
	if result := testenv.MustRun(t, docker, spec); !result.OOMKilled {
		t.Errorf("Go's defaults fit in %d bytes, so nothing was saved: %v", spec.Limit, result)
	}
	for name, value := range rec.Env {
		spec.Env = append(spec.Env, name+"="+value)
	}
	if result := testenv.MustRun(t, docker, spec); !result.OK() {
		t.Errorf("in %d bytes with %v: %v", spec.Limit, rec.Env, result)
	}
}

func TestRealTuneCountsWhatIsOutsideTheChild(t *testing.T) {
	docker := testenv.NeedDocker(t)
	mounts := map[string]string{"/headroom": testenv.MustBuild(t, "."), "/subject": testenv.MustBuild(t, tuneSubject)}
	for name, script := range map[string]string{
		"a file in tmpfs": "head -c 50000000 /dev/zero >/dev/shm/kept && /subject -live 8",
		"a daemon": "rm -f /dev/shm/up; (setsid /subject -live 48 -garbage 0 -serve 127.0.0.1:0 >/dev/shm/up &); " +
			"until test -s /dev/shm/up; do sleep 0.05; done; sleep 1.1; /subject -live 8",
	} {
		script = "/headroom " + strings.Join(tuneIgnoringSpeed, " ") + " --repeats 2 --confirm 0 --limits 200MiB -- sh -c '" + script + "'"
		doc := tuneDocument(t, testenv.MustRun(t, docker, testenv.Spec{Script: script, Mounts: mounts, Limit: 512 << 20, Timeout: 5 * time.Minute}))
		for _, run := range doc.Runs {
			if *run.PeakBytes < 48<<20 || *run.PeakBytes > 90<<20 {
				t.Errorf("%s: a peak of %d MiB", name, *run.PeakBytes>>20)
			}
		}
	}
}

func TestRealTuneUsesADelegatedCgroup(t *testing.T) {
	qemu, mounts := testenv.NeedQEMU(t), runMounts(t)
	mounts["/subject"] = testenv.MustBuild(t, tuneSubject)
	result := testenv.MustRun(t, qemu, testenv.Spec{
		Mounts: mounts,
		Script: `mkdir /sys/fs/cgroup/mine; chown -R 1000 /sys/fs/cgroup/mine
			echo $$ >/sys/fs/cgroup/mine/cgroup.procs
			PATH=/opt:$PATH exec puppet as=1000 headroom ` + strings.Join(tuneIgnoringSpeed, " ") + ` --repeats 1 --confirm 0 --limits 16MiB,96MiB /subject -garbage 8`,
		Timeout: 5 * time.Minute,
	})
	doc := tuneDocument(t, result)
	if last := doc.Runs[len(doc.Runs)-1]; doc.EnforcedBy != "kernel" || last.Outcome != "killed" || doc.Recommendation.LimitBytes != 96<<20 {
		t.Errorf("want a kill by the kernel in 16 MiB, and 96 MiB recommended: %v", result)
	}
}

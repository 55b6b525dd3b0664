package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const (
	targetRuns  = 10
	rescueLimit = 256 * mib
)

var rescues = []workload{
	{"cgo", "/opt/plain-cgo live=80 cgo=120 churn=500"},
	{"mmap", "/opt/plain live=80 mmap=120 churn=500"},
	{"child", "/opt/plain live=80 churn=200 child=115"},
	{"tmpfs", "/opt/plain live=80 tmpfs=120 churn=500"},
	{"shrinking", "/opt/plain live=20 say under=256 leak=150 churn=500"},
	{"two-programs", "sh -c '/opt/plain live=85 churn=2000 & /opt/plain live=85 churn=2000 && wait $!'"},
	{"linked-80", "/opt/plain link=205 swap=100"},
	{"linked-85", "/opt/plain link=218 swap=50"},
}

// with returns the mounts and one more.
func (b *bench) with(inside, host string) map[string]string {
	mounts := maps.Clone(b.mounts)
	mounts[inside] = host
	return mounts
}

func (b *bench) measureRescues(ctx context.Context) error {
	for _, w := range rescues {
		if !slices.Contains(b.rescues, w.name) {
			continue
		}
		spec := testenv.Spec{Mounts: b.mounts, Limit: rescueLimit, User: "1000", Tmpfs: []string{"/shm"}, Timeout: 2 * time.Minute}
		switch w.name {
		case "cgo":
			program, err := buildPlain("", true)
			if err != nil {
				return err
			}
			spec.Mounts = b.with("/opt/plain-cgo", program)
		case "shrinking":
			spec.Limit, spec.Resizes = 4*rescueLimit, []testenv.Resize{{On: "now", Limit: rescueLimit}}
		}
		series := []harness.Series{newSeries(w.name, runFixed, rescueLimit, 1), newSeries(w.name, run, rescueLimit, b.rescueRuns)}
		for i := range series {
			spec.Script = timed(under(series[i].Peer, spec.Limit, w.command))
			series[i].Run, series[i].Columns = harness.InDocker(spec, readTimes), []harness.Column{harness.Plain(meter.CPU)}
		}
		all, err := b.Compare(ctx, series...)
		if err != nil {
			return err
		}
		b.Add(w.name, harness.AlwaysFinishes(all.Named(run), targetRuns))
	}
	return nil
}

// Each round of the soak goes from one build of the program to the other by exec, at random moments, and starts others.
// Under --batch every program that is found is written to.
const soakScript = `
round() {
	/opt/plain churn=20 dally=60 tell exec churn=20 dally=60 tell spawn=3 exec dally=5 exec dally=60 churn=40 tell spawn=2 ||
		echo failed
	sleep 0.2
}
end=$(($(date +%s) + $SECONDS_TO_SOAK))
for worker in 1 2; do while [ $(date +%s) -lt $end ]; do round; done & done
wait
grep RssAnon /proc/$PPID/status; echo descriptors $(ls /proc/$PPID/fd | wc -l)`

func (b *bench) measureSoak(ctx context.Context) error {
	canary, err := buildPlain("canary", false)
	if err != nil {
		return err
	}
	docker, err := testenv.Docker()
	if err != nil {
		return err
	}
	res, err := docker.Run(ctx, testenv.Spec{
		Script: `exec /opt/headroom run --batch sh -c "$SOAK"`, Env: []string{"SOAK=" + soakScript, fmt.Sprintf("SECONDS_TO_SOAK=%.0f", b.soak.Seconds())},
		Mounts: b.with("/opt/plain-canary", canary), Limit: 2 * rescueLimit, User: "1000", Timeout: b.soak + time.Minute,
	})
	if err != nil {
		return err
	}
	asked, failed := strings.Count(res.Stdout, "settings "), strings.Count(res.Stdout, "failed")
	written := asked - strings.Count(res.Stdout, " 100\n")
	_, end, _ := strings.Cut(res.Stdout, "RssAnon:")
	b.Notes = append(b.Notes, "After the soak the wrapper had "+strings.Join(strings.Fields(end), " ")+". It said:\n\n"+res.Stderr)
	b.Add(fmt.Sprint("a soak of ", b.soak), harness.Judge("no crash and no stray write",
		res.OK() && failed == 0 && written > 0 && !strings.Contains(res.Stderr, "steering has ended"),
		"%d rounds of %d failed; %d of the %d programs that told had been written to", failed, asked/3, written, asked))
	return nil
}

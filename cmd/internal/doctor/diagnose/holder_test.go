package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/internal/recording"
)

func TestTheHolderThatGrewIsNamedAndNotTheLargest(t *testing.T) {
	dir := t.TempDir()
	for i, sizes := range [][2]int{{20, 1}, {300, 4}, {300, 120}} {
		report := fmt.Sprintf(`{"go_version": "go1.26", "live_bytes": %d, "holders": [
			{"path": "main.catalog", "root": "global", "bytes": %d},
			{"path": "auth.store.byToken", "root": "global", "bytes": %d, "location": {"function": "auth.Remember", "file": "a.go", "line": 41},
			 "allocated_at": [{"function": "wire.Decode", "file": "w.go", "line": 18, "bytes": 1}]}]}`, (sizes[0]+sizes[1])<<20, sizes[0]<<20, sizes[1]<<20)
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".json")), []byte(report), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, f := readRecording(t, input.Options{}, dir)
	if f.Kind != HeapGrowth || f.Holder == nil || f.Holder.Path != "auth.store.byToken" || f.HeldBefore != 1<<20 ||
		!f.AtFault || calls.Name(f.Location) != "auth.Remember" || calls.Name(f.AllocatedAt) != "wire.Decode" {
		t.Errorf("got %+v", f)
	}
}

func TestAWalkIsFresherThanTheLastCollection(t *testing.T) {
	facts := formats.ReadText("scrapes", pasteScrapes(pasteScrape{60, 9, 99, 20, 12, 0}, pasteScrape{70, 11, 200, 50, 12, 0}))
	facts.Walks = []evidence.HeapWalk{{Live: 35 << 20}, {Snapshot: evidence.Snapshot{At: evidence.Origin{Line: 2}}, Live: 70 << 20}}
	if f := firstOf(facts); !strings.Contains(f.Summary, "to 70 MiB") {
		t.Errorf("got %+v", f)
	}
}

func TestAWellKnownHolderHasItsOwnCure(t *testing.T) {
	f := firstOf(formats.ReadText("heap.json", `{"go_version": "go1.26", "live_bytes": 900000000,
		"holders": [{"path": "main.server.ctx", "root": "global", "type": "*context.cancelCtx", "bytes": 900000000}]}`))
	if !strings.Contains(f.Fix, "cancel function") {
		t.Errorf("got %+v", f)
	}
}

func TestWithoutAHolderTheSiteIsNotAtFault(t *testing.T) {
	facts, f := readRecording(t, input.Options{}, filepath.Join(recordings, "leak.tar.gz"))
	if next := fmt.Sprint(Diagnose(facts).Next); f.AtFault || calls.Name(f.AllocatedAt) != "main.rememberSessions" || !strings.Contains(next, "run --record") {
		t.Errorf("got %+v, and then %s", f, next)
	}
}

func TestWorkUnderLabelsIsNotTheProfilers(t *testing.T) {
	at := func(size int64) string {
		return profileHeader + profileSite(9000, size, size, "main.grow", "runtime/pprof.Do", "main.run")
	}
	pasteCheck(t, []pasteCase{{"pprof.Do", at(10) + at(90), "heap_growth medium main.grow"}})
}

func TestDeathsAtStartAreCountedAndAnOperatorIsGivenALimit(t *testing.T) {
	dir := t.TempDir()
	for i := range 4 {
		w, err := recording.Create(dir, recording.Header{Started: time.Now().Add(time.Duration(i) * time.Minute), Program: "db", PID: 7, Go: "go1.26", Outside: true}, 0)
		if err != nil {
			t.Fatal(err)
		}
		for step := int64(1); step <= 20; step++ {
			w.Add(&recording.Sample{Time: time.Duration(step) * time.Second / 4, Limit: 128 << 20, Go: (6*step + 7) << 20, Live: 6 * step << 20,
				Goal: (6*step + 4) << 20, Cycles: step, MemoryLimit: 115 << 20})
		}
		if err := w.Close(&recording.End{Time: 5 * time.Second, Status: 137, Gone: true, OOMKilled: true}); err != nil {
			t.Fatal(err)
		}
	}
	_, f := readRecording(t, input.Options{}, dir)
	if f.Kind != TooSmall || !strings.Contains(f.Summary, "dies at start, 4 times in a row") || !strings.Contains(f.Fix, "Raise the limit to 256MiB") {
		t.Errorf("got %+v", f)
	}
}

func TestAnExitOnRecordOutweighsAFullLimit(t *testing.T) {
	facts, _ := readRecording(t, input.Options{Stdin: strings.NewReader("Last State: Terminated\n  Reason: Error\n  Exit Code: 143\n")}, filepath.Join(recordings, "leak.tar.gz"), "-")
	if end := situationOf(facts).end; end.killed() {
		t.Errorf("got %+v", end)
	}
}

func TestSeveralKillsAreListedAndOneCanBeChosen(t *testing.T) {
	kill := func(name string, mib int) string {
		return fmt.Sprintf("%s invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0\nmemory: usage %dkB, limit %[2]dkB, failcnt 1\n"+
			"Memory cgroup out of memory: Killed process 7 (%[1]s) total-vm:2000000kB, anon-rss:%[3]dkB, file-rss:0kB, shmem-rss:0kB\n", name, mib<<10, (mib-4)<<10)
	}
	facts := formats.ReadText("dmesg", kill("api", 256)+kill("api", 256)+kill("batch", 512))
	if said := fmt.Sprint(firstOf(facts).Evidence); !strings.Contains(said, "3 kills") || !strings.Contains(said, "Kills of api: 2") {
		t.Errorf("got %s", said)
	}
	if err := facts.ChooseKill("9"); err == nil {
		t.Error("there is no ninth kill")
	}
	if err := facts.ChooseKill("api"); err != nil || !strings.HasPrefix(firstOf(facts).Summary, "api") || Diagnose(facts).Account.Limit != 256<<20 {
		t.Errorf("%v: got %+v", err, Diagnose(facts))
	}
}

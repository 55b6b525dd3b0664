package diagnose

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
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

func TestGoroutinesThatHoldAreNamedAndNotTheOneThatAllocates(t *testing.T) {
	_, f := readRecording(t, input.Options{}, filepath.Join(recordings, "handed-buffers.tar.gz"))
	if f.Kind != GoroutineLeak || calls.Name(f.Location) != "main.strayHold" {
		t.Errorf("got %+v", f)
	}
}

func TestABurstBesideALargeCatalogIsNamed(t *testing.T) {
	facts := new(evidence.Facts)
	for i, mib := range [][2]int64{{30, 0}, {120, 0}, {200, 0}, {200, 24}, {200, 36}} {
		facts.Walks = append(facts.Walks, evidence.HeapWalk{Snapshot: evidence.Snapshot{At: evidence.Origin{Line: i + 1}}, Live: (mib[0] + mib[1]) << 20,
			Holders: []holder.Holder{{Path: "main.catalog", Bytes: mib[0] << 20}, {Path: "main.rows", Bytes: mib[1] << 20}}})
	}
	if k := situationOf(facts).keeper; k.Holder == nil || k.Path != "main.rows" {
		t.Errorf("got %+v", k.Holder)
	}
}

// On a busy machine a walk may not finish in time.
func TestAShortRunWithNoWalkIsNotSureOfAnAllocationSite(t *testing.T) {
	eachKeptCase(t, func(name string, facts *evidence.Facts) {
		facts.Walks = nil
		if f, s := firstOf(facts), situationOf(facts); s.run != nil && f.Kind == HeapGrowth && !s.heap.course.lasting() && f.Confidence == High {
			t.Errorf("%s: got %+v", name, f)
		}
	})
}

// endedRun returns the first finding on a recording that has a collection in each sample.
func endedRun(t *testing.T, end recording.End, liveAt map[time.Duration]int64) Finding {
	run := &recording.Timeline{Header: recording.Header{Program: "job", PID: 7, Go: "go1.26", Outside: true}, End: &end}
	for i, at := range slices.Sorted(maps.Keys(liveAt)) {
		live := liveAt[at] << 20
		run.Samples = append(run.Samples, recording.Sample{Time: at * time.Millisecond, Limit: 224 << 20, Go: live + 6<<20, Live: live, Goal: live + 2<<20,
			Cycles: int64(i + 1), MemoryLimit: 200 << 20})
		end.Time = at * time.Millisecond
	}
	return firstOf(evidence.OfTimeline(t.Name(), run))
}

func TestAHeapThatRoseUntilTheKillHasNotLevelledOff(t *testing.T) {
	f := endedRun(t, recording.End{Status: 137, Gone: true, OOMKilled: true},
		map[time.Duration]int64{73: 3, 124: 7, 217: 13, 328: 25, 513: 50, 893: 98, 5247: 193, 5450: 205, 5463: 207, 5599: 209, 5610: 212, 5632: 214})
	if f.Kind != HeapGrowth {
		t.Errorf("got %+v", f)
	}
}

func TestARunThatFailedIsNotVouchedFor(t *testing.T) {
	f := endedRun(t, recording.End{Status: 2, Gone: true}, map[time.Duration]int64{1000: 9, 2000: 9, 3000: 9, 4000: 9})
	if f.Confidence == High || !strings.Contains(fmt.Sprint(f.Evidence), "status 2") || !strings.Contains(f.Fix, "why it failed") {
		t.Errorf("got %+v", f)
	}
}

func TestAnEarlyWalkCountsOnlyIfTheRestCameByTheSameCalls(t *testing.T) {
	at := func(mib int64) string {
		return profileHeader + profileSite(9000, mib, mib, "wire.Decode", "main.handle")
	}
	for caller, named := range map[string]bool{"main.handle": true, "main.loadCatalog": false} {
		facts := formats.ReadText("paste", pasteTrace(0, pasteSpell{40, 21, 10, 400})+at(10)+at(390))
		site := holder.Site{Stack: gobin.Stack{{Function: "wire.Decode", File: "a.go", Line: 10}, {Function: caller, File: "a.go", Line: 10}}}
		facts.Walks = []evidence.HeapWalk{{Live: 12 << 20, Holders: []holder.Holder{{Path: "main.seen", Bytes: 11 << 20, AllocatedAt: []holder.Site{site}}}}}
		if f := firstOf(facts); (f.Holder != nil) != named || named && f.Confidence != Medium {
			t.Errorf("filled under %s: got %+v", caller, f)
		}
	}
}

func TestAGoroutineOnItsWayIntoASelectIsNotAhead(t *testing.T) {
	waiting := crowd{frame: &evidence.Frame{Function: "main.watch", Line: 77}, wait: onChannel}
	x := crowds{dump: evidence.GoroutineDump{Groups: []evidence.GoroutineGroup{
		{Count: 1, State: "runnable", Stack: evidence.Stack{{Function: "context.(*cancelCtx).Done"}, {Function: "main.watch", Line: 78}}}}}}
	if ahead := x.ahead(waiting); ahead != nil {
		t.Errorf("got %+v", ahead)
	}
}

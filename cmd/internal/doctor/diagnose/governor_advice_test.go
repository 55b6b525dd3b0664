package diagnose

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
)

// eachKeptCase reads every piece of evidence in testdata.
func eachKeptCase(t *testing.T, visit func(name string, facts *evidence.Facts)) {
	names, _ := filepath.Glob("testdata/*/*")
	for _, name := range names {
		if filepath.Ext(name) != ".tsv" {
			facts, _ := readRecording(t, input.Options{}, name)
			visit(name, facts)
		}
	}
}

func TestNoFixDoesTheGovernorsJob(t *testing.T) {
	wrong := regexp.MustCompile(`GOMEMLIMIT=|[Ss]et GOMEMLIMIT|with GOMEMLIMIT|/auto|aise GOGC`)
	corrected := map[Kind]bool{}
	eachKeptCase(t, func(name string, facts *evidence.Facts) {
		facts.Steering.Mode = evidence.Ungoverned
		for _, f := range Diagnose(facts).Findings {
			corrected[f.Kind] = corrected[f.Kind] || wrong.MatchString(f.Fix)
		}
		for _, facts.Steering.Mode = range []evidence.SteeringMode{evidence.Runs, evidence.Steers, evidence.Overridden} {
			for _, f := range Diagnose(facts).Findings {
				if f.Fix == "" || wrong.MatchString(f.Fix) {
					t.Errorf("%s, in mode %d: %s says %q", name, facts.Steering.Mode, f.Kind, f.Fix)
				}
			}
		}
	})
	if !corrected[GCThrash] || !corrected[GCHeadroom] || !corrected[OOMKill] {
		t.Errorf("the cases no longer have advice to correct: %v", corrected)
	}
}

// These are of a small program that imports auto, under 128 MiB. Each ended by SIGTERM.
func TestGovernedRecordings(t *testing.T) {
	for name, want := range map[string]struct {
		kind        Kind
		function    string
		fix         string
		onlyFinding bool
	}{
		"reserve.log":       {Healthy, "", "Change nothing", true},
		"overrun.tar.gz":    {GoroutinePileup, "", "Start fewer goroutines", false},
		"overload.tar.gz":   {GoroutinePileup, "main.main.func4", "no leak", false},
		"unreleased.tar.gz": {OffHeap, "", "never released", true},
		"leak.tar.gz":       {HeapGrowth, "main.remember", "Find what keeps", true},
	} {
		facts, got := readRecording(t, input.Options{}, filepath.Join(recordings, "governed-"+name))
		if facts.Steering.Mode != evidence.Steers || got.Kind != want.kind || !strings.Contains(got.Fix, want.fix) ||
			want.function != "" && calls.Name(got.Location) != want.function || want.onlyFinding && len(Diagnose(facts).Findings) > 1 {
			t.Errorf("%s: in mode %d, got %+v", name, facts.Steering.Mode, Diagnose(facts).Findings)
		}
	}
}

func TestWorkThatTheGovernorPacesIsHealthy(t *testing.T) {
	facts, _ := readRecording(t, input.Options{}, filepath.Join(recordings, "governed-pool.tar.gz"))
	facts.Timelines[0].Running = true
	if found := Diagnose(facts).Findings; len(found) != 1 || found[0].Kind != Healthy || !strings.Contains(found[0].Fix, "unless the waits") {
		t.Errorf("got %+v", found)
	}
}

func TestCollectionsForWaitingWorkAreNotThrash(t *testing.T) {
	facts, _ := readRecording(t, input.Options{}, filepath.Join(recordings, "governed-pool.tar.gz"))
	// The run ends just as the governor has lowered GOMEMLIMIT to make room.
	last := &facts.Runtime[len(facts.Runtime)-1]
	last.NextGC.Value, last.RecentGap = last.Live.Value, 10*time.Millisecond
	last.GCShare = evidence.Figure{Value: 300_000, Known: true}
	for mode, want := range map[evidence.SteeringMode]bool{evidence.Ungoverned: true, evidence.Overridden: true, evidence.Steers: false} {
		facts.Steering.Mode = mode
		if found := Diagnose(facts).Findings; slices.ContainsFunc(found, func(f Finding) bool { return f.Kind == GCThrash }) != want {
			t.Errorf("in mode %d, got %+v", mode, found)
		}
	}
}

func TestARunThatOutlivesItsLimitWasNotKilledByIt(t *testing.T) {
	facts, _ := readRecording(t, input.Options{}, filepath.Join(recordings, "governed-overrun.tar.gz"))
	run := &facts.Timelines[0]
	run.Samples = run.Samples[:run.Focus()+1]
	peak := run.Samples[len(run.Samples)-1]
	peak.Time += time.Second
	run.Samples = append(run.Samples, peak)
	if end := situationOf(facts).end; end.killed() {
		t.Errorf("with no cgroup's limit: %s", end.proof.Text)
	}
	run.Samples[0].WorkingSet = 1
	if !situationOf(facts).end.killed() {
		t.Error("a cgroup's limit may have killed it")
	}
}

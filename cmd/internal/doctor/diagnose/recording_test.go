package diagnose

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
)

// These were recorded from internal/testenv/victim at real kills, in format 1. They are never rewritten.
const recordings = "testdata/recordings"

func readRecording(t *testing.T, opts input.Options, args ...string) (*evidence.Facts, Finding) {
	t.Helper()
	facts, err := input.Read(t.Context(), args, opts)
	if err != nil {
		t.Fatal(err)
	}
	return facts, append(Diagnose(facts).Findings, Finding{})[0]
}

func TestRecordedKills(t *testing.T) {
	for name, want := range map[string]struct {
		kind     Kind
		function string
	}{
		"leak": {HeapGrowth, "main.rememberSessions"}, "burst": {HeapGrowth, "main.loadEverything"},
		"huge": {LargeAllocation, "main.readWhole"}, "pileup": {GoroutinePileup, "main.saveUpload"},
		"goroutines": {GoroutineLeak, "main.awaitReply"}, "native": {OffHeap, ""}, "child": {OtherProcess, ""},
	} {
		_, got := readRecording(t, input.Options{}, filepath.Join(recordings, name+".tar.gz"))
		// One short run cannot tell what main's goroutine keeps from a job's data.
		if got.Kind != want.kind || (got.Confidence == High) == (want.kind == HeapGrowth) || want.function != "" && calls.Name(got.Location) != want.function {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if _, got := readRecording(t, input.Options{}, filepath.Join(recordings, "leak.log")); got.Kind != HeapGrowth || calls.Name(got.Location) != "main.rememberSessions" {
		t.Errorf("the log: got %+v", got)
	}
}

func TestARecordingWithNoEndIsNeverHealthy(t *testing.T) {
	facts, got := readRecording(t, input.Options{}, filepath.Join(recordings, "calm.tar.gz"))
	if next := Diagnose(facts).Next; got.Kind != "" || !strings.Contains(next[0].Why, "no end") {
		t.Errorf("got %+v, and then %v", got, next)
	}
	facts.Timelines[0].Running = true
	if got = Diagnose(facts).Findings[0]; got.Kind != Healthy || got.Confidence != High {
		t.Errorf("while it runs: got %+v", got)
	}
}

func TestALeakIsAsLargeAsItWasLastSeen(t *testing.T) {
	_, got := readRecording(t, input.Options{}, filepath.Join(recordings, "goroutines.tar.gz"))
	if !strings.Contains(got.Summary, "about 12848") {
		t.Errorf("the last profile has 10160, and the last sample 12852 in all, but got %q", got.Summary)
	}
}

// These are of a program that loads a catalog first. The job ends by itself at 90% of its limit.
func TestALoadIsNeitherALeakNorAKill(t *testing.T) {
	for name, want := range map[string]struct {
		kind     Kind
		function string
	}{"leak-after-load": {HeapGrowth, "main.guiltyLeak"}, "burst-unprofiled": {HeapGrowth, ""}, "job-near-limit": {TooSmall, "main.loadCatalog"}} {
		_, got := readRecording(t, input.Options{}, filepath.Join(recordings, name+".tar.gz"))
		if got.Kind != want.kind || got.Confidence != Medium || got.Location == nil != (want.function == "") ||
			got.Location != nil && got.Location.Function != want.function {
			t.Errorf("%s: got %+v", name, got)
		}
		if killed := slices.ContainsFunc(got.Evidence, func(p Proof) bool { return strings.Contains(p.Text, "as it does at an OOM kill") }); killed != (name == "leak-after-load") {
			t.Errorf("%s: got %+v", name, got.Evidence)
		}
	}
}

func TestALoadThatFitsAndHasEndedIsNoGrowth(t *testing.T) {
	if _, got := readRecording(t, input.Options{}, filepath.Join(recordings, "job-with-garbage.tar.gz")); got.Kind == HeapGrowth || got.Kind == "" {
		t.Errorf("got %+v", got)
	}
}

func TestAHeapThatStandsIsNotBlamedForWhatGrowsBesideIt(t *testing.T) {
	const log = `headroom: snapshot: memory is short; 122 MiB in use 1.78s after the start at 2026-12-25T15:36:15Z
headroom: snapshot: at 270ms: limit 128 MiB, Go 33.8 MiB, live heap 27.4 MiB, heap 32.6 MiB;
headroom: snapshot: at 1.01s: limit 128 MiB, Go 33.8 MiB, live heap 27.4 MiB, heap 32.6 MiB;
headroom: snapshot: at 1.78s: limit 128 MiB, Go 39.2 MiB, other processes 83 MiB, live heap 30.3 MiB, heap 32.6 MiB;
headroom: snapshot: heap 30.9 MiB (baseline 1.6 MiB) in main.readPrices example.com/shop/main.go:21;
`
	if _, got := readRecording(t, input.Options{Stdin: strings.NewReader(log)}, "-"); got.Kind != OtherProcess {
		t.Errorf("got %+v", got)
	}
}

// unpack puts the named recordings into one folder, and returns the path of the last one's timeline.
func unpack(t *testing.T, dir string, names ...string) (timeline string) {
	t.Helper()
	for _, name := range names {
		for path, data := range entriesOf(t, filepath.Join(recordings, name+".tar.gz")) {
			path = filepath.Join(dir, path)
			os.MkdirAll(filepath.Dir(path), 0o700)
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			if strings.HasSuffix(path, "timeline.txt") {
				timeline = path
			}
		}
	}
	return timeline
}

func entriesOf(t *testing.T, name string) map[string][]byte {
	t.Helper()
	packed, _ := os.ReadFile(name)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	entries := map[string][]byte{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if err != nil {
			return entries
		}
		if header.Typeflag == tar.TypeReg {
			entries[header.Name], _ = io.ReadAll(archive)
		}
	}
}

func hasProblem(facts *evidence.Facts, text string) bool {
	return slices.ContainsFunc(facts.Sources, func(s evidence.Source) bool { return strings.Contains(s.Problem, text) })
}

func TestOfSeveralRunsTheOneThatDiedIsRead(t *testing.T) {
	dir := t.TempDir()
	unpack(t, dir, "native", "calm")
	var bundle bytes.Buffer
	archive := tar.NewWriter(&bundle)
	archive.AddFS(os.DirFS(dir))
	archive.Close()
	for _, arg := range []string{dir, "-"} {
		if facts, got := readRecording(t, input.Options{Stdin: &bundle}, arg); got.Kind != OffHeap || !hasProblem(facts, "of its 2 runs") {
			t.Errorf("%s: got %+v from %+v", arg, got, facts.Sources)
		}
	}
}

func TestADamagedRecordingGivesWhatIsLeft(t *testing.T) {
	dir := t.TempDir()
	timeline := unpack(t, dir, "leak")
	text, _ := os.ReadFile(timeline)
	clear(text[len(text)/2:][:2000])
	os.WriteFile(timeline, text, 0o600)
	profiles, _ := filepath.Glob(filepath.Join(filepath.Dir(timeline), "*.pb.gz"))
	for _, name := range profiles {
		os.Truncate(name, 100)
	}
	facts, got := readRecording(t, input.Options{}, dir)
	if got.Kind != HeapGrowth || calls.Name(got.Location) != "main.rememberSessions" || !hasProblem(facts, "damaged line") || !hasProblem(facts, "cut ") {
		t.Errorf("got %+v from %+v", got, facts.Sources)
	}

	os.WriteFile(timeline, []byte("headroom-recording 2 in some new way\n"), 0o600)
	if facts, _ = readRecording(t, input.Options{}, dir); facts.Usable() || !hasProblem(facts, "use a newer headroom") {
		t.Errorf("a newer version: %+v", facts.Sources)
	}
}

// This is the subject of "headroom demo" under HEADROOM=observe: it loads 60% of its limit, and dies of the garbage on top.
func TestALoadThatFitsIsNotBlamedForTheDoubling(t *testing.T) {
	facts, got := readRecording(t, input.Options{}, filepath.Join(recordings, "doubling-after-load.tar.gz"))
	if got.Kind != GCHeadroom || slices.ContainsFunc(got.Evidence, func(p Proof) bool { return strings.Contains(p.Text, "less garbage") }) {
		t.Errorf("got %+v", got)
	}
	for _, f := range Diagnose(facts).Findings[1:] {
		t.Errorf("it also finds %+v", f)
	}
}

// This job loads rows on main's goroutine, to a quarter of its limit, and exits.
func TestARecordedJobIsHealthyOnlyIfItMayHaveFinished(t *testing.T) {
	signals := evidence.GoroutineGroup{Count: 1, Stack: evidence.Stack{{Function: "os/signal.signal_recv"}}}
	for _, c := range []struct {
		name, calls    string
		status         int64 // -1 if the recorder was inside it
		catchesASignal bool
		want           Kind
	}{
		{"a loader", "main.loadRows main.main", 0, true, Healthy},
		{"a loader, with no last word", "main.loadRows main.main", -1, false, HeapGrowth},
		{"a loader that failed", "main.loadRows main.main", 1, false, HeapGrowth},
		{"a worker", "main.sum main.work", 0, false, Healthy},
		{"a worker, with no last word", "main.sum main.work", -1, false, HeapGrowth},
		{"a well-known leak", "time.NewTicker main.poll", 0, false, HeapGrowth},
		{"a server", "main.remember net/http.HandlerFunc.ServeHTTP", 0, false, HeapGrowth},
	} {
		facts, _ := readRecording(t, input.Options{}, filepath.Join(recordings, "job-finished.tar.gz"))
		var stack evidence.Stack
		for call := range strings.FieldsSeq(c.calls) {
			stack = append(stack, evidence.Frame{Function: call})
		}
		for _, heap := range facts.Heaps {
			for i := range heap.Sites {
				heap.Sites[i].Stack = stack
			}
		}
		if c.catchesASignal {
			facts.Goroutines[0].Groups = append(facts.Goroutines[0].Groups, signals)
		}
		if facts.Timelines[0].End.Status = c.status; c.status < 0 {
			facts.Timelines[0].End, facts.Timelines[0].Outside = nil, false
		}
		got := append(Diagnose(facts).Findings, Finding{})[0]
		if got.Kind != c.want || got.Confidence != Medium || got.Kind == HeapGrowth && !strings.Contains(got.Summary, "cannot tell") {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

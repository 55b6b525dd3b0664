package recording

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestALongRunKeepsItsPeakAndItsLastSeconds(t *testing.T) {
	dir := t.TempDir()
	w := mustCreate(t, dir, epoch, MinBudget)
	const peak, step, length = 5 * time.Minute, 200 * time.Millisecond, time.Hour
	for at := step; at <= length; at += step {
		s := using(at, 10*mib)
		if at == peak {
			s.Go = 80 * mib
		}
		must(t, w.Add(&Collection{Time: at, Number: int64(at / step)}, s))
	}
	got := mustRead(t, w.Dir())
	if !slices.ContainsFunc(got.Samples, func(s Sample) bool { return s.Time == peak }) || got.Samples[0].Time > time.Minute {
		t.Error("the peak or the start is lost")
	}
	for i, s := range got.Samples[1:] {
		if gap, age := s.Time-got.Samples[i].Time, length-s.Time; gap > max(step, age/2) {
			t.Errorf("a gap of %v at the age of %v", gap, age)
		}
	}
	if use := diskUse(t, dir); use > w.folder.timelineRoom() || len(got.Damage) > 0 || !got.Running || got.Lasted() != length {
		t.Errorf("%d bytes, damage %v, running %t, lasted %v", use, got.Damage, got.Running, got.Lasted())
	}
}

func TestAddAllocatesNothing(t *testing.T) {
	w, records := mustCreate(t, t.TempDir(), epoch, DefaultBudget), []Record{using(1, mib)}
	if n := testing.AllocsPerRun(100, func() { w.Add(records...) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestProfilesAreBoundedAndTheBaselineAndTheLatestStay(t *testing.T) {
	w := mustCreate(t, t.TempDir(), epoch, DefaultBudget)
	baseline := File{Kind: HeapFile, Time: 2 * time.Second, Baseline: true}
	must(t, w.Save(baseline, zeros(100)))
	for i := range 30 {
		at := time.Duration(3+i) * time.Second
		must(t, w.Save(File{Kind: HeapFile, Time: at}, zeros(mib/16*i)))
		must(t, w.Save(File{Kind: TraceFile, Time: at}, zeros(100)))
	}
	if err := w.Save(File{Kind: HeapFile, Time: time.Hour}, zeros(3*mib)); !errors.Is(err, ErrNoRoom) {
		t.Errorf("a profile that does not fit: %v", err)
	}
	entries, _ := os.ReadDir(w.Dir())
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
		if info, _ := entry.Info(); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", entry.Name(), info.Mode())
		}
	}
	if !slices.Contains(names, baseline.Name()) || !slices.Contains(names, "heap-32000ms.pb.gz") || len(names) > maxProfiles+2 ||
		diskUse(t, w.Dir()) > DefaultBudget/4 {
		t.Errorf("%d bytes in %v", diskUse(t, w.Dir()), names)
	}
}

func TestACrashLoopStaysWithinTheBudgetAndKeepsTheMostRelevantRun(t *testing.T) {
	dir, now := t.TempDir(), epoch
	notes := filepath.Join(dir, "notes.txt")
	must(t, os.WriteFile(notes, nil, 0o600))
	run := func(length time.Duration, size int64) string {
		w := mustCreate(t, dir, now, 2*mib)
		must(t, w.Add(using(length/2, size/2), using(length, size)))
		must(t, w.Save(File{Kind: HeapFile, Time: length}, zeros(60<<10)))
		must(t, w.Close(nil))
		if now = now.Add(length + time.Minute); diskUse(t, dir) > 2*mib {
			t.Fatalf("%d bytes", diskUse(t, dir))
		}
		return w.Dir()
	}
	run(30*24*time.Hour, 99*mib) // an older and longer incident must not stand in for it
	relevant := run(2*time.Hour, 99*mib)
	neighbour := mustCreate(t, dir, now, 2*mib)
	var last string
	for i := range 100 {
		last = run(3*time.Second, []int64{10 * mib, 99 * mib}[i%2])
	}
	for _, name := range []string{relevant, last, neighbour.Dir(), notes} {
		if _, err := os.Stat(name); err != nil {
			t.Error(err)
		}
	}
}

func TestLiveRunsShareTheBudget(t *testing.T) {
	dir := t.TempDir()
	for n := 0; ; n++ {
		w, err := Create(dir, Header{Started: epoch}, MinBudget)
		if errors.Is(err, ErrNoRoom) && n >= 4 {
			return
		}
		if err != nil || n > 8 {
			t.Fatalf("run %d: %v", n, err)
		}
		defer w.Close(nil)
	}
}

func TestAStartFollowsARunOnlyOnce(t *testing.T) {
	dir := t.TempDir()
	first := mustCreate(t, dir, epoch, DefaultBudget)
	must(t, first.Add(using(time.Minute, 99*mib)))
	if _, ok := Previous(dir, Header{Program: "app"}); ok {
		t.Error("it follows a run that goes on")
	}
	first.Close(nil)
	if run, ok := Previous(dir, Header{Program: "app"}); !ok || run.Dir != first.Dir() || !run.Died {
		t.Errorf("got %+v, %t", run, ok)
	}
	mustCreate(t, dir, epoch.Add(time.Hour), DefaultBudget)
	for _, program := range []string{"app", "other"} {
		if run, ok := Previous(dir, Header{Program: program}); ok {
			t.Errorf("%s follows %+v", program, run)
		}
	}
}

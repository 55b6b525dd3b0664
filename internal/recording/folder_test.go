package recording

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestARunOutlivesTheClearingOfItsFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows removes no open file")
	}
	dir := t.TempDir()
	w := mustCreate(t, dir, epoch, DefaultBudget)
	must(t, w.Add(using(time.Second, mib)))
	must(t, os.RemoveAll(dir))
	w.nextCheck = time.Time{}
	must(t, w.Add(using(2*time.Second, mib)))
	must(t, w.Save(File{Kind: HeapFile}, zeros(1)))
	if got := mustRead(t, w.Dir()); len(got.Samples) != 2 || got.Program != "app" || !got.Running {
		t.Errorf("got %+v", got)
	}
}

func TestAPersonsFileInARunTakesNoneOfTheBudget(t *testing.T) {
	dir := t.TempDir()
	first := mustCreate(t, dir, epoch, MinBudget)
	must(t, first.Add(using(time.Minute, 99*mib)))
	must(t, first.Close(nil))
	must(t, os.WriteFile(filepath.Join(first.Dir(), "report.html"), make([]byte, 2*MinBudget), 0o600))
	must(t, mustCreate(t, dir, epoch.Add(time.Hour), MinBudget).Save(File{Kind: HeapFile}, zeros(1)))
}

func TestAPipeInPlaceOfATimelineIsRefused(t *testing.T) {
	run := filepath.Join(t.TempDir(), "run-20260102T030405Z-app-1")
	must(t, os.Mkdir(run, 0o700))
	if exec.Command("mkfifo", filepath.Join(run, TimelineFile)).Run() != nil {
		t.Skip("there is no mkfifo")
	}
	runs, _ := Runs(filepath.Dir(run))
	if _, err := ReadRun(run); err == nil || len(runs) != 1 || runs[0].Err == nil {
		t.Errorf("got %v and %+v", err, runs)
	}
}

func TestVeryShortLinesTakeBoundedMemory(t *testing.T) {
	got, err := Read(bytes.NewReader(bytes.Repeat(seal([]byte(collectionTag), 0), 2*maxRecords)))
	if err != nil || len(got.Collections) != maxRecords || !strings.Contains(got.Damage[0], "records is left out") {
		t.Errorf("got %d records, %v, %v", len(got.Collections), got.Damage, err)
	}
}

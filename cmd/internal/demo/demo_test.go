package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
)

// TestMain lets the test binary be the subject, or one that ends at once.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "subject":
		if err := Subject(os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case "nothing":
	default:
		os.Exit(m.Run())
	}
}

// tell runs the demo, and checks that it leaves no file.
func tell(ctx context.Context, t *testing.T, role string) (string, error) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)

	err = Demo{Command: []string{self, role}, Out: out}.Run(ctx)
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	story, _ := os.ReadFile(out.Name())
	return string(story), err
}

func TestTheStoryHoldsWhateverTheUserHasSet(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector's own memory does not fit the limit")
	}
	t.Setenv("GOGC", "10")
	t.Setenv("GOMEMLIMIT", "100MiB")
	t.Setenv("HEADROOM", "off")
	story, err := tell(t.Context(), t, "subject")
	if err != nil || !regexp.MustCompile(`(?s)KILLED.*gc_headroom.*searched +2000 of 2000.*FINISHED`).MatchString(story) {
		t.Errorf("%v:\n%s", err, story)
	}
	// Whether the walk ends before the kill is a matter of timing.
	if strings.Contains(story, "had looked at it") && !regexp.MustCompile(`Held by .*(demo\.index|global used by)`).MatchString(story) {
		t.Errorf("the holder is not named:\n%s", story)
	}
}

func TestARunThatIsNotKilledIsNotToldAsOne(t *testing.T) {
	if story, err := tell(t.Context(), t, "nothing"); err == nil || strings.Contains(story, "KILLED") {
		t.Errorf("%v:\n%s", err, story)
	}
}

func TestAnInterruptEndsIt(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if story, err := tell(ctx, t, "subject"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%v:\n%s", err, story)
	}
}

func TestItRefusesWhereMemoryIsShort(t *testing.T) {
	if err := checkRoom(cgroup.Memory{Limit: 256 << 20, Use: cgroup.Use{Total: 100 << 20}}); err == nil || !strings.Contains(err.Error(), "156 MiB is free") {
		t.Errorf("got %v", err)
	}
	for _, found := range []cgroup.Memory{{}, {Limit: 256 << 20, Use: cgroup.Use{Total: 10 << 20}}} {
		if err := checkRoom(found); err != nil {
			t.Errorf("%+v: %v", found, err)
		}
	}
}

func TestAReaderThatLeavesIsNotTakenForAFailedRun(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	reader, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	reader.Close()
	_, broken := out.WriteString("\n")
	if err := (Demo{Command: []string{self, "subject"}, Out: out}).Run(t.Context()); !errors.Is(err, errors.Unwrap(broken)) {
		t.Errorf("got %v, want %v", err, broken)
	}
}

func TestItDoesWithoutTheUsualFolder(t *testing.T) {
	spare := t.TempDir()
	missing := filepath.Join(spare, "missing")
	if dir, err := makeFolder(missing, spare); err != nil || filepath.Dir(dir) != spare {
		t.Errorf("got %q, %v", dir, err)
	}
	if _, err := makeFolder(missing, missing); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAWrongVerdictGetsACaveat(t *testing.T) {
	right, wrong := diagnose.Finding{Kind: diagnose.GCHeadroom}, diagnose.Finding{Kind: diagnose.HeapGrowth}
	if text := caveat([]diagnose.Finding{right, wrong}); text != "" {
		t.Errorf("got %q", text)
	}
	if caveat(nil) == "" || caveat([]diagnose.Finding{wrong, right}) == "" {
		t.Error("a wrong verdict passes")
	}
}

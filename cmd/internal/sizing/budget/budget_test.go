package budget

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func Example() {
	gate, _ := Open(Options{MaxPeak: 64 << 20, MaxAllocPerRequest: 4096})
	outcome, _ := gate.Judge(Measurement{Figures: map[Name]Figure{
		Peak:            Measured(48<<20, "resident"),
		AllocPerRequest: Missing("the server has no metrics"),
	}})
	fmt.Print(outcome)
	// Output:
	// ok    peak is 48 MiB, within 64 MiB
	// FAIL  allocation a request was not measured: the server has no metrics
}

func judge(t *testing.T, options Options, workload string, peak Figure) Outcome {
	t.Helper()
	gate, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := gate.Judge(Measurement{workload, map[Name]Figure{Peak: peak, AllocPerRequest: Missing("none")}})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestABaselineHoldsWithinItsTolerance(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	if outcome := judge(t, Options{Save: path}, "a", Measured(1000, "resident")); !outcome.Passed || outcome.Saved != path {
		t.Fatalf("got %+v", outcome)
	}
	saved, _ := os.ReadFile(path)
	for _, tc := range []struct {
		workload string
		peak     Figure
		want     string
	}{
		{"a", Measured(1101, "resident"), "1 B above"},
		{"a", Missing("it died"), "not measured: it died"},
		{"a", Figure{}, "not measured"},
		{"a", Measured(1, "go_runtime"), "cannot be compared"},
		{"b", Measured(1, "resident"), "cannot be compared"},
	} {
		outcome := judge(t, Options{Baseline: path, Save: path, Tolerance: 0.1}, tc.workload, tc.peak)
		if outcome.Passed || len(outcome.Checks) != 1 || !strings.Contains(outcome.Checks[0].Text, tc.want) {
			t.Errorf("got %+v, want %s", outcome, tc.want)
		}
	}
	if now, _ := os.ReadFile(path); string(now) != string(saved) {
		t.Errorf("a run that failed replaced the baseline with %s", now)
	}
	os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(string(saved), "\n", "\r\n")), 0o600)
	if outcome := judge(t, Options{Baseline: path, Tolerance: 0.1}, "a", Measured(1100, "resident")); !outcome.Passed || len(outcome.Checks) != 1 {
		t.Errorf("got %+v", outcome)
	}
}

func TestABadBaselineIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		``:                                     "unexpected end",
		`{"name": "other"}`:                    "not written by headroom",
		`{"headroom_baseline":2,"figures":[]}`: "upgrade headroom",
		`{"headroom_baseline":1}`:              "no figures",
		`{"headroom_baseline":1,"figures":{"peak":{"bytes":-1,"basis":"x"}}}`: "needs a size",
	} {
		if _, err := parseBaseline([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSavingLosesNothing(t *testing.T) {
	dir := t.TempDir()
	other := filepath.Join(dir, "main.go")
	os.WriteFile(other, []byte("package main"), 0o600)
	for _, path := range []string{other, dir, filepath.Join(dir, "no", "folder")} {
		if _, err := Open(Options{Save: path}); err == nil {
			t.Errorf("%s would be written", path)
		}
	}
	gate, _ := Open(Options{Save: filepath.Join(dir, "new")})
	outcome, err := gate.Judge(Measurement{})
	if entries, _ := os.ReadDir(dir); err == nil || outcome.Passed || len(entries) != 1 {
		t.Errorf("with no figures: %+v, %v, %v", outcome, err, entries)
	}
}

func FuzzParseBaseline(f *testing.F) {
	f.Add([]byte(`{"headroom_baseline":1,"figures":{"peak":{"bytes":1,"basis":"resident"}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if b, err := parseBaseline(text); err == nil {
			if outcome, _ := (&Gate{baseline: b}).Judge(Measurement{}); outcome.Passed {
				t.Error("nothing was measured, and it passed")
			}
		}
	})
}

package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv/harness"
)

func TestWrongCalls(t *testing.T) {
	for _, arg := range []string{"-workloads=nope", "-scale=0", "-scale=NaN", "-runs=0", "flags"} {
		if err := harness.Run(t.Context(), benchmark, []string{arg}, io.Discard, io.Discard); !errors.Is(err, harness.ErrUsage) {
			t.Errorf("%s: %v", arg, err)
		}
	}
}

func TestAFindingMustMatchInKindAndFunction(t *testing.T) {
	f := cli.Finding{Kind: "alloc_churn"}
	f.Location.Function = "app/work.get"
	if !f.Is("alloc_churn", "") || !f.Is("alloc_churn", "work.get") || f.Is("alloc_churn", "work.put") || f.Is("healthy", "") {
		t.Errorf("%v is judged wrongly", f)
	}
}

func TestKeepTakesSamplesFromLateInTheRun(t *testing.T) {
	dir, out := t.TempDir(), t.TempDir()
	for _, name := range strings.Fields("gc.log inspect.json events.txt status heap-1 heap-2 heap-3 heap-4 heap-5 heap-6 .heap-7") {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := keep(dir, out, "*", ""); err != nil {
		t.Fatal(err)
	}
	var kept []string
	entries, _ := os.ReadDir(out)
	for _, entry := range entries {
		kept = append(kept, entry.Name())
	}
	if !slices.Equal(kept, strings.Fields("events.txt gc.log heap-4 heap-5 inspect.json")) {
		t.Errorf("kept %q", kept)
	}
}

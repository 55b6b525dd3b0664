package main

import (
	"os"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

func TestARunGivesItsFiguresOrFails(t *testing.T) {
	if got := read(testenv.Result{Stdout: `{"Peak RSS": 100}`}); got.Outcome != harness.Finished || got.Figures["Peak RSS"] != 100 {
		t.Errorf("got %+v", got)
	}
	if got := read(testenv.Result{Stdout: "the disk is full"}); got.Outcome != harness.Failed {
		t.Errorf("got %+v", got)
	}
}

func TestTheGuideHasEveryRow(t *testing.T) {
	page, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range experiments {
		for _, r := range e.rows {
			if !strings.Contains(string(page), "| "+r.name+" |") {
				t.Errorf("README.md has no row %q: copy it from go run ./bench/guide", r.name)
			}
		}
	}
}

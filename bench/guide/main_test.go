package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

// inTurn answers with its results, one after the other.
type inTurn struct {
	results []testenv.Result
	next    int
}

func (b *inTurn) Run(context.Context, testenv.Spec) (testenv.Result, error) {
	b.next++
	return b.results[(b.next-1)%len(b.results)], nil
}

func TestAKillIsCountedAndHasNoFigures(t *testing.T) {
	backend := &inTurn{results: []testenv.Result{
		{Stdout: `{"Peak RSS": 100, "Collections": 7}`}, {OOMKilled: true, ExitCode: 137}, {Stdout: `{"Peak RSS": 110, "Collections": 7}`},
	}}
	var out strings.Builder
	if err := measure(t.Context(), &out, backend, "", 3); err != nil {
		t.Fatal(err)
	}
	if want := "| `GOGC=25` | 1 of 3 | 105 (100 to 110) | 7 |"; !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("no row %q in\n%s", want, &out)
	}
}

func TestAFailureIsNotTakenForAKill(t *testing.T) {
	backend := &inTurn{results: []testenv.Result{{ExitCode: 1, Stderr: "the disk is full"}}}
	if err := measure(t.Context(), new(strings.Builder), backend, "", 1); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("got %v", err)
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

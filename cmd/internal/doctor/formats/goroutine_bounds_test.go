package formats

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestGoroutinesWithDistinctStacksAreAllCounted(t *testing.T) {
	var text strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&text, "goroutine %d [select]:\nmain.wait()\n\ta.go:1 +0x1\n", i+2)
		for depth := range 8 {
			fmt.Fprintf(&text, "example.com/app/internal/walk.step()\n\t/src/example.com/app/internal/walk/walk.go:%d +0x1\n", i+depth)
		}
	}
	counted := 0
	for _, g := range ReadText("dump", text.String()).Goroutines[0].Groups {
		counted += g.Count
	}
	if counted != 30_000 {
		t.Errorf("the groups have %d", counted)
	}
}

// The sample was captured with Go 1.27.3: a goroutineleak profile, and then a dump in which three goroutines have labels.
func TestLabelsAfterTheBracketAreLeftOut(t *testing.T) {
	text, err := os.ReadFile("testdata/go1.27-labels.txt")
	if err != nil {
		t.Fatal(err)
	}
	dumps, labelled := ReadText("dump", string(text)).Goroutines, 0
	for _, dump := range dumps {
		for _, g := range dump.Groups {
			if g.State == "chan receive" && g.Stack[0].Function == "main.work" {
				labelled += g.Count
			}
		}
	}
	if all := fmt.Sprint(dumps); labelled != 3 || strings.Contains(all, "hunter2") || strings.Contains(all, "::1") {
		t.Errorf("got %s", all)
	}
}

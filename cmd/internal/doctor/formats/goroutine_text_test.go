package formats

import (
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const goroutineTextSample = "goroutine profile: total 12\n9 @ 0x1 0x2\n# labels: {\"a\":\"b\"}\n#\t0x1\tmain.wait+0x4\t\tapp/main.go:3\n\n"

func TestGoroutineText(t *testing.T) {
	facts, _ := parse(openGoroutineText, goroutineTextSample+"40 @ 0x1\n#  0x1  main.wait+0x4  app/main.go:3\n")
	if d := facts.Goroutines; len(d) != 2 || d[0].Total != 12 || d[1].Total != 40 || d[1].Groups[0].Stack[0] != (evidence.Frame{Function: "main.wait", File: "app/main.go", Line: 3}) {
		t.Errorf("got %+v", d)
	}
	if _, found := parse(openGoroutineText, strings.Replace(goroutineTextSample, "goroutine", "threadcreate", 1)); found {
		t.Error("threads are taken for goroutines")
	}
}

func FuzzGoroutineText(f *testing.F) { fuzzParser(f, openGoroutineText, goroutineTextSample) }

package formats

import (
	"testing"
)

const heapTextSample = "1: 1024 [2: 2048] @ 0x1\n#\t0x1\tmain.keep+0x4\tapp/main.go:3\n"

func TestHeapTextIsScaled(t *testing.T) {
	for header, want := range map[string]int64{
		"": 524800,
		"heap profile: 1: 1024 [2: 2048] @ heap/1048576\n": 524800,
		"heap profile: 1: 1024 [2: 2048] @ heap/2\n":       1024,
	} {
		facts, _ := parse(openHeapText, header+heapTextSample)
		if h := facts.Heaps; len(h) != 1 || h[0].InUse.Value != want || h[0].Sites[0].Stack[0].Function != "main.keep" {
			t.Errorf("after %q got %+v, want %d in use", header, h, want)
		}
	}
}

func FuzzHeapText(f *testing.F) { fuzzParser(f, openHeapText, heapTextSample) }

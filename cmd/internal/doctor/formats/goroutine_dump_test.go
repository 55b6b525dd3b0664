package formats

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func dumpOfOne(id int) string {
	return fmt.Sprintf("goroutine %d gp=0xc000 m=nil [chan send, %d minutes]:\nmain.(*T).send(0x1, {0x2, 0x3})\n"+
		"\tapp/main.go:12 +0x1b fp=0x1 sp=0x2 pc=0x3\ncreated by main.start in goroutine %d\n\tapp/main.go:9 +0x25\n\n", id, id, id+100)
}

func TestDumpGroups(t *testing.T) {
	text := dumpOfOne(1) + "a line of the log\n" + dumpOfOne(7) + dumpOfOne(1) + "goroutine 9 [runn"
	for _, text := range []string{text, strings.ReplaceAll(text, "\t", "    ")} {
		facts, _ := parse(openGoroutineDump, text)
		if len(facts.Goroutines) != 2 || len(facts.Goroutines[0].Groups) != 1 {
			t.Fatalf("want two dumps, got %+v", facts.Goroutines)
		}
		g := facts.Goroutines[0].Groups[0]
		if g.Count != 2 || g.State != "chan send" || g.Minutes != 7 || !g.ManyParents ||
			g.Stack[0] != (evidence.Frame{Function: "main.(*T).send", File: "app/main.go", Line: 12}) || g.CreatedBy != (evidence.Frame{Function: "main.start", File: "app/main.go", Line: 9}) {
			t.Errorf("got %+v", g)
		}
	}
}

func TestDumpSkipsRecoveredPanics(t *testing.T) {
	if facts, found := parse(openGoroutineDump, "goroutine 5 [running]:\nruntime/debug.Stack()\n\tstack.go:1 +0x1\n"); found {
		t.Errorf("got %+v", facts.Goroutines)
	}
}

func BenchmarkDump(b *testing.B) {
	var text strings.Builder
	for id := range 1_000_000 {
		text.WriteString(dumpOfOne(id + 1))
	}
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if total := ReadText("dump", text.String()).Goroutines[0].Total; total != 1_000_000 {
			b.Fatal(total)
		}
	}
}

func FuzzGoroutineDump(f *testing.F) { fuzzParser(f, openGoroutineDump, dumpOfOne(1)+dumpOfOne(2)) }

package formats

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
)

const gctraceSample = "gc 7 @1.250s 3%: 1+20+1 ms clock, 2+4/8/16+2 ms cpu, 40->44->22 MB, 45 MB goal, 1 MB stacks, 0 MB globals, 2 P"

func gctraceNumbered(n int) string {
	return strings.Replace(gctraceSample, "gc 7 @1.", fmt.Sprintf("gc %d @%d.", n, n), 1) + "\n"
}

func TestGCTraceLayouts(t *testing.T) {
	for name, text := range map[string]string{
		"1.18":           gctraceSample,
		"1.5":            "gc 7 @1.250s 3%: 1+5+5+10+1 ms clock, 1+1+0+4/8/16+2 ms cpu, 40->44->22 MB, 45 MB goal, 2 P",
		"1.17":           strings.Replace(gctraceSample, " 1 MB stacks, 0 MB globals,", "", 1),
		"1.26":           strings.Replace(gctraceSample, "3%", "3% (checking for goroutine leaks)", 1),
		"forced":         gctraceSample + " (forced)",
		"unknown prefix": "me@host | " + gctraceSample,
		"wrapped":        strings.Replace(gctraceSample, "->44", "->4\n4", 1),
		"space dropped":  strings.Replace(gctraceSample, "MB goal", "MB\ngoal", 1),
		"torn":           strings.Replace(gctraceSample, " ms cpu", "GET /a->b 200\n ms cpu", 1),
	} {
		facts, found := parse(openGCTrace, text)
		if !found {
			t.Errorf("%s: nothing is found", name)
			continue
		}
		c := facts.Collections[0].Cycles[0]
		if c.Number != 7 || c.Since != 1250*time.Millisecond || c.End != 44<<20 || c.Live != 22<<20 || c.Goal != 45<<20 ||
			c.Clock != 22*time.Millisecond || c.Procs != 2 || c.Forced != (name == "forced") ||
			name != "torn" && (c.CPU != 16*time.Millisecond || c.Assist != 4*time.Millisecond) {
			t.Errorf("%s: got %+v", name, c)
		}
	}
}

func TestGCTraceRestart(t *testing.T) {
	var text string
	for _, n := range []int{1, 2, 3, 4, 1, 2} {
		text += gctraceNumbered(n)
	}
	facts, _ := parse(openGCTrace, text)
	if runs := facts.Collections; len(runs) != 2 || runs[0].Count != 4 || !runs[0].Restarted || runs[1].Restarted {
		t.Errorf("got %+v", runs)
	}
}

func TestGCTraceWriters(t *testing.T) {
	facts := new(evidence.Facts)
	p := openGCTrace(facts)
	for n := range 6 {
		p.line(&unwrap.Line{Text: []byte(strings.TrimSpace(gctraceNumbered(n + 1))), Writer: []string{"a", "b"}[n%2]})
	}
	if p.end(); len(facts.Collections) != 2 || facts.Collections[0].Count != 3 {
		t.Errorf("got %+v", facts.Collections)
	}
}

func TestCycleRunsThinEvenly(t *testing.T) {
	const count = 300_000
	var all cycleRuns
	for n := 1; n <= count; n++ {
		all.add("", evidence.Snapshot{}, evidence.Cycle{Cycle: gctrace.Cycle{Number: n}})
	}
	cycles := all.runs[0].Cycles
	if n := len(cycles); n > cycleMaxKept || cycles[0].Number != 1 || cycles[n-cycleKeptLast].Number != count-cycleKeptLast+1 {
		t.Fatalf("%d are kept, from %d", n, cycles[0].Number)
	}
	for i, c := range cycles[1:] {
		if c.Number-cycles[i].Number > count/100 {
			t.Fatalf("nothing is kept between %d and %d", cycles[i].Number, c.Number)
		}
	}
}

func BenchmarkGCTrace(b *testing.B) {
	var lines []unwrap.Line
	for n := range 10_000 {
		lines = append(lines, unwrap.Line{Text: []byte(strings.TrimSpace(gctraceNumbered(n + 1)))})
	}
	b.SetBytes(int64(len(lines) * len(gctraceSample)))
	for b.Loop() {
		p := openGCTrace(new(evidence.Facts))
		for i := range lines {
			p.line(&lines[i])
		}
	}
}

func FuzzGCTrace(f *testing.F) { fuzzParser(f, openGCTrace, gctraceSample) }

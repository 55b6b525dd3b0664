package record

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
	"github.com/headroom/headroom/internal/recording"
)

var (
	modern = strings.Split("gc |3| @|0.012|s |1|%|: |0.01|+|0.2|+|0.003| ms clock, |0.02|+|0.1|/|0.2|/|0|+|0.006| ms cpu, |"+
		"3|->|4|->|1| MB, |4| MB goal, |0| MB stacks, |0| MB globals, |2| P| (forced)|\n", "|")
	older = strings.Split("gc |3| @|0.012|s |1|%: |0.01|+|0.2|+|0.003| ms clock, |0.02|+|0.1|/|0.2|/|0|+|0.006| ms cpu, |"+
		"3|->|4|->|1| MB, |4| MB goal, |2| P|\n", "|")
)

func sift(writes []string) (passed string, lines []string) {
	s := gctraceFilter{pass: func(text []byte) { passed += string(text) }, line: func(text string) { lines = append(lines, text) }}
	for _, write := range writes {
		s.write([]byte(write))
	}
	s.end()
	return passed, lines
}

func TestGCTraceFilter(t *testing.T) {
	line := strings.Join(modern, "")
	for name, c := range map[string]struct {
		writes []string
		passed string
		lines  int
	}{
		"both forms":             {slices.Concat(modern, []string{"a\n", "GC forced\n"}, older), "a\n", 2},
		"within a prompt":        {slices.Concat([]string{"name: "}, modern, []string{"\n"}), "name: \n", 1},
		"the program's own line": {[]string{line}, line, 0},
		"the program's own gc":   {[]string{"gc ", "5", " times", "\n", "b"}, "gc 5 times\nb", 0},
		"killed within a line":   {slices.Concat(modern[:9], []string{"last words"}), "last words", 0},
		"two programs at once":   {slices.Concat(modern[:9], older, modern[9:]), "", 0},
		// The 77 is taken for the runtime's, so the whole line must be let go.
		"a number in doubt": {slices.Concat(modern[:3], []string{"77"}, modern[3:]), "gc 3 @77" + line[len("gc 3 @"):], 0},
	} {
		if passed, lines := sift(c.writes); passed != c.passed || len(lines) != c.lines {
			t.Errorf("%s: passed %q and found %q", name, passed, lines)
		}
	}
}

func TestGCTraceFilterKeepsTheProgramsOutputWhole(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var writes []string
		own := ""
		for _, word := range slices.Concat(modern, older) {
			for _, write := range rapid.SliceOfN(rapid.StringMatching(`[a-f][a-z0-9 \n]{0,20}`), 0, 2).Draw(t, "own") {
				writes, own = append(writes, write), own+write
			}
			writes = append(writes, word)
		}
		if passed, lines := sift(writes); passed != own || !slices.Equal(lines, []string{strings.Join(modern, ""), strings.Join(older, "")}) {
			t.Fatalf("passed %q of %q, and found %q", passed, own, lines)
		}
	})
}

func FuzzGCTraceFilter(f *testing.F) {
	f.Add(strings.Join(slices.Concat(modern[:9], []string{"X", "7"}, older, modern[9:], []string{"Y"}), "|"))
	f.Fuzz(func(t *testing.T, text string) {
		// No line of the runtime's has these letters.
		marks := func(text string) string {
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r != 'X' && r != 'Y' }), "")
		}
		if passed, _ := sift(strings.Split(text, "|")); marks(passed) != marks(text) {
			t.Errorf("%q passed as %q", text, passed)
		}
	})
}

func TestOnlyTheRecordedProgramsCollectionsCount(t *testing.T) {
	const s = time.Second
	trace := gctraceState{seen: s / 100}
	for _, line := range []struct {
		now, since time.Duration
		number     int
		ours       bool
	}{{5 * s, s, 1, false}, {6 * s, 6 * s, 1, true}, {7 * s, 3 * s, 2, false}, {8 * s, 8 * s, 2, true}, {20 * s, 16 * s, 9, false}, {21 * s, 21 * s, 5, true}} {
		if got := trace.accept(line.now, gctrace.Cycle{Number: line.number, Since: line.since}); got != line.ours {
			t.Errorf("%+v: accepted %v", line, got)
		}
	}
}

func TestTheCollectorsCPUIsAPartOfTheProcesss(t *testing.T) {
	trace := gctraceState{seen: 1}
	trace.accept(time.Second, gctrace.Cycle{Number: 1, Since: time.Second, CPU: time.Second})
	var s recording.Sample
	if trace.fill(&s, 5*time.Second); s.CollectorCPU != time.Second || s.ProgramCPU != 4*time.Second {
		t.Errorf("got %+v", s)
	}
}

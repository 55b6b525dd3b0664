package trial

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

const mib = 1 << 20

func gcLine(number, start, live, goal int) string {
	return fmt.Sprintf("gc %d @0.5s 4%%: 0.02+3.1+0.01 ms clock, 0.5+1/2/4+0.5 ms cpu, %d->%d->%d MB, %d MB goal, 1 MB stacks, 0 MB globals, 2 P\n",
		number, start, max(start+1, live), live, goal)
}

func readLog(text string, echo io.Writer) *errorLog {
	log := &errorLog{echo: echo}
	log.serving.Store(true)
	for line := range strings.Lines(text) {
		log.line([]byte(strings.TrimRight(line, "\r\n")))
	}
	return log
}

func TestTracesArePartedFromTheProgramsWords(t *testing.T) {
	var echo strings.Builder
	log := readLog("init github.com/headroom/headroom/auto @1.2 ms, 0.4 ms clock, 4096 bytes, 12 allocs\nhello @you\n"+
		gcLine(1, 3, 9, 4)+"50% done"+gcLine(2, 18, 19, 20)+
		"gc 3 @0.9s 4%: 0.02+3.1+0.01 ms clock, 0.5+1/2/4+0.5 ms cpu, 20->20->5 MB, 8796093021775 MB goal, 2 P (forced)\r\n", &echo)
	want := tune.Collector{Traced: true, Cycles: 3, CPU: 24 * time.Millisecond, Marked: 38 * mib, MaxLive: 20 * mib, MaxHeap: 20 * mib, MaxFreeGoal: 1 << 48}
	if got := log.collector(); got != want || !log.governor || echo.String() != "hello @you\n50% done\n" {
		t.Errorf("got %+v, governor %t, echo %q\nwant %+v", got, log.governor, &echo, want)
	}
}

func TestTornLinesCountLikeWholeOnes(t *testing.T) {
	got := readLog(gcLine(1, 3, 8, 4)+"gc 1 @0.1s gc 2 @0.4s 3%: 4%: 0.02+0.03\n", io.Discard).collector()
	if got.Cycles != 3 || got.Marked != 30*mib {
		t.Errorf("%+v", got)
	}
}

func TestOnlyAGoalThatWasChosenFreelyCounts(t *testing.T) {
	for name, test := range map[string]struct {
		trace string
		want  int64
	}{
		"doubling":             {gcLine(1, 3, 50, 4) + gcLine(2, 96, 50, 101), 101},
		"thrashing":            {gcLine(1, 3, 50, 4) + gcLine(2, 51, 52, 51), 0},
		"one large allocation": {gcLine(1, 200, 200, 200), 0},
		"two in step":          {gcLine(1, 3, 3, 4) + gcLine(1, 3, 50, 4) + gcLine(2, 90, 90, 90), 0},
		"another process":      {gcLine(1, 3, 2, 4) + gcLine(7, 90, 90, 91), 0},
	} {
		if got := readLog(test.trace, io.Discard).collector().MaxFreeGoal; got != test.want*mib {
			t.Errorf("%s: %d MiB, want %d", name, got/mib, test.want)
		}
	}
}

func TestGrowthShowsAtAnyLength(t *testing.T) {
	for _, cycles := range []int{12, 2500} {
		var leaking, level strings.Builder
		for i := range cycles {
			leaking.WriteString(gcLine(i+1, 1, 20+100*i/cycles, 1))
			level.WriteString(gcLine(i+1, 1, min(20+300*i/cycles, 100)+i%3, 1))
		}
		if !readLog(leaking.String(), io.Discard).collector().Growing || readLog(level.String(), io.Discard).collector().Growing {
			t.Errorf("over %d cycles, growth was misread", cycles)
		}
	}
}

func TestExcerptKeepsThePanicAndIsSafe(t *testing.T) {
	got := readLog("panic: \x1b[2Jboom\n\n"+strings.Repeat("main.f()\n", 50), io.Discard).excerpt()
	if want := append([]string{"panic: ?[2Jboom", "..."}, slices.Repeat([]string{"main.f()"}, tailLines)...); !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func FuzzErrorLog(f *testing.F) {
	f.Add(gcLine(1, 3, 9, 4) + "init os @1 ms, 0 ms clock, 1 bytes, 1 allocs\n")
	f.Fuzz(func(t *testing.T, text string) {
		log := readLog(text, io.Discard)
		if gc := log.collector(); gc.Marked < 0 || gc.CPU < 0 || gc.MaxFreeGoal < 0 || len(log.excerpt()) > tailLines+2 {
			t.Errorf("%+v", gc)
		}
	})
}

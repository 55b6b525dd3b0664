package gctrace

import (
	"testing"
	"time"
)

const sample = "gc 7 @1.250s 3%: 1+20+1 ms clock, 2+4/8/16+2 ms cpu, 40->44->22 MB, 45 MB goal, 1 MB stacks, 3 MB globals, 2 P (forced)"

func TestParse(t *testing.T) {
	want := Cycle{
		Number: 7, Since: 1250 * time.Millisecond, Start: 40 << 20, End: 44 << 20, Live: 22 << 20, Goal: 45 << 20,
		Stacks: 1 << 20, Globals: 3 << 20, Forced: true, Procs: 2,
		Clock: 22 * time.Millisecond, CPU: 16 * time.Millisecond, Assist: 4 * time.Millisecond, IdleCPU: 16 * time.Millisecond,
	}
	line := []byte("me@host 50% done" + sample)
	if got, ok := Parse(line[Index(line):]); !ok || got != want || !HasEnd(line) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, ok := Parse(text[max(Index(text), 0):]); ok && min(c.Live, c.Goal, c.Stacks, c.Globals, int64(c.Since)) < 0 {
			t.Errorf("got %+v", c)
		}
	})
}

package trial

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	tailLines   = 8
	longestLine = 300
	// maxLiveHeaps bounds the history of the live heap, which is thinned out.
	maxLiveHeaps = 1024
)

// The runtime's lines may follow output of the program's that has no newline, or be torn by another process's.
var initLine = regexp.MustCompile(`init (\S+) @[\d.]+ ms, [\d.]+ ms clock, \d+ bytes, \d+ allocs$`)

// An errorLog reads a program's standard error, and parts the runtime's traces from the program's own words.
type errorLog struct {
	echo  io.Writer
	tail  []string
	fatal string // the first line of a panic, which its stacks push out of the tail

	governor  bool
	gc        tune.Collector
	whole     int // cycles whose line was not torn
	last      cycle
	several   bool        // processes have written cycles
	serving   atomic.Bool // set once a server is ready, since every heap grows until then
	liveHeaps []int64     // while serving
	stride    int
}

// A cycle is a line of gctrace. Sizes are in MiB, rounded down.
type cycle struct{ number, start, end, live, goal, roots int64 }

func (l *errorLog) line(text []byte) {
	if own := l.trace(text); len(own) > 0 || len(text) == 0 {
		l.keep(own)
	}
}

// trace takes in what the runtime wrote on a line, and returns the rest.
func (l *errorLog) trace(text []byte) (own []byte) {
	l.governor = l.governor || bytes.Contains(text, []byte("headroom: governing memory"))
	if !bytes.Contains(text, []byte(" @")) {
		return text
	}
	if m := initLine.FindSubmatch(text); m != nil {
		l.gc.Traced = true
		l.governor = l.governor || bytes.HasSuffix(m[1], []byte("/headroom/auto"))
		return text[:len(text)-len(m[0])]
	}
	start := -1 // of the last cycle on the line
	for i := gctrace.Index(text); i >= 0; i = gctrace.Index(text[start+1:]) {
		start += i + 1
		l.gc.Cycles++
	}
	if start < 0 || !gctrace.HasEnd(text) {
		return text
	}
	c, ok := gctrace.Parse(text[start:])
	if !ok || c.Procs == 0 {
		return text
	}
	l.add(cycle{int64(c.Number), c.Start >> 20, c.End >> 20, c.Live >> 20, c.Goal >> 20, (c.Stacks + c.Globals) >> 20})
	l.gc.CPU += c.CPU + c.IdleCPU // the process's CPU time has the marking on idle processors too
	return text[:start]
}

func (l *errorLog) add(c cycle) {
	gc := &l.gc
	gc.Traced = true
	// The extra MiB stands for what is rounded away, and for the cost of a cycle however small.
	gc.Marked += (c.live + c.roots + 1) * bytesize.MiB
	gc.MaxLive = max(gc.MaxLive, (c.live+c.roots)*bytesize.MiB)
	gc.MaxHeap = max(gc.MaxHeap, (c.end+c.roots)*bytesize.MiB)

	if l.several = l.several || c.number != l.last.number+1; l.goalWasUnconstrained(c) {
		gc.MaxFreeGoal = max(gc.MaxFreeGoal, c.goal*bytesize.MiB)
	}
	l.last = c

	if l.whole++; l.serving.Load() {
		l.noteLive(c.live)
	}
}

// goalWasUnconstrained reports whether a cycle's goal was well above the live heap that it was set from.
func (l *errorLog) goalWasUnconstrained(c cycle) bool {
	before := l.last.live + l.last.roots + 1
	if l.several { // The last line may be another process's.
		before = max(before, c.live+c.roots+1)
	}
	// The goal of a cycle that one large allocation began is raised to where the heap then stood.
	jumped := c.goal <= c.start+1 && c.start > 2*before+4
	return c.number == l.last.number+1 && !jumped && c.goal > before+before/10+4
}

func (l *errorLog) noteLive(live int64) {
	if l.whole%(1<<l.stride) == 0 {
		l.liveHeaps = append(l.liveHeaps, live)
	}
	if len(l.liveHeaps) == maxLiveHeaps {
		for i := range maxLiveHeaps / 2 {
			l.liveHeaps[i] = l.liveHeaps[2*i]
		}
		l.liveHeaps, l.stride = l.liveHeaps[:maxLiveHeaps/2], l.stride+1
	}
}

// collector sums up the trace, taking the torn lines to be like the whole ones.
func (l *errorLog) collector() tune.Collector {
	gc := l.gc
	if l.whole == 0 {
		return gc
	}
	scale := float64(gc.Cycles) / float64(l.whole)
	gc.Marked, gc.CPU = int64(float64(gc.Marked)*scale), time.Duration(float64(gc.CPU)*scale)
	if n := len(l.liveHeaps); n >= 4 {
		earlier, latest := slices.Max(l.liveHeaps[:n*3/4]), slices.Min(l.liveHeaps[n-1-n/10:])
		gc.Growing = latest > earlier+earlier/10+2
	}
	return gc
}

func (l *errorLog) keep(text []byte) {
	fmt.Fprintf(l.echo, "%s\n", text)
	if len(bytes.TrimSpace(text)) == 0 {
		return
	}
	line := string(text[:min(len(text), longestLine)])
	if l.fatal == "" && (bytes.HasPrefix(text, []byte("panic: ")) || bytes.HasPrefix(text, []byte("fatal error: "))) {
		l.fatal = line
	}
	l.tail = append(l.tail[max(len(l.tail)-tailLines+1, 0):], line)
}

// excerpt returns the lines that best explain a failure, safe for a terminal.
func (l *errorLog) excerpt() (lines []string) {
	if l.fatal != "" && !slices.Contains(l.tail, l.fatal) {
		lines = []string{tty.Safe(l.fatal), "..."}
	}
	for _, line := range l.tail {
		lines = append(lines, tty.Safe(line))
	}
	return lines
}

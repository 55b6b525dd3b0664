package main

import (
	"fmt"
	"io"
	"maps"
	"sync"
)

// A counter names something that happened.
type counter string

// What was done.
const (
	kills      counter = "planned kills"
	resizes    counter = "resizes"
	fullDisks  counter = "full disks"
	resumed    counter = "resumptions"
	opened     counter = "recordings opened"
	audits     counter = "audits"
	checked    counter = "integrity checks"
	answered   counter = "right answers"
	uploaded   counter = "uploads acknowledged"
	inPieces   counter = "uploads in pieces"
	abandoned  counter = "uploads abandoned"
	downloaded counter = "downloads"
	deleted    counter = "deletions"
	shed       counter = "503s"
	noSpace    counter = "507s"
	cut        counter = "requests cut by a kill"
	sentBytes  counter = "bytes acknowledged"
)

// What must never happen.
const (
	died         counter = "unplanned ends"
	lost         counter = "files lost or changed"
	reappeared   counter = "deleted files that came back"
	halfFile     counter = "files listed that were never sent whole"
	corrupt      counter = "failed integrity checks"
	wrongAnswer  counter = "wrong answers"
	undocumented counter = "undocumented failures"
	stalled      counter = "failures to resume"
	unreadable   counter = "recordings that do not open"
)

// toldFaults bounds the lines for each kind of fault, since one cause may fail every request for an hour.
const toldFaults = 5

// A tally counts for one server.
type tally struct {
	name     string
	progress io.Writer

	mu     sync.Mutex
	counts map[counter]int64
}

func newTally(name string, progress io.Writer) *tally {
	return &tally{name: name, progress: progress, counts: map[counter]int64{}}
}

func (t *tally) add(c counter, n int64) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[c] += n
	return t.counts[c]
}

func (t *tally) count(c counter) { t.add(c, 1) }

func (t *tally) fault(c counter, format string, args ...any) {
	if t.add(c, 1) <= toldFaults {
		fmt.Fprintf(t.progress, "FAULT %s, %s: %s\n", t.name, c, fmt.Sprintf(format, args...))
	}
}

func (t *tally) snapshot() map[counter]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

package main

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
)

// What the share server is given to keep. Lasting files are never deleted, and so go through every later event.
const (
	storedBytes  = 48 * mib
	storedFiles  = 400
	lastingBytes = 16 * mib
	lastingFiles = 150
)

// A file is one upload. Only the request that holds it may change it.
type file struct {
	name    string
	content []byte
	id      string // once the server has told it
	state   fileState
}

type fileState int

const (
	absent    fileState = iota // not sent whole, or refused: it must not be listed
	uncertain                  // a kill cut its upload or its deletion: it may be listed, but only whole
	kept                       // acknowledged: it must be there
	gone                       // deleted: it must not come back
)

func (f *file) hash() string { return fmt.Sprintf("%x", sha256.Sum256(f.content)) }

// A ledger is what the server should hold, by its own answers.
type ledger struct {
	mu      sync.Mutex
	all     map[string]*file // by name
	idle    []*file          // kept, and held by no request
	lasting []*file
}

func (l *ledger) begin(content []byte) *file {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all == nil {
		l.all = map[string]*file{}
	}
	f := &file{name: fmt.Sprintf("file-%d.bin", len(l.all)), content: content}
	l.all[f.name] = f
	return f
}

// keep notes an acknowledgement. The first files are lasting, and then ever fewer.
func (l *ledger) keep(f *file, id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f.id, f.state = id, kept
	if n := len(l.lasting); n < lastingFiles && n*n < len(l.all) && totalSize(l.lasting)+len(f.content) <= lastingBytes {
		l.lasting = append(l.lasting, f)
	} else {
		l.idle = append(l.idle, f)
	}
}

// take returns a file that no other request holds, or nil. With surplus, it does so only while too much is stored.
func (l *ledger) take(random *rand.Rand, surplus bool) *file {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 || surplus && len(l.idle) <= storedFiles && totalSize(l.idle) <= storedBytes {
		return nil
	}
	i := random.IntN(len(l.idle))
	f := l.idle[i]
	l.idle = slices.Delete(l.idle, i, i+1)
	return f
}

func (l *ledger) putBack(f *file) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, f)
}

func totalSize(files []*file) (n int) {
	for _, f := range files {
		n += len(f.content)
	}
	return n
}

// An entry is a file as the server lists it.
type entry struct {
	ID     string `json:"id"`
	Name   string `json:"filename"`
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
}

// reconcile holds the server's list against the ledger, and settles what was uncertain. No request may be in flight.
func (l *ledger) reconcile(listed []entry, t *tally) {
	seen := map[*file]bool{}
	for _, e := range listed {
		f := l.all[e.Name]
		switch {
		case f == nil || f.state == absent || seen[f]:
			t.fault(halfFile, "%+v", e)
		case f.state == gone:
			t.fault(reappeared, "%+v is listed", e)
		case e.Size != len(f.content) || e.SHA256 != f.hash() || f.id != "" && e.ID != f.id:
			kind := lost
			if f.state == uncertain {
				kind = halfFile
			}
			t.fault(kind, "%+v should have %d bytes, and the hash %s", e, len(f.content), f.hash())
		case f.state == uncertain:
			l.keep(f, e.ID)
		}
		seen[f] = true
	}
	for _, f := range l.all {
		switch {
		case seen[f]:
		case f.state == kept:
			t.fault(lost, "%s (%s) is not listed", f.name, f.id)
		case f.state == uncertain && f.id != "":
			f.state = gone
		case f.state == uncertain:
			f.state = absent
		}
	}
}

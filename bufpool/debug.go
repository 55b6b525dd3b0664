package bufpool

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// poison fills released buffers. Text and small numbers hardly ever hold it.
const poison = 0xdb

// A debugger finds misuse for Options.Debug. Its pool uses each header and each piece of memory once.
type debugger struct {
	report func(error)

	mu    sync.Mutex
	out   map[*trace]struct{}
	found []error // not reported yet
}

// A trace is the history of one buffer. It must not point to the block, or a lost one would never be collected.
type trace struct {
	n             int
	got, released string
}

func (t *trace) String() string { return fmt.Sprintf("a buffer of %d bytes from %s", t.n, t.got) }

func newDebugger(report func(error)) *debugger {
	return &debugger{report: report, out: make(map[*trace]struct{})}
}

func (d *debugger) lent(b *block, n int) {
	b.trace = &trace{n: n, got: caller()}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.out[b.trace] = struct{}{}
	runtime.AddCleanup(b, d.collected, b.trace)
}

// released is told of each release, and whether it was the first.
func (d *debugger) released(b *block, first bool) {
	if !first {
		d.note("%v was released at %s, and again at %s", b.trace, b.trace.released, caller())
		return
	}
	b.trace.released = caller()
	for i := range b.data {
		b.data[i] = poison
	}
	d.settle(b.trace)
}

// inspect looks at a released block, as its memory is given up.
func (d *debugger) inspect(b *block) {
	if i := slices.IndexFunc(b.data, func(c byte) bool { return c != poison }); i >= 0 {
		d.note("%v was written to at offset %d after its release at %s", b.trace, i, b.trace.released)
	}
}

func (d *debugger) collected(t *trace) {
	if d.settle(t) {
		d.note("%v was never released", t)
		d.flush()
	}
}

func (d *debugger) closing() {
	d.mu.Lock()
	out := d.out
	d.out = make(map[*trace]struct{})
	d.mu.Unlock()
	for t := range out {
		d.note("%v was not released before Close", t)
	}
}

// settle stops watching a buffer, and reports whether it was still out.
func (d *debugger) settle(t *trace) (wasOut bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, wasOut = d.out[t]
	delete(d.out, t)
	return wasOut
}

func (d *debugger) note(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.found = append(d.found, errors.New("bufpool: "+fmt.Sprintf(format, args...)))
}

// flush reports what has been noted. No lock may be held.
func (d *debugger) flush() {
	d.mu.Lock()
	found := d.found
	d.found = nil
	d.mu.Unlock()
	for _, err := range found {
		d.report(err)
	}
}

// caller returns the line that called into this package.
func caller() string {
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	ours := reflect.TypeFor[Pool]().PkgPath() + "."
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, ours) {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
	}
}

package record

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

// A standing is what keeps a capture from being the cause of a kill.
type standing int

const (
	exposed standing = iota // nothing: the program shares our limit, and may grow at any moment
	guarded                 // it will be paused if it grows, until we have given our memory back
	held                    // it is paused
	apart                   // it is under another limit
)

// A room is the memory under the limit of this process, in bytes.
type room struct {
	limit, free int64
	own         int64 // that this process holds
	others      int64 // of the processes that are neither this one nor the program, and so are never paused
	cache       int64 // the part of free that had files in it when the capture began
}

// nearZone is how much is free when a kill may be moments away. It leaves room for a capture.
func nearZone(limit int64) int64 { return max(limit/10, min(16*bytesize.MiB, limit/5)) }

// ownShare is the part of a limit that is always ours to take, since a program that fits leaves the last 5% free.
func ownShare(limit int64) int64 { return limit / 25 }

// The page cache has the executables. With less of it than their busy parts, the kernel reads them back for ever and kills
// nobody, and a capture cannot even run to give its memory back.
const ownCode, allCode = 5 * bytesize.MiB, 16 * bytesize.MiB

// left returns how much more a capture may take, which is negative if it has too much.
func (m room) left(s standing) int64 {
	const step = 2 * bytesize.MiB // what a process may allocate between two looks
	if s == held {
		return m.free - step - min(m.cache, ownCode) - min(m.others, nearZone(m.limit))
	}
	if s == apart {
		return m.free - step - min(m.cache, ownCode) - m.limit/20
	}
	free := m.free - min(m.cache, allCode)
	always := min(ownShare(m.limit)-m.own, free-step-m.limit/33)
	if s == guarded {
		return max(always, free-nearZone(m.limit))
	}
	return max(always, m.free-m.limit/2)
}

// spill returns how large the tables of a walk may be as files. The kernel takes their pages back before it kills, but it
// takes those of the program too, and tables that are far larger than what is free are too slow.
func (m room) spill(s standing) int64 {
	switch s {
	case held:
		return 2 * m.left(s)
	case apart:
		return 4 * m.left(s)
	case guarded:
		return (m.free - min(m.cache, allCode)) / 4 * 3
	}
	return 0
}

// pinned returns how much of the kernel's cache it may not give back: cgroup v1 counts page tables and threads with it.
func pinned(kernelCache, limit int64) int64 { return min(kernelCache, 2*bytesize.MiB+limit/100) }

// thrashes reports whether so much has been read back that what is free cannot hold what is in use of the files.
func (m room) thrashes(refaulted int64) bool { return refaulted > 8*m.free+64*bytesize.MiB }

// A ration tells one part of a capture how much memory it may take, from moment to moment.
type ration struct {
	*run
	room
	ctx       context.Context // ends with the ration, for work that reads nothing and so never asks
	end       context.CancelCauseFunc
	reader    *cgroup.Reader
	standing  standing
	refaulted int64 // at its start
	swept     int64 // what this process held after it last collected its garbage
	read      time.Time
}

var (
	errTooLong   = errors.New("the pause would have been too long")
	errGaveWay   = errors.New("the program needed the memory")
	errThrashing = errors.New("it was driving files that are in use out of memory")
)

func (r *run) openRation(ctx context.Context, g *gauge, paused bool) (*ration, error) {
	reader, err := cgroup.Open("")
	if err != nil {
		return nil, err
	}
	m, err := reader.Read()
	if err != nil {
		reader.Close()
		return nil, err
	}
	in := r.inspection
	a := &ration{run: r, reader: reader, refaulted: m.Use.Refaulted, room: room{others: max(g.sample.Others-g.self, 0), cache: m.Use.Clean}}
	a.ctx, a.end = context.WithCancelCause(ctx)
	a.take(m)
	in.pause.before.Store(new(a.room))
	switch {
	case paused:
		a.standing = held
	case !r.wraps && !sharesCgroup(g.subject.PID()) && a.limit != g.sample.Limit:
		a.standing = apart
	case g.kills && a.limit == g.sample.Limit && in.pause.guard():
		a.standing = guarded
	}
	return a, nil
}

func sharesCgroup(pid int) bool {
	ours, _ := os.ReadFile(kernel.System.Self().Path("cgroup"))
	theirs, err := os.ReadFile(kernel.System.Proc(pid).Path("cgroup"))
	return err != nil || bytes.Equal(ours, theirs)
}

func (a *ration) close() {
	a.inspection.pause.guarding.Store(false)
	a.inspection.pause.before.Store(nil)
	a.end(nil)
	a.reader.Close()
}

func (a *ration) take(m cgroup.Memory) {
	a.read, a.own = time.Now(), a.inspection.self.Anonymous()
	if a.limit, a.free = m.Limit, m.Limit-m.Use.Total-pinned(m.Use.KernelCache, m.Limit); a.thrashes(m.Use.Refaulted - a.refaulted) {
		a.end(errThrashing)
	}
}

func (a *ration) left() int64 {
	if time.Since(a.read) > time.Millisecond/2 {
		if m, err := a.reader.Read(); err == nil {
			a.take(m)
		} else {
			a.end(err)
		}
	}
	switch {
	case a.ctx.Err() != nil:
		return -1
	case a.standing == guarded && a.inspection.pause.refused.Load():
		return a.room.left(exposed)
	}
	return a.room.left(a.standing)
}

// allow ends the ration if it refuses.
func (a *ration) allow(bytes int64) bool {
	// Under a pause there is time to see whether our own garbage is all that is in the way.
	if bytes > a.left() && a.standing == held && a.ctx.Err() == nil && a.own > a.swept+bytesize.MiB/2 {
		debug.FreeOSMemory()
		a.swept, a.read = a.inspection.self.Anonymous(), time.Time{}
	}
	if bytes > a.left() {
		a.end(a.tooLittle())
	}
	return a.ctx.Err() == nil
}

func (a *ration) tooLittle() error {
	return errors.New("it might not have fitted in the " + bytesize.Format(max(a.free, 0)) + " that was free")
}

// why words a refusal.
func (a *ration) why() error { return cmp.Or(context.Cause(a.ctx), a.tooLittle()) }

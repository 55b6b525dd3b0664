package record

import (
	"bytes"
	"os"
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
}

// nearZone is how much is free when a kill may be moments away. It leaves room for a capture.
func nearZone(limit int64) int64 { return max(limit/10, min(24*bytesize.MiB, limit/4)) }

// left returns how much more a capture may take, which is negative if it has too much.
func (m room) left(s standing) int64 {
	spare := m.free - 3*bytesize.MiB - m.limit/200 // for what is allocated between two looks
	// A program that fits leaves the last 5% of the limit free, and a part of that is always ours to take.
	always := min(m.limit/25-m.own, spare-m.limit/40)
	switch s {
	case apart:
		return spare - m.limit/20
	case held:
		return spare - min(m.others, nearZone(m.limit))
	case guarded:
		return max(always, m.free-nearZone(m.limit))
	}
	return max(always, m.free-m.limit/2)
}

// A ration tells one part of a capture how much memory it may take, from moment to moment.
type ration struct {
	*run
	room
	reader   *cgroup.Reader
	standing standing // but for a pause
	read     time.Time
}

func (r *run) openRation(g *gauge) (*ration, error) {
	reader, err := cgroup.Open("")
	if err != nil {
		return nil, err
	}
	a := &ration{run: r, reader: reader}
	a.others = max(g.sample.Others-g.self, 0)
	a.refresh()
	switch {
	case !r.wraps && !sharesCgroup(g.subject.PID()) && a.limit != g.sample.Limit:
		a.standing = apart
	case g.kills && a.limit == g.sample.Limit && r.inspection.pause.guard():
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
	a.reader.Close()
}

func (a *ration) refresh() {
	a.read, a.own, a.free = time.Now(), a.inspection.self.Anonymous(), 0
	if m, err := a.reader.Read(); err == nil {
		a.limit, a.free = m.Limit, m.Limit-m.Use.Total
	}
}

func (a *ration) left() int64 {
	if time.Since(a.read) > time.Millisecond/2 {
		a.refresh()
	}
	switch paused, overdue := a.inspection.pause.holds(); {
	case overdue || a.ctx.Err() != nil:
		return -1
	case paused:
		return a.room.left(held)
	case a.standing == guarded && a.inspection.pause.refused.Load():
		return a.room.left(exposed)
	}
	return a.room.left(a.standing)
}

func (a *ration) allow(bytes int64) bool { return bytes <= a.left() }

// why words a refusal.
func (a *ration) why() string {
	if _, overdue := a.inspection.pause.holds(); overdue {
		return "the pause would have been too long"
	}
	return "it might not have fitted in the " + bytesize.Format(max(a.free, 0)) + " that was free"
}

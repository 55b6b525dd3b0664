package goruntime

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// The values of g.atomicstatus.
const (
	statusIdle, statusRunnable, statusRunning, statusSyscall, statusWaiting = 0, 1, 2, 3, 4
	statusDead, statusCopying, statusPreempted, statusLeaked, statusExtra   = 6, 8, 9, 10, 11
	statusScan                                                              = 0x1000
)

// maxStack is the runtime's own ceiling.
const maxStack = 2 << 30

// A Crowd is the goroutines that have one state, stack and creator.
type Crowd struct {
	Count      int
	State      string
	Stack      gobin.Stack
	Creator    *gobin.Frame // nil for the main goroutine
	Start      string       // the function that they began in
	StackBytes int64
	Waits
	System bool // they are the runtime's own

	// The rest is there only if pointers were asked for.
	Slots   []Slot   // the live pointers in their frames
	Guesses []Slot   // words that may be pointers, from where there is no map
	Records []uint64 // the addresses of the runtime's records of them: g and sudog
}

// Waits says how long some goroutines have waited, and which started them. The runtime notes that a goroutine waits only
// at a collection, so each time is a lower bound.
type Waits struct {
	Wait, ShortestWait time.Duration // the longest and the shortest
	Waited             int           // how many have waited a minute or more
	Parent             uint64        // the ID of the goroutine that started the first; 0 before Go 1.21
	ManyParents        bool
}

// Add counts more goroutines, which may be the first.
func (w *Waits) Add(more Waits, first bool) {
	if first {
		*w = more
		return
	}
	w.Wait, w.ShortestWait, w.Waited = max(w.Wait, more.Wait), min(w.ShortestWait, more.ShortestWait), w.Waited+more.Waited
	w.ManyParents = w.ManyParents || more.ManyParents || more.Parent != w.Parent
}

// A Slot is a pointer that is outside the heap.
type Slot struct {
	Value uint64
	At    uint64 // its own address, or 0
	// In a frame: the instruction that the function is at, and the offset from its caller's stack pointer.
	PC     uint64
	Offset int64
}

type crowdKey struct {
	status, reason, creator, start uint64
	pcs                            string
}

// Goroutines reads every goroutine, and the pointers that each holds if asked to.
func (r *Runtime) Goroutines(ctx context.Context, pointers bool) ([]*Crowd, error) {
	list := r.pointers(r.allgs, 1, maxGoroutines)
	slices.Sort(list)
	list = slices.Compact(list)
	var crowds []*Crowd
	byKey := map[crowdKey]*Crowd{}
	u := &unwinder{r: r, layouts: map[uint64]*frameLayout{}, records: memory.NewCache(r.mem, 0), pointers: pointers}
	sudogs := memory.NewCache(r.mem, 256<<10)
	reasons, now := r.findWaitReasons(), r.nanotime()
	g, slots := make(memory.Bytes, r.g.size), 0
	for i, addr := range list {
		if i%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// The slots are copied in one step, when their slice grows and when they become roots.
		if i%256 == 0 && !memory.MayTake(r.mem, slots*int(unsafe.Sizeof(Slot{}))/2*3) {
			break
		}
		status, ok := u.read(addr, g)
		if !ok {
			continue
		}
		key := crowdKey{status: status, creator: r.g.creator.in(g), start: r.g.start.in(g), pcs: string(u.pcs)}
		if status == statusWaiting || status == statusLeaked {
			key.reason = r.g.reason.in(g)
		}
		c := byKey[key]
		if c == nil {
			c = r.newCrowd(key, reasons)
			byKey[key], crowds = c, append(crowds, c)
		}
		c.Count++
		c.StackBytes += int64(r.g.high.in(g) - r.g.low.in(g))
		one := Waits{Parent: r.g.parent.in(g)}
		if since := int64(r.g.since.in(g)); since > 0 && now > since && (status == statusWaiting || status == statusSyscall) {
			one.Wait = time.Duration(now - since)
		}
		if one.ShortestWait = one.Wait; one.Wait >= time.Minute {
			one.Waited = 1
		}
		c.Waits.Add(one, c.Count == 1)
		if pointers {
			slots += len(u.slots) + len(u.guesses) + 1
			c.Slots, c.Guesses, c.Records = append(c.Slots, u.slots...), append(c.Guesses, u.guesses...), append(c.Records, addr)
			// A select has one for each case. A sudog that is reused meanwhile could make a cycle.
			for s, first, n := r.g.waiting.in(g), len(c.Records), 0; s != 0 && n < 1<<10 && !slices.Contains(c.Records[first:], s); n++ {
				c.Records, s = append(c.Records, s), r.sudog.next.at(sudogs, s)
			}
		}
	}
	return crowds, nil
}

func (r *Runtime) newCrowd(key crowdKey, reasons uint64) *Crowd {
	c := &Crowd{State: map[uint64]string{
		statusRunnable: "runnable", statusRunning: "running", statusSyscall: "syscall", statusWaiting: "waiting",
		statusCopying: "copystack", statusPreempted: "preempted", statusLeaked: "leaked",
	}[key.status]}
	if at := reasons + key.reason*16; key.reason != 0 {
		if c.State = r.String(r.word(at), min(r.word(at+8), 64)); c.State == "" || reasons == 0 {
			c.State = fmt.Sprint("waiting for reason ", key.reason)
		}
	}
	pcs := memory.Bytes(key.pcs)
	for i := range len(pcs) / 8 {
		for _, call := range r.CallsAt(pcs.Word(i)) {
			if (!call.Wrapper || len(c.Stack) == 0 && len(pcs) <= 16) && call.Function != "runtime.goexit" {
				c.Stack = append(c.Stack, call.Frame)
			}
		}
	}
	if f := r.FuncAt(key.start); f != nil {
		if f = f.Unwrap(); f.Name == "runtime.main" {
			c.Start = "main.main"
		} else {
			c.Start, c.Creator = f.Name, r.FrameAt(key.creator-1)
		}
		if frame := r.FrameAt(f.Start); len(c.Stack) == 0 && frame != nil {
			c.Stack = gobin.Stack{*frame}
		}
	}
	// Those that run finalizers and cleanups are the program's while they are in its code.
	c.System = strings.HasPrefix(c.Start, "runtime.") && c.Start != "runtime.corostart" &&
		!slices.ContainsFunc(c.Stack, func(f gobin.Frame) bool { return r.OriginOf(f) != gobin.Standard })
	return c
}

// findWaitReasons returns the address of waitReasonStrings, or 0.
func (r *Runtime) findWaitReasons() uint64 {
	for _, addr := range r.variables("goroutineheader", "waitReason.String") {
		table := memory.Copy(r.mem, addr, 32*16)
		if table.Word(1) == 0 && r.String(table.Word(2), table.Word(3)) == "GC assist marking" {
			return addr
		}
	}
	return 0
}

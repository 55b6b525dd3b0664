package goruntime

import (
	"reflect"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A field is where a struct of the runtime keeps something. One that this version lacks has no size, and reads as 0.
type field struct{ offset, size uint64 }

func (f field) in(raw memory.Bytes) uint64             { return raw.Uint(f.offset, f.size) }
func (f field) at(c *memory.Cache, base uint64) uint64 { return c.Uint(base+f.offset, f.size) }

// layouts come from the executable's type descriptors.
type layouts struct {
	g struct {
		size                                                      uint64
		low, high, sp, pc, lr, context, syscallSP, syscallPC      field
		status, parent, since, reason, creator, start, m, waiting field
		defers                                                    field
	}
	m     struct{ next, g0, signal field }
	p     struct{ id, free, timers field }
	sudog struct{ next field }
	timer struct {
		f, arg, period field
		stride         uint64 // of the heap of timers, in words
	}
	span struct {
		size                                                                           uint64
		base, pages, freeIndex, count, allocBits, used, class, state, elemSize, extras field
		largeType                                                                      field
	}
	special struct {
		size               uint64
		next, offset, kind field
	}
	hchan struct{ length, capacity, buffer, elemSize, elemType field }
	// sizedLists is whether each list of free goroutines has its own count, as from Go 1.25.
	sizedLists bool
}

// maxStruct bounds the structs that are read whole.
const maxStruct = 2048

// lookup follows a path such as "sched.sp". Only its last step may be a pointer.
func lookup(t *gobin.Type, path string) (offset uint64, _ *gobin.Type) {
	for name := range strings.SplitSeq(path, ".") {
		f := t.Field(name)
		offset, t = offset+f.Offset, f.Type
	}
	return offset, t
}

// readLayouts returns the name of what it could not find, or "".
func (r *Runtime) readLayouts() (missing string) {
	optional := func(t *gobin.Type, paths ...string) field {
		for _, path := range paths {
			if offset, found := lookup(t, path); found != nil {
				return field{offset, min(found.Size, 8)}
			}
		}
		return field{}
	}
	need := func(t *gobin.Type, paths ...string) field {
		f := optional(t, paths...)
		if f.size == 0 && missing == "" {
			missing = t.String() + "." + paths[0]
		}
		return f
	}
	g, p := r.TypeUsedBy("runtime.g", "malg"), r.TypeUsedBy("runtime.p", "procresize")
	span := p.Field("mcache").Type.Elem().Field("alloc").Type.Elem().Elem()
	if g == nil || span == nil || g.Size > maxStruct || span.Size > maxStruct {
		return "the runtime's types"
	}
	l := &r.layouts
	l.g.size, l.g.low, l.g.high = g.Size, need(g, "stack.lo"), need(g, "stack.hi")
	l.g.sp, l.g.pc, l.g.lr, l.g.context = need(g, "sched.sp"), need(g, "sched.pc"), need(g, "sched.lr"), need(g, "sched.ctxt")
	l.g.syscallSP, l.g.syscallPC = need(g, "syscallsp"), need(g, "syscallpc")
	l.g.status, l.g.parent, l.g.since, l.g.reason = need(g, "atomicstatus"), optional(g, "parentGoid"), need(g, "waitsince"), need(g, "waitreason")
	l.g.creator, l.g.start, l.g.m, l.g.waiting = need(g, "gopc"), need(g, "startpc"), need(g, "m"), need(g, "waiting")
	l.g.defers = need(g, "_defer")

	m := g.Field("m").Type.Elem()
	l.m.next, l.m.g0, l.m.signal = need(m, "alllink"), need(m, "g0"), need(m, "gsignal")
	l.sudog.next = need(g.Field("waiting").Type.Elem(), "waitlink")

	l.p.id, l.p.free, l.p.timers = need(p, "id"), optional(p, "gFree.n", "gFree.size"), need(p, "timers.heap", "timers")
	l.sizedLists = optional(p, "gFree.size").size != 0
	timer := g.Field("timer").Type.Elem()
	l.timer.f, l.timer.arg, l.timer.period, l.timer.stride = need(timer, "f"), need(timer, "arg"), need(timer, "period"), 1
	if _, heap := lookup(p, "timers.heap"); heap.Elem().Is(reflect.Struct) { // a timer and when it is due
		l.timer.stride = 2
	}

	s := &l.span
	s.size, s.base, s.pages, s.freeIndex = span.Size, need(span, "startAddr"), need(span, "npages"), need(span, "freeindex")
	s.count, s.allocBits, s.used, s.class = need(span, "nelems"), need(span, "allocBits"), need(span, "allocCount"), need(span, "spanclass")
	s.state, s.elemSize, s.extras, s.largeType = need(span, "state"), need(span, "elemsize"), need(span, "specials"), optional(span, "largeType")
	special := span.Field("specials").Type.Elem()
	l.special.next, l.special.offset, l.special.kind = need(special, "next"), need(special, "offset"), need(special, "kind")
	if special != nil {
		l.special.size = special.Size
	}

	c := r.TypeUsedBy("runtime.hchan", "makechan")
	l.hchan.length, l.hchan.capacity, l.hchan.buffer = optional(c, "qcount"), optional(c, "dataqsiz"), optional(c, "buf")
	l.hchan.elemSize, l.hchan.elemType = optional(c, "elemsize"), optional(c, "elemtype")
	return missing
}

// A Channel is the runtime's hchan.
type Channel struct {
	Length, Capacity uint64
	Buffer           uint64 // its address
	Elem             *gobin.Type
}

// ChannelAt reads the channel at addr, and reports whether that has the shape of one.
func (r *Runtime) ChannelAt(mem *memory.Cache, addr uint64) (Channel, bool) {
	h := &r.hchan
	c := Channel{h.length.at(mem, addr), h.capacity.at(mem, addr), h.buffer.at(mem, addr), r.TypeAt(h.elemType.at(mem, addr))}
	return c, c.Elem != nil && c.Elem.Size == h.elemSize.at(mem, addr) && c.Length <= c.Capacity && c.Buffer != 0
}

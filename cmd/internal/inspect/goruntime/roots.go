package goruntime

import (
	"math/bits"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// Globals returns the pointers in global variables that are not nil, in order of address.
func (r *Runtime) Globals() (slots []Slot, err error) {
	data, bss, ok := r.GlobalMasks()
	if !ok {
		return nil, r.unsupported("the global variables")
	}
	mem := memory.NewCache(r.mem, 16<<10)
	for _, part := range []struct {
		gobin.Range
		mask uint64
	}{{r.Data, data}, {r.BSS, bss}} {
		for i, set := range gobin.ReadMask(r.mem, part.mask, part.Size()/8) {
			for ; set != 0; set &= set - 1 {
				at := part.Start + uint64(i*64+bits.TrailingZeros64(set))*8
				if value := mem.Word(at); value >= lowestHeap && !r.InFile(value) || r.IsVariable(value) {
					slots = append(slots, Slot{Value: value, At: at})
				}
			}
		}
	}
	return slots, nil
}

// Records returns the addresses of the runtime's records of processors and threads. They are heap objects that link
// to each other and to every timer, so whatever points to one would seem to hold them all.
func (r *Runtime) Records() []uint64 {
	records := r.pointers(r.allp, 1, maxProcessors)
	mem, seen := memory.NewCache(r.mem, 64<<10), map[uint64]bool{}
	for _, variable := range r.variables("mcommoninit") { // allm is among them
		// A thread's g0 points back to it.
		for m := mem.Word(variable); m != 0 && !seen[m] && len(seen) < maxThreads && r.g.m.at(mem, r.m.g0.at(mem, m)) == m; m = r.m.next.at(mem, m) {
			seen[m] = true
			records = append(records, m, r.m.g0.at(mem, m), r.m.signal.at(mem, m))
		}
	}
	return records
}

// Timers are the pending timers that do the same thing.
type Timers struct {
	Func     *gobin.Func // what they call: the function given to time.AfterFunc, or else the runtime's or package time's
	Periodic bool
	Records  []uint64 // their addresses
}

// Timers reads the timers of every processor.
func (r *Runtime) Timers() (groups []*Timers) {
	var records []uint64
	for _, p := range r.pointers(r.allp, 1, maxProcessors) {
		if len(records) < maxGoroutines {
			records = append(records, r.pointers(p+r.p.timers.offset, r.timer.stride, maxGoroutines)...)
		}
	}
	slices.Sort(records)
	type key struct {
		code     uint64
		periodic bool
	}
	byKey, afterFunc := map[key]*Timers{}, map[uint64]bool{}
	mem := memory.NewCache(r.mem, 256<<10)
	for _, t := range slices.Compact(records) {
		k := key{mem.Word(r.timer.f.at(mem, t)), r.timer.period.at(mem, t) != 0}
		if !r.Text.Has(k.code) {
			continue
		}
		after, ok := afterFunc[k.code]
		if !ok {
			f := r.FuncAt(k.code)
			after = f != nil && f.Name == "time.goFunc"
			afterFunc[k.code] = after
		}
		if code := mem.Word(mem.Word(t + r.timer.arg.offset + 8)); after && r.Text.Has(code) {
			k.code = code
		}
		group := byKey[k]
		if group == nil {
			group = &Timers{Func: r.FuncAt(k.code), Periodic: k.periodic}
			byKey[k], groups = group, append(groups, group)
		}
		group.Records = append(group.Records, t)
	}
	return groups
}

// Finalizers are the finalizers and cleanups that call one function.
type Finalizers struct {
	Func     *gobin.Func // nil for the handles of weak pointers
	Cleanups bool        // they are from runtime.AddCleanup
	Count    int
	Slots    []Slot // the objects that await a finalizer, the functions, and the arguments of cleanups
}

// A Sample is an object that the allocation profile has sampled.
type Sample struct{ Addr, Bucket uint64 }

// Specials reads the records that the runtime attaches to objects. The numbers of their kinds change with the version,
// so each is told by what follows its head: a bucket, a function, or a weak pointer's handle. profile may be nil.
func (h *Heap) Specials(spans []Span, profile *Profile) (finalizers []*Finalizers, samples []Sample) {
	mem, l := memory.NewCache(h.mem, 256<<10), &h.special
	byCode := map[uint64]*Finalizers{}
	keep := func(code uint64, values ...uint64) *Finalizers {
		group := byCode[code]
		if group == nil {
			group = &Finalizers{Func: h.FuncAt(code)}
			byCode[code], finalizers = group, append(finalizers, group)
		}
		group.Count++
		for _, value := range values {
			group.Slots = append(group.Slots, Slot{Value: value})
		}
		return group
	}
	const maxPerObject, maxAll = 64, 1 << 26
	all := 0
	for i := range spans {
		s := &spans[i]
		// They are in order of offset, which also shows if one was freed and reused while we read.
		last := uint64(0)
		for at, n := s.specials, 0; at != 0 && n < int(s.Count)*maxPerObject && all < maxAll; at, n = l.next.at(mem, at), n+1 {
			offset := l.offset.at(mem, at)
			if all++; offset < last || offset >= uint64(s.Count)*s.Size {
				break
			}
			last = offset
			addr, first := s.Base+offset, mem.Word(at+l.size)
			second, third := mem.Word(at+l.size+8), mem.Word(at+l.size+16)
			switch code := mem.Word(first); {
			case first == 0:
			case h.Text.Has(code) && h.Text.Has(mem.Word(second)) && h.Minor >= 26: // a cleanup: an adapter, a function and its argument
				keep(mem.Word(second), second, third).Cleanups = true
			case h.Text.Has(code) && h.TypeAt(mem.Word(at+l.size+24)) != nil: // a finalizer, with the type of its object
				keep(code, first, addr)
			case h.Text.Has(code): // a cleanup as one closure
				keep(code, first).Cleanups = true
			case code == addr:
				keep(0, first)
			case profile != nil && profile.isBucket(first):
				samples = append(samples, Sample{addr, first})
			}
		}
	}
	return finalizers, samples
}

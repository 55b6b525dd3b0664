package goruntime

import (
	"encoding/binary"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

const (
	// maxFrames is how much of a stack is kept to show. Pointers are taken from all of it.
	maxFrames = 256
	// maxStackRead bounds the copy of one stack. Frames beyond it, in a runaway recursion, are left out.
	maxStackRead = 64 << 20
	// lowestHeap is below any heap address, and above the small integers that fill a stack.
	lowestHeap = 1 << 32
)

// An unwinder walks one goroutine's stack at a time.
type unwinder struct {
	r        *Runtime
	layouts  map[uint64]*frameLayout // by PC; nil where there is none
	records  *memory.Cache           // of one block, which has several goroutines
	pointers bool

	stack   memory.Bytes
	base    uint64 // the address of stack
	objects []stackObject
	inward  []uint64 // pointers into the stack itself

	// The result.
	pcs            []byte // a word for each frame: an address within the instruction that it is at
	slots, guesses []Slot
}

type frameLayout struct {
	gobin.FrameLayout
	interrupts bool // its caller was stopped by a signal at any instruction, and did not call it
	entry      bool // the function has yet to begin
}

type stackObject struct {
	*gobin.StackObject
	addr, pc, caller uint64
	live             bool
}

// read reads the g at addr into g, and unwinds its stack. It reports false for one that is not in use.
func (u *unwinder) read(addr uint64, g memory.Bytes) (status uint64, ok bool) {
	l := &u.r.g
	for try := 0; ; try++ {
		u.pcs, u.slots, u.guesses, u.objects, u.inward = u.pcs[:0], u.slots[:0], u.guesses[:0], u.objects[:0], u.inward[:0]
		var source memory.Reader = u.records
		if try > 0 {
			source = u.r.mem
		}
		whole := memory.Fill(source, addr, g)
		status = l.status.in(g) &^ statusScan
		low, high := l.low.in(g), l.high.in(g)
		if !whole || status == statusIdle || status == statusDead || status >= statusExtra || low >= high || high-low > maxStack {
			return 0, false
		}
		sp, pc := l.sp.in(g), l.pc.in(g)
		if l.syscallSP.in(g) != 0 {
			sp, pc = l.syscallSP.in(g), l.syscallPC.in(g)
		}
		if status == statusRunning || status == statusCopying || sp < low || sp > high || try == 2 {
			// Its stack pointer is in a register, so any of its stack may be in use.
			if u.pointers {
				u.load(high-min(high-low, maxStackRead), high)
				u.guess(u.base, high)
			}
			return status, true
		}
		u.load(sp, min(high, sp+maxStackRead))
		u.keep(Slot{Value: l.context.in(g)})
		u.keep(Slot{Value: l.defers.in(g)})
		if u.unwind(sp, pc, l.lr.in(g)) || high-sp > maxStackRead {
			u.traceObjects()
			return status, true
		}
		// It ran while we read.
	}
}

func (u *unwinder) load(from, to uint64) {
	u.stack, u.base = slices.Grow(u.stack[:0], int(to-from))[:to-from], from
	memory.Fill(u.r.mem, from, u.stack)
}

func (u *unwinder) at(addr uint64) uint64 { return u.stack.Uint(addr-u.base, 8) }

func (u *unwinder) layoutAt(pc uint64) *frameLayout {
	layout, ok := u.layouts[pc]
	if ok || !u.r.Text.Has(pc) {
		return layout
	}
	if f := u.r.FuncAt(pc); f != nil {
		if found, ok := f.LayoutAt(pc); ok {
			layout = &frameLayout{found, f.Name == "runtime.asyncPreempt" || f.Name == "runtime.sigpanic" || f.Name == "runtime.debugCallV2", pc == f.Start}
		}
	}
	u.layouts[pc] = layout
	return layout
}

// unwind reports whether it reached the outermost frame.
func (u *unwinder) unwind(sp, pc, lr uint64) bool {
	interrupted := false
	for depth := 0; sp-u.base <= uint64(len(u.stack)) && depth <= len(u.stack)/8+1; depth++ {
		layout := u.layoutAt(pc)
		if layout == nil {
			return false
		}
		caller, within := sp+layout.Size, pc-1
		if interrupted || layout.entry {
			within = pc
		}
		if depth < maxFrames {
			u.pcs = binary.LittleEndian.AppendUint64(u.pcs, within)
		}
		if layout.Outermost {
			return true
		}
		if u.pointers {
			u.scan(layout, sp, within, interrupted)
		}
		switch {
		case !u.r.ARM64:
			pc = u.at(caller - 8)
		case layout.Size == 0: // a leaf, or a function that has yet to save its link register
			pc = lr
		default:
			pc = u.at(sp)
		}
		sp, lr, interrupted = caller, 0, layout.interrupts
		if interrupted && u.r.ARM64 { // the signal handler pushed the link register
			sp, lr = sp+16, u.at(sp)
		}
	}
	return false
}

func (u *unwinder) scan(layout *frameLayout, sp, pc uint64, interrupted bool) {
	caller := sp + layout.Size
	if interrupted || layout.interrupts || !layout.Exact {
		const spilledArguments = 128
		u.guess(sp, caller+spilledArguments)
		return
	}
	for _, offset := range layout.Pointers {
		u.keep(Slot{u.at(sp + offset), sp + offset, pc, int64(sp + offset - caller)})
	}
	for i := range layout.Objects {
		if len(u.objects) < len(u.stack)/8 { // they do not overlap
			u.objects = append(u.objects, stackObject{StackObject: &layout.Objects[i], addr: sp + layout.Objects[i].Offset, pc: pc, caller: caller})
		}
	}
}

func (u *unwinder) keep(s Slot) {
	switch {
	case !u.pointers || len(u.slots)+len(u.inward) > len(u.stack)/4+2:
	case s.Value-u.base < uint64(len(u.stack)):
		u.inward = append(u.inward, s.Value)
	case s.Value >= lowestHeap:
		u.slots = append(u.slots, s)
	}
}

func (u *unwinder) guess(from, to uint64) {
	for addr := from; addr < min(to, u.base+uint64(len(u.stack))); addr += 8 {
		if value := u.at(addr); value-u.base < uint64(len(u.stack)) {
			u.inward = append(u.inward, value)
		} else if value >= lowestHeap && value < 1<<48 {
			u.guesses = append(u.guesses, Slot{Value: value, At: addr})
		}
	}
}

// traceObjects scans the stack objects that a live pointer leads to. They are in order of address.
func (u *unwinder) traceObjects() {
	for len(u.inward) > 0 {
		addr := u.inward[len(u.inward)-1]
		u.inward = u.inward[:len(u.inward)-1]
		i, found := slices.BinarySearchFunc(u.objects, addr, func(o stackObject, addr uint64) int {
			switch {
			case addr < o.addr:
				return 1
			case addr-o.addr >= o.Size:
				return -1
			}
			return 0
		})
		if !found || u.objects[i].live {
			continue
		}
		o := &u.objects[i]
		o.live = true
		for _, offset := range o.Pointers {
			at := o.addr + offset
			u.keep(Slot{u.at(at), at, o.pc, int64(at - o.caller)})
		}
	}
}

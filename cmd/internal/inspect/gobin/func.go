package gobin

import (
	"bytes"
	"encoding/binary"
	"sort"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A Func is an entry of the runtime's table of functions. debug/gosym reads that table too, but all of it at once, and
// not the inlining, frame sizes or pointer maps.
type Func struct {
	Range
	Name string

	b      *Binary
	record uint64 // the runtime's _func
	kind   uint8  // its funcID
	flags  uint8
	tables uint64 // the offsets of its pcdata, and then of its funcdata
	pcData uint64 // how many
	data   uint64
}

// Offsets in _func.
const (
	funcName, funcArgs, funcSP, funcFile, funcLine, funcPCData, funcUnit = 4, 8, 16, 20, 24, 28, 32
)

// Indexes of pcdata and funcdata.
const (
	pcStackMap, pcInlineIndex                                                = 1, 2
	dataArgs, dataLocals, dataObjects, dataInline, dataOpenDefers, dataWraps = 0, 1, 2, 3, 4, 7
)

const maxInlining = 100

func (b *Binary) u32(addr uint64) uint64 { return b.Constants.Uint(addr, 4) }

func (b *Binary) entryOf(i int) uint64  { return b.Text.Start + b.u32(b.funcIndex+uint64(i)*8) }
func (b *Binary) recordOf(i int) uint64 { return b.funcTables + b.u32(b.funcIndex+uint64(i)*8+4) }
func (b *Binary) nameOf(i int) uint64   { return b.funcNames + b.u32(b.recordOf(i)+funcName) }

// FuncAt returns the function that holds pc, or nil.
func (b *Binary) FuncAt(pc uint64) *Func {
	if !b.Text.Has(pc) {
		return nil
	}
	i := sort.Search(b.funcCount, func(i int) bool { return b.entryOf(i+1) > pc })
	if i == b.funcCount || b.entryOf(i) > pc {
		return nil
	}
	return b.funcNumber(i)
}

func (b *Binary) funcNumber(i int) *Func {
	entry := b.entryOf(i)
	if f := b.funcs[entry]; f != nil {
		return f
	}
	f := &Func{Range: Range{entry, max(entry, b.entryOf(i+1))}, Name: b.cachedName(b.nameOf(i)), b: b, record: b.recordOf(i)}
	tail := f.record + 36
	if b.Minor >= 20 { // startLine
		tail += 4
	}
	packed := b.u32(tail)
	f.kind, f.flags, f.data = uint8(packed), uint8(packed>>8), packed>>24
	f.tables, f.pcData = tail+4, b.u32(f.record+funcPCData)
	b.funcs[entry] = f
	return f
}

// cString returns the text that ends with a zero byte.
func (b *Binary) cString(addr uint64) string {
	if end := bytes.IndexByte(b.Constants.Rest(addr), 0); end >= 0 {
		return b.String(addr, uint64(end))
	}
	text, _, _ := bytes.Cut(memory.Copy(b.Constants, addr, maxName), []byte{0})
	return b.String(addr, uint64(len(text)))
}

func (b *Binary) cachedName(addr uint64) string {
	name, ok := b.names[addr]
	if !ok {
		name = b.cString(addr)
		b.names[addr] = name
	}
	return name
}

// RuntimeFunc returns the function of package runtime with a name such as "gcStart", or nil.
func (b *Binary) RuntimeFunc(name string) *Func {
	if b.runtime == nil {
		b.runtime = map[string]int{}
		const gap = 1000 // the linker keeps a package together, near the start for this one
		for i, last := 0, 20*gap; i < b.funcCount && i < last+gap; i++ {
			if rest, ok := strings.CutPrefix(b.cString(b.nameOf(i)), "runtime."); ok {
				if _, wrapped := b.runtime[rest]; !wrapped { // a wrapper for assembly comes later, by the same name
					b.runtime[rest] = i
				}
				if len(b.runtime) > 200 {
					last = i
				}
			}
		}
	}
	if i, ok := b.runtime[name]; ok {
		return b.funcNumber(i)
	}
	return nil
}

// value looks pc up in a table of runs, each a change of value and a length. It returns -1 if pc is in none.
func (f *Func) value(table, pc uint64) int32 {
	if table == 0 {
		return -1
	}
	quantum := uint64(1)
	if f.b.ARM64 {
		quantum = 4
	}
	at := f.b.pcTables + table
	var rest []byte
	var spill [binary.MaxVarintLen32]byte
	next := func() uint64 {
		if len(rest) < len(spill) {
			if rest = f.b.Constants.Rest(at); len(rest) < len(spill) {
				rest = spill[:f.b.Constants.Read(at, spill[:])]
			}
		}
		v, n := binary.Uvarint(rest)
		n = max(n, 0)
		at, rest = at+uint64(n), rest[n:]
		return v
	}
	value, end := int32(-1), f.Start
	for runs := range 1 << 20 {
		change := uint32(next())
		if change == 0 && runs > 0 {
			break
		}
		value += int32(-(change & 1) ^ (change >> 1))
		if end += next() * quantum; pc < end {
			return value
		}
	}
	return -1
}

func (f *Func) pcValue(index, pc uint64) int32 {
	if index >= f.pcData {
		return -1
	}
	return f.value(f.b.u32(f.tables+index*4), pc)
}

func (f *Func) funcData(index uint64) uint64 {
	offset := f.b.u32(f.tables + (f.pcData+index)*4)
	if index >= f.data || offset == 1<<32-1 {
		return 0
	}
	return f.b.funcData + offset
}

// A Call is a frame with what a traceback needs to know of it.
type Call struct {
	Frame
	Wrapper bool // made by the compiler, and left out of tracebacks
}

// CallsAt returns the calls that are under way at an instruction: those that were inlined, innermost first, and then
// the function's own. For a return address, pass one less.
func (b *Binary) CallsAt(pc uint64) []Call {
	f := b.FuncAt(pc)
	if f == nil {
		return nil
	}
	size, kind, name, parent := uint64(16), uint64(0), uint64(4), uint64(8) // of inlinedCall
	if b.Minor < 20 {
		size, kind, name, parent = 20, 2, 12, 16
	}
	var calls []Call
	for tree := f.funcData(dataInline); tree != 0 && len(calls) < maxInlining; {
		index := f.pcValue(pcInlineIndex, pc)
		if index < 0 {
			break
		}
		at := tree + uint64(index)*size
		calls = append(calls, f.call(b.cachedName(b.funcNames+b.u32(at+name)), uint8(b.Constants.Uint(at+kind, 1)), pc))
		pc = f.Start + b.u32(at+parent)
	}
	return append(calls, f.call(f.Name, f.kind, pc))
}

func (f *Func) call(name string, kind uint8, pc uint64) Call {
	b := f.b
	// The runtime prints a generic function without its type arguments.
	if open, end := strings.IndexByte(name, '['), strings.LastIndexByte(name, ']'); open >= 0 && end > open {
		name = name[:open] + "[...]" + name[end+1:]
	}
	call := Call{Frame: Frame{Function: name, Line: int(max(0, f.value(b.u32(f.record+funcLine), pc)))}}
	if file := f.value(b.u32(f.record+funcFile), pc); file >= 0 {
		call.File = b.cachedName(b.files + b.u32(b.units+(b.u32(f.record+funcUnit)+uint64(file))*4))
	}
	// The number for a wrapper changes with the version, and deferreturn always has it.
	model := b.RuntimeFunc("deferreturn")
	call.Wrapper = model != nil && kind != 0 && kind == model.kind
	return call
}

// FrameAt returns the innermost call at an instruction, or nil.
func (b *Binary) FrameAt(pc uint64) *Frame {
	if calls := b.CallsAt(pc); len(calls) > 0 {
		return &calls[0].Frame
	}
	return nil
}

// StackAt returns the calls at an instruction.
func (b *Binary) StackAt(pc uint64) (stack Stack) {
	for _, call := range b.CallsAt(pc) {
		stack = append(stack, call.Frame)
	}
	return stack
}

// Unwrap returns the function that the wrapper of a go or defer statement calls, or else f.
func (f *Func) Unwrap() *Func {
	if at := f.funcData(dataWraps); at != 0 {
		if wrapped := f.b.FuncAt(f.b.Text.Start + f.b.u32(at)); wrapped != nil {
			return wrapped
		}
	}
	return f
}

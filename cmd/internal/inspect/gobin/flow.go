package gobin

import (
	"sort"
	"strings"
)

// An Operand says where a function got a value, such as s.store.orders: add the first offset to the base, and then for
// each load read the word there and add the next.
type Operand struct {
	At      uint64 // the address of a [Static], or the call of a [Result]
	Offsets [maxLoads + 1]int32
	Base    Base
	Number  uint8 // of the word, among the parameters or the results
	Loads   uint8
	Indexed bool // an index was left out on the way
}

// A Base is what an operand starts from.
type Base uint8

// The bases.
const (
	Unknown Base = iota
	Static
	Parameter
	Closure // the function's own
	Result
	StackPointer
)

const maxLoads = 4

// Plus returns the operand with an offset added.
func (o Operand) Plus(offset int32) Operand {
	o.Offsets[o.Loads] += offset
	return o
}

// Load returns the word that the operand points to.
func (o Operand) Load() Operand {
	if o.Loads == maxLoads { // the end of the way says the most
		copy(o.Offsets[:], o.Offsets[1:])
		o.Offsets[maxLoads] = 0
		return Operand{Offsets: o.Offsets, Loads: maxLoads, Indexed: o.Indexed}
	}
	o.Loads++
	return o
}

// From returns the operand with another in place of its base.
func (o Operand) From(base Operand) Operand {
	base = base.Plus(o.Offsets[0])
	for _, offset := range o.Offsets[1 : o.Loads+1] {
		base = base.Load().Plus(offset)
	}
	base.Indexed = base.Indexed || o.Indexed
	return base
}

// A CallSite is a call with the first words of its arguments.
type CallSite struct {
	Target    uint64
	Arguments [5]Operand
}

// A Flow says where a function's values come from. Where paths meet, it keeps the values of one, so an operand is one
// that the code may have, and not all of them.
type Flow struct {
	Calls  map[uint64]*CallSite // the direct ones, by their address
	Stored map[Operand]Operand  // in what calls returned, by the address

	f         *Func
	code      []instruction
	arguments [len(argumentsAMD64)]register
	closure   register
}

// A machine has the operands in the registers and the frame, at an instruction.
type machine struct {
	next      int
	registers [registers]Operand
	frame     *spill
	marked    bool // by the visitor. An instruction is visited once with the mark, and once without.
}

// A spill is a word that was stored in the frame. Paths share those from before they parted.
type spill struct {
	offset  int32
	value   Operand
	earlier *spill
}

// maxSpills bounds how many stores ago a word can have been put in the frame.
const maxSpills = 512

func (s *spill) at(offset int32) Operand {
	for i := 0; s != nil && i < maxSpills; i, s = i+1, s.earlier {
		if s.offset == offset {
			return s.value
		}
	}
	return Operand{}
}

// Flow decodes the function and follows its values.
func (f *Func) Flow() *Flow {
	flow := &Flow{Calls: map[uint64]*CallSite{}, Stored: map[Operand]Operand{}, f: f}
	if f.b.ARM64 {
		flow.code, flow.arguments, flow.closure = decodeARM64(f.code(), f.Start), argumentsARM64, closureARM64
	} else {
		flow.code, flow.arguments, flow.closure = decodeAMD64(f.code(), f.Start), argumentsAMD64, closureAMD64
	}
	var m machine
	for i, r := range flow.arguments {
		m.registers[r] = Operand{Base: Parameter, Number: uint8(i)}
	}
	m.registers[flow.closure] = Operand{Base: Closure}
	var atSwitch *spill
	seen := make([][2]bool, len(flow.code))
	visit := func(in instruction, m *machine) bool {
		switch at := m.address(in); {
		case in.op == opCall && in.target != 0:
			site := &CallSite{Target: in.target}
			for i := range site.Arguments {
				site.Arguments[i] = m.registers[flow.arguments[i]]
			}
			flow.Calls[in.pc] = site
		case in.op == opStore && at.Base == Result && at.Loads == 0 && in.reg != noRegister:
			flow.Stored[at] = m.registers[in.reg]
		case in.op == opStop && atSwitch == nil:
			atSwitch = m.frame
		}
		return true
	}
	flow.walk(m, seen, visit)
	for i := range flow.code { // the cases of a switch, which a table leads to
		if !seen[i][0] && atSwitch != nil {
			flow.walk(machine{next: i, frame: atSwitch}, seen, visit)
		}
	}
	return flow
}

func (m *machine) address(in instruction) Operand {
	o := m.registers[in.base]
	switch in.base {
	case absolute:
		o = Operand{Base: Static, At: in.target}
	case stackPointer:
		o = Operand{Base: StackPointer}
	}
	o.Indexed = o.Indexed || in.indexed
	return o.Plus(in.offset)
}

func (flow *Flow) index(pc uint64) int {
	if flow.f == nil || !flow.f.Has(pc) {
		return len(flow.code)
	}
	return sort.Search(len(flow.code), func(i int) bool { return flow.code[i].pc >= pc })
}

// walk visits the instructions that a machine can reach, each before it runs. A path ends where visit returns false.
func (flow *Flow) walk(start machine, seen [][2]bool, visit func(instruction, *machine) bool) {
	for todo := []machine{start}; len(todo) > 0; {
		m := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		for m.next < len(flow.code) {
			in, visited := flow.code[m.next], &seen[m.next][0]
			if m.marked {
				visited = &seen[m.next][1]
			}
			if *visited {
				break
			}
			if *visited = true; !visit(in, &m) {
				break
			}
			if in.op == opBranch {
				other := m
				other.next = flow.index(in.target)
				todo = append(todo, other)
			}
			flow.step(in, &m)
		}
	}
}

func (flow *Flow) step(in instruction, m *machine) {
	m.next++
	at := m.address(in)
	inFrame := at.Base == StackPointer && at.Loads == 0
	switch in.op {
	case opOther:
		m.registers[in.reg] = Operand{}
	case opMove:
		m.registers[in.reg] = at
	case opLoad:
		if m.registers[in.reg] = at.Load(); inFrame {
			m.registers[in.reg] = m.frame.at(at.Offsets[0])
		}
	case opStore:
		if value := m.registers[in.reg]; inFrame && value != m.frame.at(at.Offsets[0]) {
			m.frame = &spill{at.Offsets[0], value, m.frame}
		}
	case opJump:
		m.next = flow.index(in.target)
	case opReturn, opStop:
		m.next = len(flow.code)
	case opCall:
		switch name := flow.callee(in); {
		case keepsRegisters(name):
		case strings.HasPrefix(name, "runtime.panic") || strings.HasPrefix(name, "runtime.goPanic") || name == "runtime.gopanic":
			m.next = len(flow.code)
		default:
			m.registers = [registers]Operand{}
			for i, r := range flow.arguments {
				m.registers[r] = Operand{Base: Result, At: in.pc, Number: uint8(i)}
			}
		}
	}
	m.registers[noRegister] = Operand{}
}

func (flow *Flow) callee(in instruction) string {
	if f := flow.f.b.FuncAt(in.target); f != nil {
		return f.Name
	}
	return ""
}

func keepsRegisters(function string) bool {
	return strings.Contains(function, "gcWriteBarrier") || strings.HasPrefix(function, "runtime.duff")
}

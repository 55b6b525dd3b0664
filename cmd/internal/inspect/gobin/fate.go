package gobin

import (
	"slices"
	"strings"
)

// A Resource is something that a call returns and its caller must release, such as a cancel function or a response.
type Resource struct {
	Result uint8 // the word of the results
	// Field, if above 0, is the offset of the interface in it that must be used. A path that reads no other field may be
	// that of an error, and does not count.
	Field    int32
	Captured bool // it is released by a closure that the caller makes of it
}

// A Fate is what a function does with a resource.
type Fate int

// The fates. A later one on any path decides.
const (
	Called   Fate = iota // it is a function, which every path calls
	Escapes              // it is stored or passed on, so that the function alone does not tell
	Returned             // so that it is the caller's to release
	Dropped              // some path returns without having released it
	Ignored              // no path so much as reads it
)

// Fate follows the resource that the call at pc returns.
func (flow *Flow) Fate(pc uint64, resource Resource) (fate Fate) {
	result, used := Operand{Base: Result, At: pc, Number: resource.Result}, false
	start := machine{next: flow.index(pc), marked: resource.Field <= 0}
	if start.next == len(flow.code) {
		return Escapes
	}
	flow.step(flow.code[start.next], &start)
	isResult := func(o Operand) bool { return o == result.Plus(o.Offsets[0]) }
	ends := func(as Fate) bool {
		fate, used = max(fate, as), used || as != Dropped
		return false
	}
	flow.walk(start, make([][2]bool, len(flow.code)), func(in instruction, m *machine) bool {
		has := func(r register) bool {
			o := m.registers[r]
			if resource.Captured {
				return o.Base == StackPointer && o.Loads == 0 && m.frame.at(o.Offsets[0]+8) == result
			}
			return isResult(o)
		}
		passed := func(words uint64) bool {
			return slices.ContainsFunc(flow.arguments[:min(words, uint64(len(flow.arguments)))], has)
		}
		switch at := m.address(in); in.op {
		case opLoad:
			if resource.Field > 0 && (at == result.Plus(resource.Field) || at == result.Plus(resource.Field+8)) {
				return ends(Escapes)
			}
			if isResult(at) {
				m.marked, used = true, true
			}
		case opStore:
			if isResult(m.registers[in.reg]) && at.Base != StackPointer {
				return ends(Escapes)
			}
		case opBitTest:
			if flow.f.funcData(dataOpenDefers) != 0 && m.marked {
				return ends(Escapes)
			}
		case opCall:
			switch callee := flow.f.b.FuncAt(in.target); {
			case callee == nil && has(flow.closure), resource.Captured && strings.HasSuffix(flow.callee(in), ").cancel"):
				return ends(Called)
			case callee == nil || keepsRegisters(callee.Name):
			case strings.HasPrefix(callee.Name, "runtime.deferproc") || passed(flow.f.b.u32(callee.record+funcArgs)/8):
				return ends(Escapes)
			}
		case opReturn:
			if has(flow.arguments[resource.Result]) {
				return ends(Returned)
			}
			if passed(uint64(resource.Result)) { // a later register may just be left over
				return ends(Escapes)
			}
			if m.marked {
				return ends(Dropped)
			}
		}
		return true
	})
	if !used {
		return Ignored
	}
	return fate
}

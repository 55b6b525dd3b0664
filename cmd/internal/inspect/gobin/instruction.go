package gobin

import (
	"encoding/binary"

	"golang.org/x/arch/x86/x86asm"
)

// An instruction is as much of a machine's as it takes to follow a pointer through a function.
type instruction struct {
	pc, target uint64
	offset     int32
	op         op
	reg, base  register
	indexed    bool // a register is added to the offset
}

type op uint8

const (
	opOther   op = iota // reg gets a value that is not followed
	opMove              // reg = base + offset
	opLoad              // reg = *(base + offset)
	opStore             // *(base + offset) = reg
	opCall              // of target, or of a function value if that is 0
	opJump              // to target
	opBranch            // to target, or on
	opBitTest           // as before the call of a deferred function that may not have been deferred
	opReturn
	opStop // a trap, or a jump through a table
)

// A register is one of the machine's by its own number, or one of these.
type register uint8

const (
	stackPointer register = 31 + iota
	absolute              // as a base, it stands for the instruction's target
	noRegister
	registers
)

// Go passes integers and pointers, and returns them, in these registers in turn.
var (
	argumentsAMD64 = [...]register{0, 3, 1, 7, 6, 8, 9, 10, 11}
	argumentsARM64 = [...]register{0, 1, 2, 3, 4, 5, 6, 7, 8}
)

const closureAMD64, closureARM64 register = 2, 26

func registerAMD64(arg x86asm.Arg) register {
	r, _ := arg.(x86asm.Reg)
	switch {
	case r == x86asm.RSP:
		return stackPointer
	case r == x86asm.RIP:
		return absolute
	case r >= x86asm.AX && r <= x86asm.R15: // of 16, 32 or 64 bits
		return register(r-x86asm.AX) % 16
	}
	return noRegister
}

func decodeAMD64(code []byte, pc uint64) (list []instruction) {
	for len(code) > 0 {
		inst, err := x86asm.Decode(code, 64)
		if err != nil || inst.Len == 0 {
			inst = x86asm.Inst{Len: 1}
		}
		next := pc + uint64(inst.Len)
		in := instruction{pc: pc, reg: registerAMD64(inst.Args[0]), base: noRegister}
		for _, arg := range inst.Args {
			if mem, ok := arg.(x86asm.Mem); ok {
				in.base, in.offset, in.indexed = registerAMD64(mem.Base), int32(mem.Disp), mem.Index != 0
			}
		}
		if in.base == absolute {
			in.target, in.offset = next+uint64(int64(in.offset)), 0
		}
		_, toMemory := inst.Args[0].(x86asm.Mem)
		_, fromMemory := inst.Args[1].(x86asm.Mem)
		constant, isConstant := inst.Args[1].(x86asm.Imm)
		distance, isRelative := inst.Args[0].(x86asm.Rel)
		if isRelative {
			in.op, in.target = opBranch, next+uint64(int64(distance))
		}
		switch op, wide := inst.Op, inst.DataSize == 64; {
		case op == x86asm.CALL:
			if in.op = opCall; !isRelative {
				in.target = 0
			}
		case op == x86asm.JMP && isRelative:
			in.op = opJump
		case op == x86asm.JMP || op == x86asm.INT || op == x86asm.UD2:
			in.op = opStop
		case op == x86asm.RET:
			in.op = opReturn
		case op == x86asm.TEST && isConstant:
			in.op = opBitTest
		case op == x86asm.CMP || op == x86asm.TEST || op == x86asm.BT || op == x86asm.PUSH || op == x86asm.NOP || op == x86asm.XCHG && inst.Len <= 2:
			in.reg = noRegister
		case toMemory:
			if in.op = opStore; op == x86asm.MOV && wide {
				in.reg = registerAMD64(inst.Args[1])
			}
		case op == x86asm.LEA:
			in.op = opMove
		case op == x86asm.MOV && wide && fromMemory:
			in.op = opLoad
		case op == x86asm.MOV && wide:
			in.op, in.base = opMove, registerAMD64(inst.Args[1])
		case op == x86asm.ADD && wide && isConstant:
			in.op, in.base, in.offset = opMove, in.reg, int32(constant)
		case op == x86asm.SUB && wide && isConstant: // -128 is shorter to encode than 128
			in.op, in.base, in.offset = opMove, in.reg, -int32(constant)
		}
		list, pc, code = append(list, in), next, code[inst.Len:]
	}
	return list
}

// decodeARM64 reads the bits itself, as [scanARM64] does.
func decodeARM64(code []byte, start uint64) (list []instruction) {
	for i := 0; i+4 <= len(code); i += 4 {
		w, pc := binary.LittleEndian.Uint32(code[i:]), start+uint64(i)
		signed := func(low, bits uint32) int32 { return int32(w<<(32-low-bits)) >> (32 - bits) }
		value := func(low uint32) register { // where 31 is the zero register
			if r := register(w >> low & 31); r != stackPointer {
				return r
			}
			return noRegister
		}
		in := instruction{pc: pc, reg: value(0), base: register(w >> 5 & 31)}
		access := map[bool]op{false: opStore, true: opLoad}[w>>22&1 == 1]
		switch {
		case w>>26&31 == 0b00101: // B, BL
			in.op, in.target = map[bool]op{false: opJump, true: opCall}[w>>31 == 1], pc+uint64(4*int64(signed(0, 26)))
		case w>>24 == 0x54 || w>>25&63 == 0b011010: // B.cond, CBZ, CBNZ
			in.op, in.target = opBranch, pc+uint64(4*int64(signed(5, 19)))
		case w>>25&63 == 0b011011: // TBZ, TBNZ
			list = append(list, instruction{pc: pc, op: opBitTest})
			in.op, in.target = opBranch, pc+uint64(4*int64(signed(5, 14)))
		case w&0xfffffc1f == 0xd63f0000: // BLR
			in.op = opCall
		case w&0xfffffc1f == 0xd65f0000:
			in.op = opReturn
		case w&0xfffffc1f == 0xd61f0000 || w == 0: // BR, UDF
			in.op = opStop
		case w&0x9f000000 == 0x90000000: // ADRP
			in.op, in.base, in.target = opMove, absolute, pc&^0xfff+uint64(int64(signed(5, 19)<<2|int32(w>>29&3))<<12)
		case w>>23 == 0x122: // ADD of a constant
			in.op, in.offset = opMove, int32(w>>10&0xfff<<(w>>22&1*12))
		case w&0xffe0ffe0 == 0xaa0003e0: // MOV
			in.op, in.base = opMove, value(16)
		case w>>23 == 0x1f2: // LDR, STR
			in.op, in.offset = access, int32(w>>10&0xfff*8)
		case w&0xffa00c00 == 0xf8000000: // LDUR, STUR
			in.op, in.offset = access, signed(12, 9)
		case w&0xffa00c00 == 0xf8200800: // LDR, STR with an index
			in.op, in.indexed = access, true
		case w>>23 == 0x152: // LDP, STP
			in.op, in.offset = access, 8*signed(15, 7)
			second := in
			if second.reg, second.offset = value(10), in.offset+8; in.reg == in.base {
				in, second = second, in
			}
			list, in = append(list, in), second
		case w>>25&5 == 4 && (w>>22&3 == 0 || w>>26&1 == 1): // any other store, or a load of a float
			in.reg = noRegister
		}
		list = append(list, in)
	}
	return list
}

// Package gobin reads what a running Go executable says of itself: its functions and lines, its types, what its code
// refers to and, unless it is stripped, its variables. The executable is untrusted input.
//
// Every address is one in the process.
package gobin

import (
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// The minor versions of Go whose tables this package knows.
const (
	OldestGo = 19
	NewestGo = 27
)

// The kinds of refusal.
var (
	ErrNotGo       = errors.New("not a Go program")
	ErrUnsupported = errors.New("not supported")
	ErrStarting    = errors.New("the Go runtime has not started yet")
)

// A Range is the addresses from Start up to End.
type Range struct{ Start, End uint64 }

// Has reports whether addr is in the range.
func (r Range) Has(addr uint64) bool { return r.Start <= addr && addr < r.End }

// Size returns the range's length.
func (r Range) Size() uint64 { return r.End - r.Start }

// A Binary is an executable as one process has loaded it. It is not safe for concurrent use.
type Binary struct {
	Module
	Build *debug.BuildInfo
	Minor int  // of the Go version
	ARM64 bool // or else amd64
	// Constants reads what does not change: code, tables and type descriptors.
	Constants *memory.Cache

	file    *elf.File
	process memory.Reader
	bias    uint64 // what the loader added to the file's addresses

	origins  map[string]Origin
	funcs    map[uint64]*Func // by entry
	names    map[uint64]string
	runtime  map[string]int // the runtime's functions, by name
	types    map[uint64]*Type
	catalog  *catalog
	packages map[string][]Range
	uses     []use
	debug    *debugInfo
	symbols  []Variable
	prepared struct{ uses, debug, symbols bool }
}

// Open reads an executable, given the memory of a process that runs it and the entry point that the kernel gave that.
func Open(exe io.ReaderAt, process memory.Reader, entry uint64) (*Binary, error) {
	file, err := elf.NewFile(exe)
	if err != nil {
		return nil, fmt.Errorf("%w: its executable is not an ELF file", ErrNotGo)
	}
	build, err := buildinfo.Read(exe)
	if err != nil {
		return nil, fmt.Errorf("%w: its executable has no Go build information", ErrNotGo)
	}
	build.GoVersion, build.Path, build.Main.Path = printable(build.GoVersion), printable(build.Path), printable(build.Main.Path)
	b := &Binary{
		Build: build, Minor: minorOf(build.GoVersion), ARM64: file.Machine == elf.EM_AARCH64,
		file: file, process: process, bias: entry - file.Entry,
		origins: map[string]Origin{}, funcs: map[uint64]*Func{}, names: map[uint64]string{}, types: map[uint64]*Type{},
	}
	if file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB || file.Machine != elf.EM_X86_64 && !b.ARM64 {
		return nil, fmt.Errorf("%w: it is built for %v, and only amd64 and arm64 can be read", ErrUnsupported, file.Machine)
	}
	if b.Minor < OldestGo || b.Minor > NewestGo {
		return nil, fmt.Errorf("%w: it is built with %.40s, and this headroom knows Go 1.%d to 1.%d",
			ErrUnsupported, build.GoVersion, OldestGo, NewestGo)
	}
	b.Constants = memory.NewCache(image{b}, 8<<20)
	if !b.findModule() {
		return nil, fmt.Errorf("%w: the runtime's table of functions was not found; the executable may be packed or obfuscated", ErrUnsupported)
	}
	return b, nil
}

// Preload reads now what would be read when first needed, so that a pause need not wait for it.
func (b *Binary) Preload() {
	b.Variables()
	b.allUses()
	b.dwarf()
}

// minorOf returns the 26 of "go1.26.8" or "devel go1.26-abc", or 0.
func minorOf(version string) (minor int) {
	for _, format := range []string{"go1.%d", "devel go1.%d"} {
		if _, err := fmt.Sscanf(version, format, &minor); err == nil {
			return minor
		}
	}
	return 0
}

// An image reads from the file where it can, so that the process does not page in what it has never used. What the
// loader may have relocated comes from the process.
type image struct{ *Binary }

func (m image) Read(addr uint64, p []byte) int {
	for _, segment := range m.file.Progs {
		offset := addr - m.bias - segment.Vaddr
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 && offset < segment.Filesz && uint64(len(p)) <= segment.Filesz-offset {
			n, _ := segment.ReadAt(p, int64(offset))
			return n
		}
	}
	return m.process.Read(addr, p)
}

// InFile reports whether addr is in a part of the executable that the program cannot write to. Text is taken from
// nowhere else, so that no value of the program's can pass for a name.
func (b *Binary) InFile(addr uint64) bool {
	for _, segment := range b.file.Progs {
		constant := segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 || segment.Type == elf.PT_GNU_RELRO
		if constant && addr-b.bias-segment.Vaddr < segment.Memsz {
			return true
		}
	}
	return false
}

// maxName bounds a name. Those of generic functions run to a few hundred bytes.
const maxName = 1024

// String returns the constant text at addr, or "" if that is not in the file.
func (b *Binary) String(addr, length uint64) string {
	length = min(length, maxName)
	if length == 0 || !b.InFile(addr) || !b.InFile(addr+length-1) {
		return ""
	}
	return printable(string(memory.Copy(b.Constants, addr, length)))
}

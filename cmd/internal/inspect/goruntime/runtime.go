// Package goruntime finds the Go runtime's structures in a process and reads them.
//
// It uses no symbols. A variable is found among the addresses that a known function of the runtime refers to, and is
// accepted only if what is there has the right shape. The layout of a struct comes from the executable's own type
// descriptor wherever it has one. The process runs meanwhile, so every read may see a value in mid-change.
package goruntime

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A Runtime is that of one process. It is not safe for concurrent use.
type Runtime struct {
	*gobin.Binary
	mem     memory.Reader
	scratch memory.Bytes
	refs    map[string][]uint64

	layouts
	scheduler
	counters    counters
	hasCounters bool
	semaphores  semaphores
}

// Open finds the runtime in a process.
func Open(binary *gobin.Binary, mem memory.Reader) (*Runtime, error) {
	r := &Runtime{Binary: binary, mem: mem, scratch: make(memory.Bytes, 4096), refs: map[string][]uint64{}}
	if missing := r.readLayouts(); missing != "" {
		return nil, r.unsupported(missing)
	}
	if !r.findScheduler() {
		return nil, gobin.ErrStarting
	}
	r.hasCounters = r.findCounters()
	return r, nil
}

// Memory returns the process's memory.
func (r *Runtime) Memory() memory.Reader { return r.mem }

func (r *Runtime) unsupported(what string) error {
	return fmt.Errorf("%w: the layout of %s in this build of %.40s is not one that headroom knows", gobin.ErrUnsupported, what, r.Build.GoVersion)
}

// variables returns, in order, the addresses of the globals that some functions of the runtime refer to.
func (r *Runtime) variables(functions ...string) (all []uint64) {
	for _, name := range functions {
		list, ok := r.refs[name]
		if !ok {
			for _, ref := range r.RuntimeFunc(name).Refs() {
				if r.IsVariable(ref.Target) {
					list = append(list, ref.Target)
				}
			}
			r.refs[name] = list
		}
		all = append(all, list...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func hasAll(sorted []uint64, wanted ...uint64) bool {
	return !slices.ContainsFunc(wanted, func(addr uint64) bool {
		_, found := slices.BinarySearch(sorted, addr)
		return !found
	})
}

// read returns up to a page of memory, valid until the next read.
func (r *Runtime) read(addr, size uint64) memory.Bytes {
	return r.scratch[:r.mem.Read(addr, r.scratch[:min(size, uint64(len(r.scratch)))])]
}

func (r *Runtime) word(addr uint64) uint64 { return r.read(addr, 8).Word(0) }

// slice returns the array and the length of the slice at addr, or zeros if that is none of at most limit elements.
func (r *Runtime) slice(addr, limit uint64) (array, length uint64) {
	header := r.read(addr, 24)
	if header.Word(1) > min(header.Word(2), limit) || header.Word(0) == 0 || header.Word(0)%8 != 0 {
		return 0, 0
	}
	return header.Word(0), header.Word(1)
}

// pointers returns the words in the slice at addr, whose elements are stride words apart. If the slice moves while it
// is read, its old array may be freed, so it is read again.
func (r *Runtime) pointers(addr, stride, limit uint64) (list []uint64) {
	for range 4 {
		array, length := r.slice(addr, limit)
		if !memory.MayTake(r.mem, int(length*(2*stride+1)*8)) {
			return nil
		}
		words := memory.Copy(r.mem, array, length*stride*8)
		list = make([]uint64, 0, len(words)/8/int(stride))
		for i := 0; i < len(words)/8; i += int(stride) {
			if p := words.Word(i); p != 0 {
				list = append(list, p)
			}
		}
		if r.word(addr) == array {
			break
		}
	}
	return list
}

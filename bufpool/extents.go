package bufpool

import (
	"cmp"
	"slices"
	"unsafe"
)

// extents is a set of free stretches of mapped memory, in order of address, with neighbours joined.
// The capacity of each runs to the end of its mapping, so that two mappings are never joined.
type extents struct {
	free  [][]byte
	bytes int64
}

func address(mem []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(mem))) }

func adjoins(low, high []byte) bool {
	return cap(low) > len(low) && address(low)+uintptr(len(low)) == address(high)
}

func (e *extents) add(mem []byte) {
	e.bytes += int64(len(mem))
	i, _ := slices.BinarySearchFunc(e.free, address(mem), func(other []byte, at uintptr) int {
		return cmp.Compare(address(other), at)
	})
	if i < len(e.free) && adjoins(mem, e.free[i]) {
		mem = mem[:len(mem)+len(e.free[i])]
		e.free = slices.Delete(e.free, i, i+1)
	}
	if i > 0 && adjoins(e.free[i-1], mem) {
		e.free[i-1] = e.free[i-1][:len(e.free[i-1])+len(mem)]
	} else {
		e.free = slices.Insert(e.free, i, mem)
	}
}

// take returns the lowest stretch of the given size, or nil.
func (e *extents) take(size int) []byte {
	for i, mem := range e.free {
		if len(mem) < size {
			continue
		}
		e.bytes -= int64(size)
		if e.free[i] = mem[size:]; len(mem) == size {
			e.free = slices.Delete(e.free, i, i+1)
		}
		return mem[:size]
	}
	return nil
}

// takeLast returns the highest stretch, cut to at most size bytes. The set must not be empty.
func (e *extents) takeLast(size int64) []byte {
	last := len(e.free) - 1
	mem := e.free[last]
	keep := int(max(int64(len(mem))-size, 0))
	if e.free[last] = mem[:keep]; keep == 0 {
		e.free = e.free[:last]
	}
	e.bytes -= int64(len(mem) - keep)
	return mem[keep:]
}
